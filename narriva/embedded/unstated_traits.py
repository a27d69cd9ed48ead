"""Infers traits from counted statements, for a persona that states none, such as one that release 0.2.0 wrote.

Traits and habits are taken as one Gaussian over shares, and each share that a statement names observes it.
"""

import numpy as np

from narriva.arrays import Flags, Floats
from narriva.embedded.habits import Scoped
from narriva.embedded.linear_algebra import Cholesky
from narriva.embedded.population import Population
from narriva.embedded.targets import Targets

_JITTER = 1e-5


class UnstatedTraits:
    def __init__(
        self, population: Population, scoped: Scoped, shares: Floats, is_named: Flags, covariance: Floats
    ) -> None:
        """`shares` and `is_named` have shape (n_counts, width). `covariance` is that of habits and noise."""
        self._population = population
        crowd = scoped.weights @ population.crowd
        self._count_loadings = np.tensordot(scoped.weights, population.share_loadings, axes=1)
        is_offered = crowd > 0
        is_complete = (shares * is_named).sum(axis=1, keepdims=True) > 1 - 1e-6
        counts, options = np.nonzero(is_offered)
        is_seen = (is_named | is_complete)[is_offered]
        loadings = self._count_loadings[is_offered].astype(float)
        # What one option gains, the others lose.
        between_options = (options[:, None] == options) - 1 / is_offered.sum(axis=1)[counts]
        with_seen = (covariance[counts[:, None], counts] * between_options + loadings @ loadings.T)[:, is_seen]
        seen = Cholesky(with_seen[is_seen] + _JITTER * np.eye(is_seen.sum()))
        solution, seen_loadings = seen.solve((shares - crowd)[is_offered][is_seen]), loadings[is_seen]

        self.by_count: Floats = np.zeros((len(shares), len(population.traits)))
        """What each count adds to the traits, shape (n_counts, n_traits)."""
        np.add.at(self.by_count, counts[is_seen], seen_loadings * solution[:, None])
        self.values: Floats = self.by_count.sum(axis=0)
        self._covariance = np.eye(len(self.values)) - seen_loadings.T @ seen.solve(seen_loadings)
        self.shares: Floats = crowd.astype(float)
        """The counts' shares, with the likeliest for the options that they do not name."""
        self.shares[is_offered] += with_seen @ solution

    def expected_shares(self) -> Floats:
        """Return what the traits alone predict for the known questions, shape (n_questions, width)."""
        return self._population.crowd + self._population.share_loadings @ self.values

    def loadings(self, targets: Targets) -> Floats:
        """Return how much each trait moves each share, shape (n_targets, width, n_traits)."""
        if targets.features is None:
            return self._population.share_loadings[targets.rows]
        return targets.crowd[:, :, None] * targets.slopes

    def variances(self, targets: Targets, regression: Floats) -> Floats:
        """Return what doubt about the traits adds to each target's variance.

        `regression`, of shape (n_targets, n_counts), is that of the targets' habits on the counts.
        """
        loadings = self.loadings(targets) - np.tensordot(regression, self._count_loadings, axes=1)
        return np.asarray(((loadings @ self._covariance) * loadings).sum(axis=(1, 2)) / (targets.n_options - 1))
