"""What a compile is asked to do, checked before anything is written or sent."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from narriva.embedded.fitting import too_large
from narriva.errors import NarrivaError
from narriva.models.model import named_models, withholds
from narriva.models.rehearsal import Rehearsal
from narriva.optimizers.recipe import Recipe
from narriva.programs.templates import BASIC, BEST, EVIDENCE, find_template
from narriva.settings import Access, Reading, Settings, from_options, within
from narriva.surveys.reading import read_survey
from narriva.surveys.splits import Split, split
from narriva.surveys.survey import Survey
from narriva.surveys.tables import Source


@dataclass(frozen=True, eq=False)
class Plan:
    split: Split
    recipe: Recipe
    access: Access
    limit: int | None

    @classmethod
    def of(
        cls, source: Source | Survey, limit: int | None, options: Mapping[str, Any], *, choosing: bool = True
    ) -> "Plan":
        settings, access, reading = from_options(options, Settings, Access, Reading)
        within("limit", limit, 1, whole=True)
        if settings.template == BEST.name and not choosing:
            raise NarrivaError("Only compile takes --template best. The study `theories` compares the templates.")
        template = (
            BEST if settings.template == BEST.name else find_template(settings.template) if settings.template else None
        )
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
        return cls(parts, Recipe(replace(settings, template=None), template, lms, bool(access.batch)), access, limit)

    @cached_property
    def respondents(self) -> list[str]:
        """The first `limit` of those who have generation answers."""
        survey = self.split.generation
        return [survey.respondents[row] for row in np.flatnonzero(survey.responded)[: self.limit]]

    @property
    def settings(self) -> Settings:
        return self.recipe.settings

    @property
    def lms(self) -> Mapping[str, Any]:
        return self.recipe.lms

    @property
    def described(self) -> dict[str, Any]:
        """As a panel stores it."""
        return dict(json.loads(json.dumps({"data": self.split.survey.fingerprint, **self.recipe.described()})))

    @cached_property
    def mixes(self) -> bool:
        """Whether a language model's predictions get the embedded engine's mixed in."""
        return bool(self.lms) and not self.settings.paper and not too_large(self.split.generation.answered())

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
