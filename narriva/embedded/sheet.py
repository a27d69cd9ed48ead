"""All the true statements about one respondent, and what the whole of their answers would predict."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from narriva.arrays import Flags, Floats, Ints, Runs
from narriva.embedded.evidence import Evidence
from narriva.embedded.gaussian import pull_of
from narriva.embedded.population import indicators, residuals
from narriva.embedded.scopes import Scope
from narriva.personas.statements import Statement
from narriva.surveys.question import Answer, Known
from narriva.surveys.survey import MISSING

_MOST_CLAUSES = 3
_UNUSUAL_GAP = 0.5
_FEWEST_FOR_UNUSUAL = 3
_LINE_OVERHEAD = len('- : "" (1 of 1).\n')
_CLAUSE_OVERHEAD = len(', then "" (1)')


def answer_row(known: Known, history: Sequence[Answer]) -> Ints:
    """A history in the order of the known questions and their options."""
    row = np.full(len(known.questions), MISSING)
    for answer in history:
        if (index := known.find(answer.question)) is not None:
            own = known.questions[index]
            row[index] = answer.choice if own is answer.question else own.place(answer.label)
    return row


class Sheet:
    """Statements are numbered. Each names the `depths` commonest options of one of the respondent's `bases`."""

    def __init__(self, evidence: Evidence, row: Ints) -> None:
        population, self.evidence = evidence.population, evidence
        seen = residuals(row, evidence.contrasts, population.shares)
        pull = pull_of(population.covariance, population.noise, seen)
        self.ideal = pull @ evidence.covariance_with_traits[seen.places]
        """Where all the answers put this person on the traits. A persona aims to come close."""
        counts = evidence.counted @ indicators(row, evidence.contrasts)
        totals = evidence.rows.sum(counts)
        self._asked = row >= 0
        answered = self._fitting_bases(totals)
        self.rows = evidence.rows.places(answered)
        self.runs = Runs(evidence.rows.sizes[answered])
        self.counts, totals = counts[self.rows], totals[answered]
        self.deviation = evidence.deviation(self.rows, totals[self.runs.owner])
        self.gaps = self.counts / totals[self.runs.owner] - evidence.expected[self.rows]
        self._ranked = np.lexsort((-self.gaps, -self.counts, self.runs.owner))
        self._enumerate(answered, totals)
        self.line, self.not_implied_by = cache(self._line), cache(self._not_implied_by)
        self._numbers: dict[str, int] = {}

    def _fitting_bases(self, totals: Floats) -> Ints:
        """Of the bases that hold the very same answers, the one whose name fits them best."""
        evidence = self.evidence
        # The general scope, whose name is empty, needs more than one answer.
        bases = np.flatnonzero((totals > (evidence.base_name_lengths == 0)) & (evidence.base_name_lengths >= 0))
        answers = (evidence.members @ (self._asked * evidence.question_marks))[bases]
        # One answer belongs under a narrow name. For several, the shortest name says the most.
        misfit = evidence.base_name_lengths[bases] + (totals[bases] == 1) * 2 * evidence.base_sizes[bases]
        order = np.lexsort((misfit, answers))
        return np.sort(bases[order[np.unique(answers[order], return_index=True)[1]]])

    def _enumerate(self, answered: Ints, totals: Floats) -> None:
        runs, ranked = self.runs, self._ranked
        name_lengths = self.evidence.name_lengths[self.rows[ranked[runs.starts]]]
        depth = np.arange(len(runs)) - runs.starts[runs.owner] + 1
        # "1 of 3" tells a reader nothing: a statement is on a repeated choice, or else on a lone answer.
        sayable = (name_lengths >= 0) & ((self.counts[ranked[runs.starts]] > 1) | (totals == 1))
        last = np.flatnonzero((self.counts[ranked] > 0) & (depth <= _MOST_CLAUSES) & sayable[runs.owner])
        self.local, self.depths = runs.owner[last], depth[last]
        self.bases, self.totals = answered[self.local], totals[self.local]

        def named(values: Floats | Ints) -> Floats:
            running = np.cumsum(values[ranked])
            return np.asarray(running[last] - (running - values[ranked])[runs.starts[self.local]])

        self.complete: Flags = named(self.counts) == self.totals
        clauses = named(self.evidence.label_lengths[self.rows]) + _CLAUSE_OVERHEAD * (self.depths - 1)
        self.lengths = name_lengths[self.local] + clauses + _LINE_OVERHEAD
        self.general: Flags = name_lengths[self.local] == 0
        self.observed = Runs(np.where(self.complete, runs.sizes[self.local], self.depths))
        """A run for each statement, over `places`: the rows that it pins down."""
        within = np.arange(len(self.observed)) - self.observed.starts[self.observed.owner]
        self.places = ranked[runs.starts[self.local][self.observed.owner] + within]

    def independent_places(self, number: int) -> Ints:
        """The last row of a complete statement follows from the others."""
        start = self.observed.starts[number]
        return self.places[start : start + self.observed.sizes[number] - self.complete[number]]

    def _not_implied_by(self, number: int) -> Flags:
        """The others add nothing for a reader: they are on the same answers, or on some of a unanimous lot."""
        if not (self.complete[number] and self.depths[number] == 1 and self.totals[number] > 1):
            return np.asarray(self.bases != self.bases[number])
        members, base = self.evidence.members, self.bases[number]
        within = np.zeros(len(self._asked))
        within[members.indices[members.indptr[base] : members.indptr[base + 1]]] = 1
        return np.asarray((members @ (within * self._asked))[self.bases] != self.totals)

    def scope(self, number: int) -> Scope:
        return self.evidence.speaker[self.rows[self._ranked[self.runs.starts[self.local[number]]]]]

    def numbers_of(self, lines: Iterable[str]) -> list[int]:
        """Of those lines that were written from this sheet."""
        return [self._numbers[line] for line in lines if line in self._numbers]

    def _line(self, number: int) -> tuple[str, str]:
        """A statement's heading and sentence."""
        start, total = self.runs.starts[self.local[number]], int(self.totals[number])
        places = self._ranked[start : start + self.depths[number]]
        counts = tuple((self.evidence.labels[self.rows[place]], int(self.counts[place])) for place in places)
        scope = self.scope(number)
        # By Markov's inequality, fewer than half of people can reach twice the crowd's share.
        unusual = len(counts) == 1 and counts[0][1] >= _FEWEST_FOR_UNUSUAL and self.gaps[places[0]] >= _UNUSUAL_GAP
        sentence = str(Statement(scope.name, counts, total, bool(unusual)))
        self._numbers[sentence] = number
        return scope.heading, sentence
