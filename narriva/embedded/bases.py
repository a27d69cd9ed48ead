"""Ties the lines of a persona to the cells that they count.

A *base* is the questions of a scope that offer some option. It has a *row* for each option that they offer.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import betaincinv

from narriva.arrays import Floats, Ints, Runs
from narriva.embedded.contrasts import Contrasts
from narriva.embedded.population import Population
from narriva.embedded.scopes import Scope
from narriva.errors import NarrivaError, hint
from narriva.personas.statements import EXAMPLE, Statement, readings, sentences
from narriva.text import fold

_FEWEST_FOR_A_HABIT = 3
_FLOOR_QUANTILE = 0.2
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


class Bases:
    def __init__(self, population: Population) -> None:
        self.population = population
        self.contrasts = Contrasts([len(question.options) for question in population.questions])
        self.cells = self.contrasts.cells
        self._index_scopes()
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
        self.questions_of = [frozenset(members) for members in bases]
        self.base_sizes = np.array([len(members) for members in bases])
        self.counted = _indicator(counted, (len(self.rows), len(self.cells)))
        pairs = [(base, member) for base, members in enumerate(bases) for member in members]
        self.members = _indicator(pairs, (len(bases), len(questions)))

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
