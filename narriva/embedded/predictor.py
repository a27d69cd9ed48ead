"""Predicts from a persona's text: parse its statements, condition the Gaussian on them, apply the link."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

from narriva.arrays import Floats, Ints, Runs
from narriva.embedded import link
from narriva.embedded.bases import Observation
from narriva.embedded.evidence import Evidence
from narriva.embedded.gaussian import OWN_SHARE, Mixture, prior_covariance
from narriva.embedded.kernels import Basis, Features, Kernels, kernels_of
from narriva.embedded.population import plausible_shares
from narriva.surveys.question import Known, Question, number_labels

_FAMILIAR = 0.3
"""Likeness of wording from which a new question counts as related to the survey."""
_MOST_REASONS = 3
_SMALLEST_REASON = 0.01
_LEAST_BESIDE_FIRST = 0.25


class Target(NamedTuple):
    """What the population says about some cells, before any persona."""

    crowd: Floats
    with_rows: Floats
    """Cells by rows of the evidence."""
    variance: Floats
    labels: Ints
    new: Floats
    familiarity: Floats


class Scores(NamedTuple):
    cells: Runs
    design: Floats
    familiarity: Floats


class Predictor:
    def __init__(self, evidence: Evidence) -> None:
        self.evidence, self.population = evidence, evidence.population
        self.known = Known(self.population.questions)
        self._targets: dict[Question, Target] = {}
        self._by_cell = evidence.contrasts.to_cells @ evidence.with_contrasts.T
        names, label = number_labels(self.known.questions)
        self._label_places = {name: place for place, name in enumerate(names)}
        averaging = sparse.csr_array((1 / np.bincount(label)[label], (label, np.arange(len(label)))))
        self._habit, self._habit_with_rows = averaging @ self.population.shares, averaging @ self._by_cell
        self._joined = lru_cache(maxsize=8)(self._join)

    def predict(self, observations: Sequence[Observation], questions: Sequence[Question]) -> list[Floats]:
        scores = self.score(observations, questions)
        chances = scores.cells.softmax(scores.design @ self.population.link)
        # The link has seen only questions like the survey's own. Far from them, it knows nothing.
        trust = scores.familiarity
        return scores.cells.split(trust * chances + (1 - trust) / scores.cells.sizes[scores.cells.owner])

    def score(self, observations: Sequence[Observation], questions: Sequence[Question]) -> Scores:
        cells, target = self._joined(tuple(questions))
        rows, pull, inverse, _ = self.evidence.condition(observations)
        cross = target.with_rows[:, rows]
        mean, observed = target.crowd + cross @ pull, cross[:, : len(inverse)]
        variance = target.variance - np.einsum("ij,ij->i", observed @ inverse, observed)
        habits = self._habit + self._habit_with_rows[:, rows] @ pull
        habit = np.where(target.labels >= 0, habits[target.labels], target.crowd)
        design = link.features(cells, mean, variance, target.crowd, habit, target.new)
        return Scores(cells, design, target.familiarity)

    def reasons(
        self, observations: Sequence[Observation], questions: Sequence[Question], choices: Sequence[int]
    ) -> list[list[str]]:
        """For each question, the lines whose deletion would most lower the score of the option given."""
        cells, target = self._joined(tuple(questions))
        rows, _, effects = self.evidence.pulls(observations)
        drops = target.with_rows[cells.starts + np.asarray(choices)][:, rows] @ effects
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
        for question in dict.fromkeys(question for question in questions if question not in self._targets):
            if (index := self.known.find(question)) is None:
                new.append(question)
                continue
            places = [self.known.questions[index].labels.index(label) for label in question.labels]
            own = self.evidence.cells.starts[index] + np.array(places)
            crowd, variance = self.population.shares[own], self.evidence.variances[own]
            self._keep(question, crowd, self._by_cell[own], variance, new=False, familiarity=1)
        for start in range(0, len(new), 500):
            self._prepare_new(new[start : start + 500])

    def _join(self, questions: tuple[Question, ...]) -> tuple[Runs, Target]:
        self.prepare(questions)
        parts = zip(*(self._targets[question] for question in questions), strict=True)
        return Runs([len(question.options) for question in questions]), Target(*map(np.concatenate, parts))

    def _keep(
        self, question: Question, crowd: Floats, with_rows: Floats, variance: Floats, new: bool, familiarity: float
    ) -> None:
        labels = np.array([self._label_places.get(label, -1) for label in question.labels])
        each = np.ones(len(labels))
        self._targets[question] = Target(crowd, with_rows, variance, labels, new * each, familiarity * each)

    def _prepare_new(self, questions: list[Question]) -> None:
        """The kernels tie a new question to the known ones, and through them to what was learned."""
        population, kernels = self.population, self._kernels
        features = kernels.features([replace(question, stem=kernels.stem(question)) for question in questions])
        basis, contrasts = Basis(features, kernels.known), features.contrasts
        crowd = plausible_shares(contrasts, basis.mix(population.crowd_weights) @ population.crowd_pull)
        resemblance = cho_solve(self._factor, basis.mix(population.weights).T).T.astype(np.float32)
        with_rows = contrasts.to_cells @ (resemblance @ self.evidence.with_contrasts.T)
        variance = contrasts.variances(self._prior(features))
        familiarity = np.minimum(basis.wording.max(axis=1) / _FAMILIAR, 1)
        for question, own, familiar in zip(questions, contrasts.cells.slices(), familiarity, strict=True):
            self._keep(question, crowd[own], with_rows[own], variance[own], new=True, familiarity=familiar)

    @cached_property
    def _kernels(self) -> Kernels:
        return kernels_of(self.population.questions)

    @cached_property
    def _factor(self) -> Any:
        return cho_factor(self._prior(self._kernels.known).astype(float), overwrite_a=True)

    def _prior(self, features: Features) -> Floats:
        mixture = Mixture(self.population.weights, self.population.unexplained)
        return prior_covariance(Basis(features, features), mixture, OWN_SHARE)
