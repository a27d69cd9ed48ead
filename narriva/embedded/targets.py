"""Ties the questions that somebody asks to the population's: known ones by their row, and new ones by features."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from narriva.arrays import Flags, Floats, Ints
from narriva.embedded.habits import Habits
from narriva.embedded.novelty import Novelty
from narriva.embedded.population import Population
from narriva.surveys.question import Known, Question

_MOST_KEPT = 50_000
"""Questions. A server meets new ones for as long as it runs."""


@dataclass(frozen=True, kw_only=True)
class Targets:
    """Questions to predict, which are either all known or all new. Each array has a row for each."""

    rows: Ints
    """Their rows in the population, if they are known."""
    features: sparse.csr_array | None
    """Their features, if they are new."""
    n_options: Ints
    scales: Ints
    is_scale: Flags
    is_new: Floats
    crowd: Floats
    intercepts: Floats
    slopes: Floats
    variances: Floats
    familiarity: Floats
    trust: Floats


class StandIn(NamedTuple):
    """The question that is predicted in place of one that was asked."""

    question: Question | None
    """On a known scale and in its order, or None if no scale is like that of the asked one."""
    row: int | None
    """Its row in the population, if it is known."""
    places: tuple[int, ...] | None
    """Where each asked option is among its options, or -1. None if they are the same."""


class _Description(NamedTuple):
    """One new question's row of `NewQuestions`."""

    feature_places: Ints
    feature_values: Floats
    crowd: Floats
    intercepts: Floats
    slopes: Floats
    familiarity: float
    trust: float


class TargetFinder:
    def __init__(self, population: Population, habits: Habits) -> None:
        self._population = population
        self._habits = habits
        self._known = Known(population.questions)
        self._is_scale = np.array([question.is_scale for question in population.questions])
        numbers: dict[tuple[str, ...], int] = {}
        self.scale_of = np.array(
            [numbers.setdefault(question.labels, len(numbers)) for question in population.questions]
        )
        """The number of each question's scale."""
        self._scale_numbers = numbers
        self._descriptions: dict[Question, _Description] = {}
        self.stand_in = lru_cache(maxsize=_MOST_KEPT)(self._stand_in)
        self.new = lru_cache(maxsize=256)(self._new)

    @cached_property
    def _novelty(self) -> Novelty:
        return Novelty(self._population)

    @cached_property
    def _examples(self) -> list[Question]:
        """A question on each scale, commonest first."""
        uses = Counter(question.labels for question in self._population.questions)
        examples = {question.labels: question for question in reversed(self._population.questions)}
        return [examples[labels] for labels, _ in uses.most_common()]

    def is_mix_of_known_context(self, question: Question) -> bool:
        return self.stand_in(question).question is not None and self._novelty.is_mix_of_known_context(question)

    def known(self, rows: Ints) -> Targets:
        population, ones = self._population, np.ones(len(rows))
        return Targets(
            rows=rows,
            features=None,
            n_options=population.n_options[rows],
            scales=self.scale_of[rows],
            is_scale=self._is_scale[rows],
            is_new=(rows >= population.n_surveyed).astype(float),
            crowd=population.crowd[rows],
            intercepts=population.intercepts[rows],
            slopes=population.slopes[rows],
            variances=self._habits.variances[rows],
            familiarity=ones,
            trust=ones,
        )

    def _new(self, questions: tuple[Question, ...]) -> Targets:
        described = self._describe(questions)
        features = (
            np.concatenate([new.feature_values for new in described]),
            np.concatenate([new.feature_places for new in described]),
            np.cumsum([0, *(len(new.feature_places) for new in described)]),
        )
        return Targets(
            rows=np.zeros(0, dtype=int),
            features=sparse.csr_array(features, shape=(len(questions), len(self._population.features.blocks))),
            n_options=np.array([len(question.options) for question in questions]),
            scales=np.array([self._scale_numbers[question.labels] for question in questions]),
            is_scale=np.array([question.is_scale for question in questions]),
            is_new=np.ones(len(questions)),
            crowd=np.array([new.crowd for new in described]),
            intercepts=np.array([new.intercepts for new in described]),
            slopes=np.array([new.slopes for new in described]),
            variances=np.full(len(questions), self._habits.new_variance),
            familiarity=np.array([new.familiarity for new in described]),
            trust=np.array([new.trust for new in described]),
        )

    def _describe(self, questions: tuple[Question, ...]) -> list[_Description]:
        """Each question is described once, however many people are asked it, and beside whichever others."""
        if len(self._descriptions) > _MOST_KEPT:
            # Another thread may still be reading the full one.
            self._descriptions = {}
        descriptions = self._descriptions
        if unmet := [question for question in questions if question not in descriptions]:
            new = self._novelty.describe(unmet)
            for row, question in enumerate(unmet):
                entries = slice(*new.features.indptr[row : row + 2])
                descriptions[question] = _Description(
                    feature_places=new.features.indices[entries],
                    feature_values=new.features.data[entries],
                    crowd=new.crowd[row],
                    intercepts=new.intercepts[row],
                    slopes=new.slopes[row],
                    familiarity=new.familiarity[row],
                    trust=new.trust[row],
                )
        return [descriptions[question] for question in questions]

    def _stand_in(self, asked: Question) -> StandIn:
        row = self._known.find(asked)
        if row is not None:
            question = self._population.questions[row]
        else:
            example = max(
                self._examples, key=lambda known: (len(asked.scale & known.scale), asked.scale == known.scale)
            )
            if 2 * len(asked.scale & example.scale) <= len(asked.scale):
                return StandIn(None, None, None)
            question = replace(asked, options=example.options, ordered=example.ordered, stated_meanings=())
        if question.labels == asked.labels:
            return StandIn(question, row, None)
        places = tuple(question.labels.index(label) if label in question.scale else -1 for label in asked.labels)
        return StandIn(question, row, places)
