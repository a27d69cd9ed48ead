"""What the kernels say about questions that nobody answered, by tying them to those that people did."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from narriva.arrays import Floats
from narriva.embedded.contrasts import Contrasts
from narriva.embedded.fitting import scopes_of
from narriva.embedded.gaussian import OWN_SHARE, Mixture, prior_covariance
from narriva.embedded.kernels import Basis, Features, kernels_of
from narriva.embedded.linear_algebra import inverse
from narriva.embedded.population import Population, plausible_shares
from narriva.surveys.question import Question

_FAMILIAR = 0.3
"""Likeness of wording from which a new question's probabilities are trusted in full."""


class Novel(NamedTuple):
    questions: list[Question]
    contrasts: Contrasts
    crowd: Floats
    resemblance: Floats
    """Their contrasts, as a regression on the known ones."""
    prior: Floats
    unexplained: Floats
    """What that regression leaves of the prior."""
    familiarity: Floats


class Novelty:
    def __init__(self, population: Population) -> None:
        self.population, self._kernels = population, kernels_of(population.questions[: population.surveyed])
        self._known = self._kernels.features(population.questions)
        self._grids = {(question.stem, question.scale) for question in population.questions if question.stem}
        self._precision = inverse(self._prior(self._known))

    def of(self, asked: Sequence[Question]) -> Novel:
        population = self.population
        questions = [replace(question, stem=self._kernels.stem(question)) for question in asked]
        features = self._kernels.features(questions)
        basis, contrasts, prior = Basis(features, self._known), features.contrasts, self._prior(features)
        crowd = plausible_shares(contrasts, basis.mix(population.crowd_weights) @ population.crowd_pull)
        shared = basis.mix(population.weights)
        # A product with so few rows is quicker one row at a time.
        resemblance = (
            np.array([self._precision @ row for row in shared]) if len(asked) == 1 else shared @ self._precision
        )
        # A further item of a known grid is familiar, whatever its words.
        in_a_grid = [(question.stem, question.scale) in self._grids for question in questions]
        familiarity = np.where(in_a_grid, 1, np.minimum(basis.wording.max(axis=1) / _FAMILIAR, 1))
        return Novel(questions, contrasts, crowd, resemblance, prior, prior - resemblance @ shared.T, familiarity)

    def extended(self, asked: Sequence[Question]) -> Population:
        """The population with further questions, which one person answered, so that a persona can speak of them."""
        old, new = self.population, self.of(asked)
        cross = new.resemblance @ old.covariance
        corner = cross @ new.resemblance.T + new.unexplained
        covariance = np.block([[old.covariance, cross.T], [cross, (corner + corner.T) / 2]]).astype(np.float32)
        # What is new in these questions is a trait of its own, or no statement on them would seem worth making.
        traits = block_diag(old.traits, np.eye(len(corner), dtype=np.float32))
        grown = replace(
            old,
            questions=(*old.questions, *new.questions),
            answer_rates=np.concatenate([old.answer_rates, np.full(len(asked), np.median(old.answer_rates))]),
            shares=np.concatenate([old.shares, new.crowd]),
            crowd_pull=np.concatenate([old.crowd_pull, np.zeros(len(corner))]),
            asked=old.surveyed,
            covariance=covariance,
            traits=traits,
        )
        strengths = np.einsum("ij,ij->j", traits, covariance @ traits)
        # A line that somebody wrote may name a scope that is no longer found.
        scopes = {scope.name: scope for scope in (*old.scopes, *scopes_of(grown.questions, traits, strengths))}
        return replace(grown, scopes=tuple(scopes.values()))

    def _prior(self, features: Features) -> Floats:
        mixture = Mixture(self.population.weights, self.population.unexplained)
        return prior_covariance(Basis(features, features), mixture, OWN_SHARE)
