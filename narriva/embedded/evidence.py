"""Statements as observations: each count is a noisy mean of some cells.

A *base* is the questions of a scope that offer some option. It has a *row* for each option that they offer.
"""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import nnls
from scipy.special import betaincinv

from narriva.arrays import Floats, Ints, Runs
from narriva.embedded.contrasts import Contrasts
from narriva.embedded.population import Population
from narriva.embedded.scopes import Scope
from narriva.errors import NarrivaError, hint
from narriva.personas.statements import EXAMPLE, Statement, readings, sentences
from narriva.text import fold

_OVERLAP = 0.97
"""Noise that two statements share is shared a little less than fully, so that contradictions stay solvable."""
_FEWEST_FOR_A_HABIT = 3
_FLOOR_QUANTILE = 0.2
_FLOOR_SLACK = 1e-3
_UNCOUNTED = 9, 10
"""What a statement without counts is taken to mean."""


class Observation(NamedTuple):
    line: str
    base: int
    rows: Ints
    shares: Floats
    total: int
    lead: int
    """The row of the option named first."""
    floor: float
    """The least share of that option that a reader of the line would expect."""


class Posterior(NamedTuple):
    rows: Ints
    pull: Floats
    """On each row. A cell moves by its covariance with the rows, times this."""
    inverse: Floats
    """The precision of the rows that were observed, which come first."""
    held: Ints
    """The statements that were held to their floors, whose rows come last."""


