"""DSPy signatures and modules: generate, refine, predict and feedback, for both engines."""

from narriva.programs.program import PersonaProgram
from narriva.programs.templates import TEMPLATES, Template

__all__ = ["TEMPLATES", "PersonaProgram", "Template"]
