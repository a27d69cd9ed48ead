"""The teleprompter that improves a persona, and the search over its settings."""

from narriva.optimizers.teleprompter import PersonaOptimizer

__all__ = ["PersonaOptimizer"]
