"""Statements as Gaussian observations: each count is a noisy mean of some cells."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import nnls

from narriva.arrays import Flags, Floats, Ints, Runs
from narriva.embedded.bases import Bases, Observation
from narriva.embedded.linear_algebra import inverse, solve_transposed, upper_cholesky
from narriva.embedded.population import Population

_OVERLAP = 0.97
"""Noise that two statements share is shared a little less than fully, so that contradictions stay solvable."""
_FLOOR_SLACK = 1e-3


class Posterior(NamedTuple):
    """For each of several personas. A row that only another persona observes has no pull."""

    rows: Ints
    """Those observed, and then each statement's lead, which may be held to its floor."""
    pull: Floats
    inverse: Floats
    """Of the covariance of the rows observed."""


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
        self.with_rows: Floats = of_contrasts @ np.ascontiguousarray(self.with_contrasts.T)
        self.variances = self.contrasts.variances(population.covariance)
        self._noise_model(of_contrasts)
        self._last: tuple[object, object, Posterior] | None = None

    def deviation(self, rows: Ints, totals: Floats) -> Floats:
        """The noise in a share of `totals` answers: chance in each, and not knowing which questions they were."""
        unasked = np.maximum(1 / totals - 1 / self.base_sizes[self.rows.owner[rows]], 0)
        return np.asarray(np.sqrt(self._chance[rows] / totals + self._spread[rows] * unasked))

    def covariance(self, rows: Ints, deviation: Floats, others: Ints, other_deviation: Floats) -> Floats:
        """Between two lists of observed rows, without each observation's noise that is wholly its own."""
        shared = self._overlap[rows].take(others, axis=1) * ((_OVERLAP * deviation)[:, None] * other_deviation)
        return np.asarray(self.with_rows[rows].take(others, axis=1) + shared)

    def own_noise(self, deviation: Floats) -> Floats:
        return (1 - _OVERLAP) * deviation**2 + 1e-6

    def variance(self, rows: Ints, deviation: Floats) -> Floats:
        return np.asarray(self.with_rows[rows, rows] + deviation**2 + 1e-6)

    def condition(self, personas: Sequence[Sequence[Observation]]) -> Posterior:
        """One person's decisions come one after another, so the last result is kept."""
        asked, known = [[id(own) for own in persona] for persona in personas], self._last
        if known is None or known[0] != asked:
            # The observations are kept with it, so that their ids stay theirs.
            self._last = known = asked, [list(persona) for persona in personas], self._condition(personas)
        return known[2]

    def _condition(self, personas: Sequence[Sequence[Observation]]) -> Posterior:
        """Candidates share most of their statements, so that they are conditioned on together."""
        seen = list({id(own): own for persona in personas for own in persona}.values())
        places = {id(own): place for place, own in enumerate(seen)}
        said = np.zeros((len(personas), len(seen)), dtype=bool)
        for flags, persona in zip(said, personas, strict=True):
            flags[[places[id(own)] for own in persona]] = True
        sizes = [len(own.rows) for own in seen]
        rows = np.concatenate([np.zeros(0, int), *(own.rows for own in seen)])
        gaps = np.concatenate([np.zeros(0), *(own.shares for own in seen)]) - self.expected[rows]
        deviation = self.deviation(rows, np.repeat([float(own.total) for own in seen], sizes))
        covariance = self.covariance(rows, deviation, rows, deviation) + np.diag(self.own_noise(deviation))
        inverses = np.zeros((len(personas), len(rows), len(rows)), dtype=np.float32)
        for own, observed in zip(inverses, map(np.flatnonzero, said.repeat(sizes, axis=1)), strict=True):
            if len(observed):
                own[observed[:, None], observed] = inverse(covariance[observed].take(observed, axis=1))
        pull, leads = inverses @ gaps.astype(np.float32), np.array([own.lead for own in seen], dtype=int)
        implied = self.expected[leads] + pull @ self.with_rows[rows[:, None], leads]
        lifts = self._lifts(leads, np.array([own.floor for own in seen]) - implied, said)
        return Posterior(np.concatenate([rows, leads]), np.concatenate([pull, lifts], axis=1), inverses)

    def _lifts(self, leads: Ints, short: Floats, said: Flags) -> Floats:
        """An edited line may contradict the rest and be outvoted as noise. It must still hold in its own scope."""
        lifts = np.zeros(short.shape, dtype=np.float32)
        if len(wanting := np.flatnonzero(((short > 0) & said).any(axis=1))):
            covariance = self.with_rows[leads[:, None], leads] + _FLOOR_SLACK * np.eye(len(leads))
            for persona in wanting:
                own = np.flatnonzero(said[persona])
                factor = upper_cholesky(covariance[own].take(own, axis=1))
                lifts[persona, own] = nnls(factor, solve_transposed(factor, short[persona, own]))[0]
        return lifts

    def deletions(self, observations: Sequence[Observation]) -> tuple[Ints, Floats]:
        """The rows, and (a column each) what deleting a statement would take from the pull on them."""
        rows, [pull], [precision] = self.condition([observations])
        owner = Runs([len(seen.rows) for seen in observations]).owner
        own = np.linalg.solve(precision * (owner[:, None] == owner), pull[: len(owner)])
        effects = precision @ (own[:, None] * (owner[:, None] == np.arange(len(observations))))
        return rows, np.vstack([effects, np.diag(pull[len(owner) :])])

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
        overlap /= scale
        overlap /= scale[:, None]
        self._overlap = overlap
        squares = self.means @ (population.shares**2 + self.variances)
        self._spread = np.maximum(squares - self.expected**2 - self.with_rows.diagonal(), 0)
