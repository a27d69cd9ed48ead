"""What a compile is asked to do, checked before anything is written or sent."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from narriva.embedded.engine import Engine
from narriva.embedded.population import too_large
from narriva.errors import NarrivaError
from narriva.models.model import named_models, withholds
from narriva.models.rehearsal import Rehearsal
from narriva.optimizers.scoring import score_all
from narriva.optimizers.teleprompter import PersonaOptimizer
from narriva.programs.program import PersonaProgram
from narriva.programs.templates import BASIC, EVIDENCE, Template, find_template
from narriva.settings import Access, Reading, Settings, from_options, within
from narriva.surveys.reading import read_survey
from narriva.surveys.splits import Split, split
from narriva.surveys.survey import Survey
from narriva.surveys.tables import Source


@dataclass(frozen=True, eq=False)
class Plan:
    split: Split
    settings: Settings
    template: Template
    access: Access
    lms: Mapping[str, Any]
    limit: int | None

    @classmethod
    def of(cls, source: Source | Survey, limit: int | None, options: Mapping[str, Any]) -> "Plan":
        settings, access, reading = from_options(options, Settings, Access, Reading)
        within("limit", limit, 1, whole=True)
        template = find_template(settings.template) if settings.template else None
        lms = named_models(access, configured=template != EVIDENCE)
        template = template or (BASIC if lms else EVIDENCE)
        if lms and template == EVIDENCE:
            raise NarrivaError(
                'The template "evidence" is the embedded engine\'s own. Leave out the model, or the template.'
            )
        if not lms and (template != EVIDENCE or settings.paper):
            wanted = "--paper" if template == EVIDENCE else f'The template "{template.name}"'
            raise NarrivaError(f"{wanted} needs a language model. Name one with --lm or dspy.configure(lm=...).")
        survey = read_survey(source, **asdict(reading))
        if withholds(access, lms) and not (survey := survey.without_sensitive()).questions:
            raise NarrivaError("Every question of this survey is sensitive. Use a local model, or add --sensitive.")
        parts = split(survey, settings.holdout, settings.seed)
        if not lms and (reason := too_large(parts.generation.answered())):
            raise NarrivaError(reason)
        return cls(parts, replace(settings, template=None), template, access, lms, limit)

    @cached_property
    def respondents(self) -> list[str]:
        """The first `limit` of those who have generation answers."""
        survey = self.split.generation
        return [survey.respondents[row] for row in np.flatnonzero(survey.responded)[: self.limit]]

    @property
    def recipe(self) -> dict[str, Any]:
        recipe = {
            "data": self.split.survey.fingerprint,
            "settings": {name: value for name, value in asdict(self.settings).items() if name != "template"},
            "template": asdict(self.template),
            "models": {role: lm.model for role, lm in self.lms.items()},
            "batch": bool(self.access.batch),
        }
        return dict(json.loads(json.dumps(recipe)))

    @cached_property
    def mixes(self) -> bool:
        """Whether a language model's predictions get the embedded engine's mixed in."""
        return bool(self.lms) and not self.settings.paper and not too_large(self.split.generation.answered())

    def program(self, engine: Engine | None) -> PersonaProgram:
        roles = {f"{role}_lm": lm for role, lm in self.lms.items()}
        return PersonaProgram(
            self.template, length=self.settings.length, paper=self.settings.paper, engine=engine, **roles
        )

    def optimizer(self, *, to_the_end: bool = False) -> PersonaOptimizer:
        """Batch files are not raced, since every round costs a wait."""
        s, scorer = self.settings, score_all if self.access.batch else None
        stops: tuple[()] | None = () if to_the_end else None
        return PersonaOptimizer(
            s.candidates, s.iterations, s.temperature, seed=s.seed, early_stop=s.early_stop, scorer=scorer, stops=stops
        )

    def rehearse(self, rehearsal: Rehearsal, work: Callable[[str], object], respondents: list[str]) -> None:
        """Calls depend only on how many answers someone gave, so that a few can stand for all who gave as many."""
        generation, weight = self.split.generation, rehearsal.weight
        wording = np.array([len(question.text) for question in generation.questions])
        alike: dict[int, list[tuple[int, str]]] = {}
        for respondent in respondents:
            answered = generation.answers[generation.rows[respondent]] >= 0
            alike.setdefault(int(answered.sum()), []).append((int(wording[answered].sum()), respondent))
        for group in alike.values():
            rehearsal.weight = weight * len(group)
            # One from the wordier half, to err on the high side.
            work(sorted(group)[len(group) * 2 // 3][1])
        rehearsal.weight = weight
