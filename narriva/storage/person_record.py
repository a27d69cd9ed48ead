"""All that a panel keeps about one person, apart from their survey answers and their model calls."""

from dataclasses import dataclass, replace

from narriva.personas.journal import Journal
from narriva.personas.persona import Iteration, Persona
from narriva.personas.rules import Rule

LOGGED_DECISIONS = 200


@dataclass(frozen=True)
class LogEntry:
    """One decision that was made for a person."""

    time: str
    """In ISO 8601, and in UTC."""
    question: str
    context: dict[str, str]
    result: str
    """It is "share", "withhold" or "ask", or the answer to a question that is no permission."""
    reason: str
    because: list[str]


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
    log: tuple[LogEntry, ...] = ()
    """The latest decisions that were made for them."""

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
