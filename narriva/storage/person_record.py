"""All that a panel keeps about one person, apart from their survey answers and their model calls."""

from dataclasses import dataclass, replace

from narriva.personas.journal import Journal
from narriva.personas.persona import Iteration, Persona
from narriva.personas.rules import Rule


@dataclass(frozen=True)
class PersonRecord:
    iterations: tuple[Iteration, ...] = ()
    """What the loop wrote. Empty for a newcomer, and for somebody who is not compiled yet."""
    template: str | None = None
    """The template that suited them, if the panel chose one for each person."""
    failure: str | None = None
    """Why they could not be compiled."""
    edit: Persona | None = None
    """The narrative and statements as somebody edited them. What the loop wrote stays beneath."""
    rules: tuple[Rule, ...] = ()
    journal: Journal | None = None
    """Their recorded answers."""

    @property
    def learned(self) -> Persona | None:
        """The persona as the loop left it."""
        return self.iterations[-1].persona if self.iterations else None

    @property
    def persona(self) -> Persona | None:
        """The persona with edits and rules, if they have been compiled."""
        persona = self.edit or self.learned
        return replace(persona, rules=self.rules) if persona else None

    def after(self, iteration: int) -> Iteration:
        """The state after an iteration, counted from 1. Somebody whose loop stopped early keeps their last."""
        return self.iterations[:iteration][-1]
