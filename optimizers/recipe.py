"""All that decides how personas are written, and the program and teleprompter that follow from it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from narriva.embedded.engine import Engine
from narriva.optimizers.scoring import score_all
from narriva.optimizers.teleprompter import PersonaOptimizer
from narriva.programs.program import PersonaProgram
from narriva.programs.templates import Template
from narriva.settings import Settings


@dataclass(frozen=True, eq=False)
class Recipe:
    settings: Settings
    template: Template
    lms: Mapping[str, Any]
    batch: bool = False
    to_the_end: bool = False
    """Runs every iteration, whatever the scores."""

    def but(self, template: Template | None = None, **settings: Any) -> "Recipe":
        return replace(self, settings=replace(self.settings, **settings), template=template or self.template)

    def described(self) -> dict[str, Any]:
        return {
            "settings": {name: value for name, value in asdict(self.settings).items() if name != "template"},
            "template": asdict(self.template),
            "models": {role: lm.model for role, lm in self.lms.items()},
            "batch": self.batch,
        }

    def program(self, engine: Engine | None) -> PersonaProgram:
        s, roles = self.settings, {f"{role}_lm": lm for role, lm in self.lms.items()}
        return PersonaProgram(self.template, length=s.length, paper=s.paper, engine=engine, **roles)

    def optimizer(self) -> PersonaOptimizer:
        """Batch files are not raced, since every round costs a wait."""
        s, scorer = self.settings, score_all if self.batch else None
        stops: tuple[()] | None = () if self.to_the_end else None
        return PersonaOptimizer(
            s.candidates, s.iterations, s.temperature, seed=s.seed, early_stop=s.early_stop, scorer=scorer, stops=stops
        )
