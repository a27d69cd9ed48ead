"""The DSPy program that answers for one person: its signatures, its modules, and the backends that run them."""

from narriva.programs.program import PersonaProgram
from narriva.programs.templates import TEMPLATES, Template

__all__ = ["TEMPLATES", "PersonaProgram", "Template"]
