"""A persona in the making, and the greedy search for the statements that best close the gap to the ideal."""

import copy
from typing import NamedTuple

import numpy as np

from narriva.arrays import Floats
from narriva.embedded.linear_algebra import whitening_matrix
from narriva.embedded.sheet import Sheet
from narriva.personas.statements import render

_SINGLE_ANSWER_DISCOUNT = 0.3
_BREADTH = 0.5
"""A statement on many answers reads better and gives less away, so it counts for more than its gain alone."""
_SMALLEST_GAIN = 2e-5
"""In mean squared share for each question. Below it a statement tells nothing."""


class Draft:
    """Some of a sheet's statements, within a length."""

    def __init__(self, sheet: Sheet, length: int) -> None:
        self.sheet, self.length = sheet, length
        self.numbers: list[int] = []
        self.used = -1
        self.open = np.ones(len(sheet.bases), dtype=bool)
        self._headings: set[str] = set()

    def __str__(self) -> str:
        return render(map(self.sheet.line, self.numbers))

    def copy(self) -> "Draft":
        twin = copy.copy(self)
        twin.numbers, twin.open, twin._headings = self.numbers.copy(), self.open.copy(), self._headings.copy()
        return twin

    def write(self, number: int) -> bool:
        """Put a statement on the page, if it adds anything and fits."""
        if not self.open[number]:
            return False
        heading, sentence = self.sheet.line(number)
        cost = len(sentence) + len("- \n") + (len(heading) + len("## \n")) * (heading not in self._headings)
        self.open[number] = False
        if self.used + cost > self.length:
            return False
        self.numbers.append(number)
        self._headings.add(heading)
        self.used += cost
        self.open &= self.sheet.not_implied_by(number)
        return True


class Step(NamedTuple):
    number: int
    used: int
    """Letters on the page before it."""
    worth: Floats
    """Of every statement, given those before this one."""


def greedy(sheet: Sheet, length: int) -> tuple[Draft, list[Step]]:
    draft, gap = Draft(sheet, length), _Gap(sheet)
    steps: list[Step] = []
    while len(draft.open):
        worth = gap.worth() * draft.open
        fitting = worth * (sheet.lengths <= length - draft.used)
        if not steps and (general := sheet.general & draft.open).any() and sheet.ideal.any():
            # Even a habit that everybody shares is said: it shows a reader how many answers stand behind the persona.
            fitting = (fitting + 1e-12 * sheet.totals / sheet.depths) * general
        if not fitting[(step := Step(int(fitting.argmax()), draft.used, worth)).number]:
            break
        if draft.write(step.number):
            steps.append(step)
            gap.suppose(step.number)
    return draft, steps


class _Gap:
    """Given the statements so far: each row's surprise, variance and bearing on the traits, and what is left to say."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, evidence, sizes = sheet, sheet.evidence, sheet.observed.sizes
        self._surprise = sheet.gaps.astype(np.float32)
        self._deviation = sheet.deviation.astype(np.float32)
        self._variance = evidence.variance(sheet.rows, self._deviation)
        self._bearing = evidence.with_traits[sheet.rows]
        self._left = sheet.ideal.astype(np.float32)
        self._factors = np.zeros((0, len(sheet.rows)), dtype=np.float32)
        self._scale = np.where(sheet.complete, (sizes - 1) / sizes, 1) / len(evidence.cells.sizes)
        self._price = sheet.lengths / np.where(sheet.totals == 1, _SINGLE_ANSWER_DISCOUNT, sheet.totals**_BREADTH)

    def worth(self) -> Floats:
        """For each statement, the squared distance that it would close per letter; zero if it tells nothing."""
        step = self._surprise / self._variance
        by_row = step * (2 * (self._bearing @ self._left) - step * np.vecdot(self._bearing, self._bearing))
        gains = self.sheet.observed.sum(by_row[self.sheet.places]) * self._scale
        return np.asarray(gains / self._price * (gains > _SMALLEST_GAIN))

    def suppose(self, number: int) -> None:
        """Condition on a statement, by further columns of a Cholesky factor."""
        sheet, evidence, own = self.sheet, self.sheet.evidence, self.sheet.independent_places(number)
        cross = evidence.covariance(sheet.rows[own], self._deviation[own], sheet.rows, self._deviation)
        cross -= self._factors[:, own].T @ self._factors
        block = cross[:, own]
        block.flat[:: len(own) + 1] += evidence.own_noise(self._deviation[own])
        whiten = whitening_matrix(block)
        factors, news, bearing = whiten @ cross, whiten @ self._surprise[own], whiten @ self._bearing[own]
        self._surprise -= news @ factors
        self._variance = np.maximum(self._variance - (factors * factors).sum(axis=0), 1e-6)
        self._bearing -= np.dot(factors.T, bearing)
        self._left -= news @ bearing
        self._factors = np.concatenate([self._factors, factors])
