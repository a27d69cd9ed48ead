"""A person's habits: how they depart from what their traits predict, on questions that share a feature.

The departures are a Gaussian process over questions, with one output for each option. A counted statement observes
their mean over a scope, with the noise of few answers and of not knowing which questions those were.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from narriva.arrays import Flags, Floats, Ints
from narriva.embedded.population import Population, unpacked
from narriva.embedded.scopes import Members

_OWN_SHARE = 0.1
"""Of the variance that no feature explains, the part that is a lasting view on that one question."""
_OVERLAP = 0.97
"""Noise that two statements share is shared a little less than fully, so that contradictions stay solvable."""
_CACHED_NUMBERS = 20_000_000
_MOST_FOR_A_DENSE_KERNEL = 2_000


class ScopeRow(NamedTuple):
    """What the process says about the mean over one scope."""

    vectors: Floats
    """The `Scoped` arrays `weights`, `covariances` and `overlaps`, shape (3, n_questions)."""
    coefficients: Floats
    """Times a new question's features, its covariance with the mean, shape (n_features,)."""
    size: int
    spread: float
    """The variance between the scope's questions."""


class Scoped:
    """Some scopes, side by side. Arrays have shape (n_scopes, n_questions), or (n_scopes,)."""

    def __init__(self, rows: Sequence[ScopeRow], n_questions: int) -> None:
        self.rows = rows
        vectors = np.array([row.vectors for row in rows], dtype=np.float32).reshape(len(rows), 3, n_questions)
        self.weights = vectors[:, 0]
        """Each question's share of the scope's answers."""
        self.covariances = vectors[:, 1]
        self.overlaps = vectors[:, 2]
        """Unit vectors, whose products are the correlations of the scopes' noise."""
        self.sizes = np.array([row.size for row in rows])
        self.spreads = np.array([row.spread for row in rows])

    @cached_property
    def signal(self) -> Floats:
        """The covariance of the scopes' means, shape (n_scopes, n_scopes)."""
        return self.weights @ self.covariances.T

    @cached_property
    def noise_correlation(self) -> Floats:
        shared = self.overlaps @ self.overlaps.T
        return np.asarray(_OVERLAP * shared + (1 - _OVERLAP) * np.eye(len(shared), dtype=np.float32))


class Habits:
    def __init__(self, population: Population) -> None:
        self._population = population
        features, variances = population.features, unpacked(population.habit_variances)
        self._matrix, self._transposed = features.matrix, features.matrix.T.tocsr()
        self._feature_variances = variances.blocks[features.blocks].astype(np.float32)
        self._own_variance = _OWN_SHARE * variances.unexplained
        self.unexplained = variances.unexplained
        self.noise = variances.unexplained - self._own_variance
        self.variances = features.kernel_diagonal(variances.blocks) + self._own_variance
        """Each question's prior variance."""
        self.new_variance = float(variances.blocks.sum()) + self._own_variance
        self.row = lru_cache(maxsize=_CACHED_NUMBERS // (3 * len(self.variances) + len(features.blocks)))(self._row)

    def scoped(self, scopes: Sequence[Members]) -> Scoped:
        return Scoped([self.row(members) for members in scopes], len(self.variances))

    def noise_deviations(self, sizes: Ints, spreads: Floats, totals: Floats) -> Floats:
        """Return the standard deviation of a share of `totals` answers, in scopes of these sizes and spreads."""
        return np.asarray(np.sqrt(self.noise / totals + spreads * np.maximum(1 / totals - 1 / sizes, 0) + 1e-5))

    def kernel(self, questions: Ints) -> Floats:
        """Return the covariance that features give between some questions, as a new array."""
        if len(self.variances) <= _MOST_FOR_A_DENSE_KERNEL:
            return self._dense_kernel[questions].take(questions, axis=1)
        rows = self._matrix[questions]
        return np.asarray(((rows * self._feature_variances) @ rows.T).toarray())

    def times_kernel(self, values: Floats) -> Floats:
        """Return `values @ kernel` over all questions, for values of shape (k, n_questions)."""
        return np.asarray((self._matrix @ ((self._transposed @ values.T) * self._feature_variances[:, None])).T)

    @cached_property
    def _dense_kernel(self) -> Floats:
        return np.asarray(((self._matrix * self._feature_variances) @ self._transposed).toarray())

    def _row(self, members: Members) -> ScopeRow:
        population, rows = self._population, list(members)
        vectors = np.zeros((3, len(self.variances)), dtype=np.float32)
        weights, covariances, overlaps = vectors
        weights[rows] = population.answer_rates[rows] / population.answer_rates[rows].sum()
        coefficients = (self._transposed @ weights) * self._feature_variances
        covariances[:] = self._matrix @ coefficients + self._own_variance * weights
        overlaps[:] = np.sqrt(weights)
        crowd = population.crowd[rows]
        crowd_spread = (weights[rows] @ (crowd - weights[rows] @ crowd) ** 2).sum() / (
            population.n_options[rows[0]] - 1
        )
        spread = weights @ (self.variances - covariances) + crowd_spread
        return ScopeRow(vectors, coefficients, len(rows), max(float(spread), 0.0))


def completed(shares: Floats, is_named: Flags, expected: Floats) -> Floats:
    """Return the shares, shape (n_scopes, width), with what is left spread over the options that are not named."""
    others = np.where(is_named, 0, expected)
    left = 1 - (shares * is_named).sum(axis=1, keepdims=True)
    return np.where(is_named, shares, left * others / np.maximum(others.sum(axis=1, keepdims=True), 1e-9))
