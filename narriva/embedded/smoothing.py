"""Gaussian processes over questions, whose kernel is a weighted sum of the blocks of `Features`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from narriva.arrays import Floats, Ints
from narriva.embedded.features import Features
from narriva.embedded.linear_algebra import Cholesky

_ROUNDS = 8
_PRIOR_VARIANCE = 0.04
"""Of one option's share, over all blocks. It counts as one observation, which keeps scarce data in bounds."""
_LEAST_UNEXPLAINED = 1e-3


class Variances(NamedTuple):
    blocks: Floats
    """The variance of each block's effects, shape (n_blocks,)."""
    unexplained: float
    """The variance that no feature explains."""


class Sample(NamedTuple):
    """One draw from the process, such as one person's residuals."""

    questions: Ints
    values: Floats
    """Shape (len(questions), width). Each row sums to zero."""
    noise: Floats | float = 0.0
    """The known sampling variance of each row."""


def fit_variances(features: Features, n_options: Ints, samples: Sequence[Sample]) -> Variances:
    """Maximise the marginal likelihood by MacKay's fixed-point updates."""
    prior = _PRIOR_VARIANCE / features.n_blocks
    blocks, unexplained = np.full(features.n_blocks, 3 * prior), 2 * _PRIOR_VARIANCE
    designs = []
    for sample in samples:
        rows = features.matrix[sample.questions]
        used = np.unique(rows.indices)
        designs.append((rows[:, used].toarray(), features.blocks[used], n_options[sample.questions] - 1))
    for _ in range(_ROUNDS):
        # For each variance, `fit` and `freedom` are the two halves of the log-likelihood's gradient.
        fit, freedom = np.zeros(features.n_blocks), np.zeros(features.n_blocks)
        unexplained_fit = unexplained_freedom = 0.0
        for sample, (design, block_of, dimensions) in zip(samples, designs, strict=True):
            covariance = (design * blocks[block_of].astype(np.float32)) @ design.T
            covariance[np.diag_indices_from(covariance)] += unexplained + sample.noise
            precision = Cholesky(covariance).solve(np.eye(len(covariance))).astype(np.float32)
            weights = precision @ sample.values.astype(np.float32)
            fit += np.bincount(block_of, ((design.T @ weights) ** 2).sum(axis=1), features.n_blocks)
            freedom += np.bincount(block_of, dimensions @ ((precision @ design) * design), features.n_blocks)
            unexplained_fit += float((weights**2).sum())
            unexplained_freedom += float(dimensions @ precision.diagonal())
        blocks = (blocks**2 * fit + prior) / (blocks * freedom + 1)
        unexplained = (unexplained**2 * unexplained_fit + _PRIOR_VARIANCE) / (unexplained * unexplained_freedom + 1)
        unexplained = max(unexplained, _LEAST_UNEXPLAINED)
    return Variances(blocks, unexplained)


class Smoother:
    """Ridge regression of something about each question on its features."""

    def __init__(self, features: Features, variances: Variances, noise: Floats) -> None:
        """`noise`, of shape (n_questions,), is the sampling variance of the values that will be smoothed."""
        self._matrix = features.matrix
        self._row_scale = 1 / np.sqrt(variances.unexplained + noise)
        self._column_scale = np.sqrt(variances.blocks[features.blocks])
        self._own_share = variances.unexplained / (variances.unexplained + noise)
        self._design = sparse.diags_array(self._row_scale) @ features.matrix @ sparse.diags_array(self._column_scale)
        self._is_dual = self._design.shape[0] <= self._design.shape[1]
        gram = (self._design @ self._design.T if self._is_dual else self._design.T @ self._design).toarray()
        self._factor = Cholesky(gram + np.eye(len(gram)))

    def coefficients(self, values: Floats) -> Floats:
        """Return shape (n_features, k) for values of shape (n_questions, k)."""
        scaled = values * self._row_scale[:, None]
        if self._is_dual:
            solution = self._design.T @ self._factor.solve(scaled)
        else:
            solution = self._factor.solve(self._design.T @ scaled)
        return np.asarray(solution * self._column_scale[:, None])

    def explained(self, values: Floats) -> Floats:
        """Return the part of the values, of shape (n_questions, ...), that the features explain."""
        flat = values.reshape(len(values), -1)
        return np.asarray(self._matrix @ self.coefficients(flat)).reshape(values.shape)

    def posterior_mean(self, values: Floats) -> Floats:
        """Return the values, of shape (n_questions, k), each drawn toward its features as far as it is noisy."""
        explained = self.explained(values)
        return explained + self._own_share[:, None] * (values - explained)
