"""A persona in the making: greedily adds the statement that, for its length, best closes the gap to the ideal."""

import copy

import numpy as np

from narriva.arrays import Floats, Ints
from narriva.embedded.sheet import Sheet
from narriva.personas.statements import render

_SINGLE_ANSWER_DISCOUNT = 0.3
_BREADTH = 0.5
"""A statement on many answers reads better and gives less away, so it counts for more than its gain alone."""
_SMALLEST_GAIN = 2e-5
"""In mean squared share for each question. Below it a statement tells nothing."""


class Draft:
    def __init__(self, sheet: Sheet, length: int) -> None:
        self.sheet, self.length = sheet, length
        evidence = sheet.evidence
        self.lines: list[tuple[str, str]] = []
        self.used = -1
        self._open = np.ones(len(sheet.bases), dtype=bool)
        # Given the statements so far: each row's surprise, variance and bearing on the traits, and what is left to say.
        self._surprise = sheet.gaps
        self._variance = evidence.variance(sheet.rows, sheet.deviation)
        self._bearing = evidence.with_traits[sheet.rows]
        self._left = sheet.ideal
        self._factors = np.zeros((0, len(sheet.rows)), dtype=np.float32)
        sizes = sheet.observed.sizes
        self._scale = np.where(sheet.complete, (sizes - 1) / sizes, 1) / len(evidence.cells.sizes)
        breadth = np.where(sheet.totals == 1, _SINGLE_ANSWER_DISCOUNT, sheet.totals**_BREADTH)
        self.price = sheet.lengths / breadth

    def __str__(self) -> str:
        return render(self.lines)

    def copy(self) -> "Draft":
        twin = copy.copy(self)
        twin.lines, twin._open = self.lines.copy(), self._open.copy()
        return twin

    def worth(self) -> Floats:
        """For each statement, the squared distance that it would close per letter; zero if it tells nothing."""
        step = self._surprise / self._variance
        by_row = step * (2 * (self._bearing @ self._left) - step * np.einsum("ij,ij->i", self._bearing, self._bearing))
        gains = self.sheet.observed.sum(by_row[self.sheet.places]) * self._scale
        return np.where(self._open & (gains > _SMALLEST_GAIN), gains / self.price, 0)

    def fill(self, until: float, favour: Floats | float = 1) -> "Draft":
        """Add statements up to a length. `favour` multiplies their worth."""
        while self.used < until and len(self._open):
            worth = self.worth() * favour * (self.sheet.lengths <= self.length - self.used)
            if not self.lines and (worth * self.sheet.general).any():
                worth = worth * self.sheet.general
            if not worth.any():
                break
            self.add(int(worth.argmax()))
        return self

    def add(self, number: int) -> None:
        if self.write(number):
            self.suppose([number])

    def write(self, number: int) -> bool:
        """Put a statement on the page, if it fits."""
        heading, sentence = self.sheet.line(number)
        cost = len(sentence) + len("- \n")
        cost += 0 if any(heading == other for other, _ in self.lines) else len(heading) + len("## \n")
        self._open[number] = False
        if self.used + cost > self.length:
            return False
        self.lines.append((heading, sentence))
        self.used += cost
        return True

    def suppose(self, numbers: list[int] | Ints) -> None:
        """Condition on statements, by further columns of a Cholesky factor."""
        sheet, evidence = self.sheet, self.sheet.evidence
        own = np.concatenate([sheet.independent_places(number) for number in numbers])
        cross = evidence.covariance(sheet.rows[own], sheet.deviation[own], sheet.rows, sheet.deviation)
        cross -= self._factors[:, own].T @ self._factors
        block = cross[:, own] + np.diag(evidence.own_noise(sheet.deviation[own]))
        whiten = np.linalg.inv(np.linalg.cholesky(block))
        factors, news = (whiten @ cross).astype(np.float32), whiten @ self._surprise[own]
        bearing = (whiten @ self._bearing[own]).astype(np.float32)
        self._surprise = self._surprise - news @ factors
        self._variance = np.maximum(self._variance - np.einsum("ij,ij->j", factors, factors), 1e-6)
        self._bearing = self._bearing - factors.T @ bearing
        self._left = (self._left - news @ bearing).astype(np.float32)
        self._factors = np.concatenate([self._factors, factors])
        for number in numbers:
            self._open &= ~sheet.implied_by(number)