class Evidence:
    def __init__(self, population: Population) -> None:
        self.population = population
        self.contrasts = Contrasts([len(question.options) for question in population.questions])
        self.cells = self.contrasts.cells
        self._index_scopes()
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
        self.observe = lru_cache(maxsize=100_000)(self._observe)

    def read(self, persona: str) -> list[Observation]:
        """The observations in a persona. Every line that cannot be read is reported."""
        found, faults = [], []
        for line in dict.fromkeys(sentences(persona)):
            try:
                found.append(self.observe(line))
            except NarrivaError as error:
                faults.append(f"\n  {line[:200]}\n    {error}")
        if faults and not found:
            raise NarrivaError(
                "The embedded engine can read no line of this persona. If a language model wrote it, name a model "
                f"with --lm.{faults[0]}"
            )
        if faults:
            raise NarrivaError(f"The embedded engine cannot read:{''.join(faults)}")
        return found

    def bases_named(self, scope: str) -> list[int]:
        return list(self.base_of.get(fold(scope), {}).values())

    def of_answers(self, row: Ints) -> list[Observation]:
        """Each answer as an observation of its own."""
        bases = [(self.base_of_question[question], row[question]) for question in np.flatnonzero(row >= 0)]
        return [self._observation("", base, {self.rows.starts[base] + choice: 1}, 1) for base, choice in bases]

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

    def _index_scopes(self) -> None:
        questions = self.population.questions
        bases: dict[tuple[int, ...], int] = {}
        self.base_of: dict[str, dict[str, int]] = {}
        """By folded scope name and option."""
        speakers: dict[tuple[int, str], Scope] = {}
        for scope in sorted(self.population.scopes, key=lambda scope: len(scope.name)):
            offering: dict[str, list[int]] = {}
            for member in scope.questions:
                for label in questions[member].labels:
                    offering.setdefault(label, []).append(member)
            own = {label: bases.setdefault(tuple(members), len(bases)) for label, members in offering.items()}
            self.base_of[fold(scope.name)] = own
            for label, base in own.items():
                # An option of one or two questions means nothing without their wording.
                if len(offering[label]) >= min(_FEWEST_FOR_A_HABIT, len(scope.questions)):
                    speakers.setdefault((base, label), scope)
        self.base_of_question = [bases.setdefault((member,), len(bases)) for member in range(len(questions))]
        self.row_of: list[dict[str, int]] = []
        self.labels: list[str] = []
        counted: list[tuple[int, int]] = []
        for members in bases:
            self.row_of.append(rows := {})
            for member in members:
                for place, label in enumerate(questions[member].labels):
                    if label not in rows:
                        rows[label] = len(self.labels)
                        self.labels.append(questions[member].options[place])
                    counted.append((rows[label], self.cells.starts[member] + place))
        self.rows = Runs([len(rows) for rows in self.row_of])
        self.speaker = {self.row_of[base][label]: scope for (base, label), scope in speakers.items()}
        """For a row that can open a statement, the scope with the shortest name that stands for its base."""
        self.name_lengths = np.full(len(self.rows), -1)
        self.name_lengths[list(self.speaker)] = [len(scope.name) for scope in self.speaker.values()]
        self.base_name_lengths = np.maximum.reduceat(self.name_lengths, self.rows.starts)
        self.question_marks = np.random.default_rng(0).integers(2**38, size=len(questions))
        """Their sum over a set of questions tells that set from any other."""
        self.label_lengths = np.array([len(label) for label in self.labels])
        self.base_sizes = np.array([len(members) for members in bases])
        self.counted = _indicator(counted, (len(self.rows), len(self.cells)))
        pairs = [(base, member) for base, members in enumerate(bases) for member in members]
        self.members = _indicator(pairs, (len(bases), len(questions)))

    def _noise_model(self, of_contrasts: sparse.csr_array) -> None:
        population = self.population
        per_answer = sparse.diags_array(population.noise / population.answer_rates[self.contrasts.runs.owner])
        overlap = (of_contrasts @ per_answer.astype(np.float32) @ of_contrasts.T).toarray()
        scale = np.sqrt(overlap.diagonal())
        self._chance = scale**2 * self.expected_total[self.rows.owner]
        self._overlap = overlap / np.outer(scale, scale)
        squares = self.means @ (population.shares**2 + self.variances)
        self._spread = np.maximum(squares - self.expected**2 - self.with_rows.diagonal(), 0)

    def _observe(self, line: str) -> Observation:
        statements = list(readings(line))
        if not statements:
            raise NarrivaError(f'Write a statement such as: {EXAMPLE} Or a rule such as: On location: always "No".')
        statement = next((s for s in statements if s.scope in self.base_of), None)
        if statement is None:
            advice = hint(statements[0].scope, (scope.name for scope in self.population.scopes))
            raise NarrivaError(f"This survey has no such scope.{advice} `narriva show PANEL --scopes` lists them.")
        return self._observation(line, *self._counts(statement))

    def _observation(self, line: str, base: int, counts: dict[int, int], total: int) -> Observation:
        lead, count = next(iter(counts.items()))
        floor = float(betaincinv(count + 1, total - count + 1, _FLOOR_QUANTILE)) if line else 0.0
        if sum(counts.values()) == total:
            # The other options were never chosen. The last row follows from the rest.
            counts = {row: counts.get(row, 0) for row in list(self.row_of[base].values())[:-1]}
        return Observation(
            line, base, np.array(list(counts)), np.array(list(counts.values())) / total, total, lead, floor
        )

    def _counts(self, statement: Statement) -> tuple[int, dict[int, int], int]:
        bases = self.base_of[statement.scope]
        base = bases.get(statement.counts[0][0])
        for label, _ in statement.counts:
            if base is None or label not in self.row_of[base]:
                offered = [self.labels[self.row_of[own][name]] for name, own in bases.items()]
                advice = hint(label, offered) or f" Its options are: {'; '.join(offered[:12])}."
                raise NarrivaError(f'"{label}" is not an option in this scope.{advice}')
        assert base is not None
        counts = {self.row_of[base][label]: count for label, count in statement.counts}
        if not statement.total and not any(counts.values()):
            return base, {next(iter(counts)): _UNCOUNTED[0]}, _UNCOUNTED[1]
        if sum(counts.values()) > statement.total or len(counts) < len(statement.counts):
            raise NarrivaError("The counts must name each option once, and add up to no more than the total.")
        return base, counts, statement.total


def _indicator(pairs: list[tuple[int, int]], shape: tuple[int, int]) -> sparse.csr_array:
    return sparse.csr_array((np.ones(len(pairs)), tuple(np.array(pairs).T)), shape=shape)
