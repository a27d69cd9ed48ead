"""Predicts from a persona's text: parse its statements, condition the Gaussian on them, apply the link."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from narriva.arrays import Floats, Ints, Runs
from narriva.embedded import link
from narriva.embedded.bases import Observation
from narriva.embedded.evidence import Evidence
from narriva.embedded.novelty import Novelty
from narriva.surveys.question import Known, Question, number_labels

_MOST_KEPT = 20_000
"""Questions. A server meets new ones for as long as it runs."""
_MOST_REASONS = 3
_SMALLEST_REASON = 0.01
_LEAST_BESIDE_FIRST = 0.25


class Target(NamedTuple):
    """What the population says about some cells, before any persona."""

    crowd: Floats
    variance: Floats
    known: Ints
    """Each cell's place in the population, unless it is new."""
    loadings: Floats
    """For the new cells alone: each as a regression on the known contrasts."""
    labels: Ints
    new: Floats
    familiarity: Floats


class Scores(NamedTuple):
    cells: Runs
    design: Floats
    """Personas by cells by features."""
    familiarity: Floats

    def chances(self, coefficients: Floats) -> Floats:
        """The link has seen only questions like the survey's own. Far from them, it knows nothing."""
        cells, trust = self.cells, self.familiarity
        return trust * cells.softmax(self.design @ coefficients) + (1 - trust) / cells.sizes[cells.owner]


class Predictor:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.population = evidence, evidence.population
        self.known = Known(self.population.questions)
        self._targets: dict[Question, Target] = {}
        self._to_cells = evidence.contrasts.to_cells
        names, label = number_labels(self.known.questions)
        self._label_places = {name: place for place, name in enumerate(names)}
        averaging = sparse.csr_array((1 / np.bincount(label)[label], (label, np.arange(len(label)))))
        self._habit = averaging @ self.population.shares
        self._habit_with_rows = (
            evidence.with_contrasts @ (averaging @ self._to_cells).astype(np.float32).toarray().T
        ).T
        self._joined = lru_cache(maxsize=8)(self._join)

    @cached_property
    def novelty(self) -> Novelty:
        return Novelty(self.population)

    def predict(self, observations: Sequence[Observation], questions: Sequence[Question]) -> list[Floats]:
        scores = self.score([observations], questions)
        return scores.cells.split(scores.chances(self.population.link)[0])

    def score(self, personas: Sequence[Sequence[Observation]], questions: Sequence[Question]) -> Scores:
        cells, target = self._joined(tuple(questions))
        rows, pull, inverse = self.evidence.condition(personas)
        cross = self._cross(target, rows)
        mean, observed = target.crowd + pull @ cross.T, np.ascontiguousarray(cross[:, : inverse.shape[1]])
        variance = target.variance - np.vecdot(observed @ inverse, observed)
        habits = self._habit + pull @ self._habit_with_rows[:, rows].T
        habit = np.where(target.labels >= 0, habits[:, target.labels], target.crowd)
        design = link.features(cells, mean, variance, target.crowd, habit, target.new)
        return Scores(cells, design, target.familiarity)

    def reasons(
        self, observations: Sequence[Observation], questions: Sequence[Question], choices: Sequence[int]
    ) -> list[list[str]]:
        """For each question, the lines whose deletion would most lower the score of the option given."""
        cells, target = self._joined(tuple(questions))
        rows, effects = self.evidence.deletions(observations)
        drops = self._cross(target, rows)[cells.starts + np.asarray(choices)] @ effects
        drops[drops < _LEAST_BESIDE_FIRST * drops.max(axis=1, keepdims=True, initial=0)] = 0
        best = np.argsort(-drops, axis=1)[:, :_MOST_REASONS]
        return [
            [observations[line].line for line in lines if drop[line] * trust > _SMALLEST_REASON]
            for lines, drop, trust in zip(best, drops, target.familiarity[cells.starts], strict=True)
        ]

    def familiarity(self, question: Question) -> float:
        self.prepare([question])
        return float(self._targets[question].familiarity[0])

    def prepare(self, questions: Sequence[Question]) -> None:
        """Work out many questions at once, which is much quicker than one by one."""
        new = []
        if len(self._targets) > _MOST_KEPT:
            self._targets = {}
        for question in dict.fromkeys(question for question in questions if question not in self._targets):
            if (index := self.known.find(question)) is None:
                new.append(question)
                continue
            places = [self.known.questions[index].labels.index(label) for label in question.labels]
            own = self.evidence.cells.starts[index] + np.array(places)
            crowd, variance = self.population.shares[own], self.evidence.variances[own]
            self._keep(question, crowd, variance, own, self.evidence.with_contrasts[:0], 1)
        for start in range(0, len(new), 500):
            self._prepare_new(new[start : start + 500])

    def _join(self, questions: tuple[Question, ...]) -> tuple[Runs, Target]:
        self.prepare(questions)
        parts = zip(*(self._targets[question] for question in questions), strict=True)
        return Runs([len(question.options) for question in questions]), Target(*map(np.concatenate, parts))

    def _keep(
        self, question: Question, crowd: Floats, variance: Floats, known: Ints, loadings: Floats, familiarity: float
    ) -> None:
        labels = np.array([self._label_places.get(label, -1) for label in question.labels])
        each = np.ones(len(labels))
        self._targets[question] = Target(
            crowd, variance, known, loadings, labels, bool(len(loadings)) * each, familiarity * each
        )

    def _prepare_new(self, questions: list[Question]) -> None:
        novel = self.novelty.of(questions)
        loadings, variance = novel.contrasts.to_cells @ novel.resemblance, novel.contrasts.variances(novel.prior)
        for question, own, familiar in zip(questions, novel.contrasts.cells.slices(), novel.familiarity, strict=True):
            self._keep(
                question, novel.crowd[own], variance[own], np.zeros(len(question.options), int), loadings[own], familiar
            )

    def _cross(self, target: Target, rows: Ints) -> Floats:
        """The covariance of the target's cells with some rows of the evidence."""
        with_contrasts = np.ascontiguousarray(self.evidence.with_contrasts[rows].T)
        cross = (self._to_cells @ with_contrasts)[target.known]
        if len(target.loadings):
            cross[target.new > 0] = target.loadings @ with_contrasts
        return np.asarray(cross)
