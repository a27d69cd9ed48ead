"""Statements as Gaussian observations: each count is a noisy mean of some cells."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from narriva.arrays import Floats, Ints, Runs
from narriva.embedded.bases import Bases, Observation
from narriva.embedded.population import Population

_OVERLAP = 0.97
"""Noise that two statements share is shared a little less than fully, so that contradictions stay solvable."""
_FLOOR_SLACK = 1e-3


class Posterior(NamedTuple):
    rows: Ints
    pull: Floats
    """On each row. A cell moves by its covariance with the rows, times this."""
    inverse: Floats
    """The precision of the rows that were observed, which come first."""
    held: Ints
    """The statements that were held to their floors, whose rows come last."""


class Evidence(Bases):
    def __init__(self, population: Population) -> None:
        super().__init__(population)
        rates = population.answer_rates[self.cells.owner]
        self.expected_total = (self.members @ population.answer_rates).astype(float)
        by_row = sparse.diags_array(1 / self.expected_total[self.rows.owner])
        self.means = (by_row @ self.counted @ sparse.diags_array(rates)).astype(np.float32).tocsr()
        self.expected: Floats = self.means @ population.shares
        of_contrasts = self.means @ self.contrasts.to_cells
        self.with_contrasts: Floats = of_contrasts @ population.covariance
        self.with_rows: Floats = of_contrasts @ self.with_contrasts.T
        self.variances = self.contrasts.variances(population.covariance)
        self._noise_model(of_contrasts)

    def deviation(self, rows: Ints, totals: Floats) -> Floats:
        """The noise in a share of `totals` answers: chance in each, and not knowing which questions they were."""
        unasked = np.maximum(1 / totals - 1 / self.base_sizes[self.rows.owner[rows]], 0)
        return np.asarray(np.sqrt(self._chance[rows] / totals + self._spread[rows] * unasked))

    def covariance(self, rows: Ints, deviation: Floats, others: Ints, other_deviation: Floats) -> Floats:
        """Between two lists of observed rows, without each observation's noise that is wholly its own."""
        shared = self._overlap[rows].take(others, axis=1) * np.outer(_OVERLAP * deviation, other_deviation)
        return np.asarray(self.with_rows[rows].take(others, axis=1) + shared)

    def own_noise(self, deviation: Floats) -> Floats:
        return (1 - _OVERLAP) * deviation**2 + 1e-6

    def variance(self, rows: Ints, deviation: Floats) -> Floats:
        return np.asarray(self.with_rows[rows, rows] + deviation**2 + 1e-6)

    def condition(self, observations: Sequence[Observation]) -> Posterior:
        rows = np.concatenate([np.zeros(0, int), *(seen.rows for seen in observations)])
        shares = np.concatenate([np.zeros(0), *(seen.shares for seen in observations)])
        totals = np.repeat([float(seen.total) for seen in observations], [len(seen.rows) for seen in observations])
        deviation = self.deviation(rows, totals)
        covariance = self.covariance(rows, deviation, rows, deviation) + np.diag(self.own_noise(deviation))
        inverse = np.linalg.inv(covariance)
        pull = inverse @ (shares - self.expected[rows])
        # An edited line may contradict the rest and be outvoted as noise. It must still hold in its own scope.
        leads = np.array([seen.lead for seen in observations], dtype=int)
        implied = self.expected[leads] + self.with_rows[leads[:, None], rows] @ pull
        short = np.array([seen.floor for seen in observations]) - implied
        if not (short > 0).any():
            return Posterior(rows, pull, inverse, leads[:0])
        factor = np.linalg.cholesky(self.with_rows[leads[:, None], leads] + _FLOOR_SLACK * np.eye(len(leads)))
        lift = nnls(factor.T, np.linalg.solve(factor, short))[0]
        held = np.flatnonzero(lift)
        return Posterior(np.concatenate([rows, leads[held]]), np.concatenate([pull, lift[held]]), inverse, held)

    def pulls(self, observations: Sequence[Observation]) -> tuple[Ints, Floats, Floats]:
        """The rows, the pull on each, and (a column each) what deleting a statement would take from that pull."""
        rows, pull, inverse, held = self.condition(observations)
        owner = Runs([len(seen.rows) for seen in observations]).owner
        own = np.linalg.solve(inverse * (owner[:, None] == owner), pull[: len(owner)])
        each = np.arange(len(observations))
        lifts = pull[len(owner) :, None] * (held[:, None] == each)
        return rows, pull, np.vstack([inverse @ (own[:, None] * (owner[:, None] == each)), lifts])

    @cached_property
    def with_traits(self) -> Floats:
        return self.with_contrasts @ self.population.traits

    @cached_property
    def covariance_with_traits(self) -> Floats:
        return self.population.covariance @ self.population.traits

    def _noise_model(self, of_contrasts: sparse.csr_array) -> None:
        population = self.population
        per_answer = sparse.diags_array(population.noise / population.answer_rates[self.contrasts.runs.owner])
        overlap = (of_contrasts @ per_answer.astype(np.float32) @ of_contrasts.T).toarray()
        scale = np.sqrt(overlap.diagonal())
        self._chance = scale**2 * self.expected_total[self.rows.owner]
        self._overlap = overlap / np.outer(scale, scale)
        squares = self.means @ (population.shares**2 + self.variances)
        self._spread = np.maximum(squares - self.expected**2 - self.with_rows.diagonal(), 0)
