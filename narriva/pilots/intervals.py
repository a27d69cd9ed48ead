"""Intervals for simulated shares, from how far off the simulator was on hidden questions."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from narriva.arrays import Floats
from narriva.metrics.correction import Z
from narriva.pilots.audit import Miss
from narriva.surveys.question import Question

LEVEL = 0.95
_PRIOR_QUESTIONS = 8
"""An option's own misses outweigh everybody's after this many questions."""


class Reach:
    """Split conformal prediction. Shares are taken as angles, on which sampling noise is the same for all of them."""

    def __init__(self, misses: Sequence[Miss]) -> None:
        errors: dict[str, list[float]] = defaultdict(list)
        for miss in misses:
            for label, error in zip(miss.labels, _angle(miss.real) - _angle(miss.predicted), strict=True):
                errors[label].append(error**2)
        squares = [square for own in errors.values() for square in own]
        self._typical = math.sqrt(np.mean(squares)) + 1e-9 if squares else 1.0
        self._scales = {
            label: math.sqrt((sum(own) + _PRIOR_QUESTIONS * self._typical**2) / (len(own) + _PRIOR_QUESTIONS))
            for label, own in errors.items()
        }
        ranked = sorted(math.sqrt(square) / self._scales[label] for label, own in errors.items() for square in own)
        rank = math.ceil(LEVEL * (len(ranked) + 1))
        self.measured = rank <= len(ranked)
        """With too few hidden questions, nothing bounds the error."""
        self._multiple = ranked[rank - 1] if self.measured else math.inf

    def of_new(self, question: Question) -> Floats:
        return np.array([self._multiple * self._scales.get(label, self._typical) for label in question.labels])


def of_known(shares: Floats, real: Floats, base: float) -> Floats:
    """Where the survey asked this very question: its sampling error, and the personas' distance from its answers."""
    return np.asarray(np.abs(_angle(shares) - _angle(real)) + sampling(base))


def sampling(size: float) -> float:
    return Z / (2 * math.sqrt(max(size, 1e-9)))


def around(shares: Floats, reach: Floats) -> tuple[Floats, Floats]:
    low, high = (np.sin(np.clip(_angle(shares) + sign * reach, 0, np.pi / 2)) ** 2 for sign in (-1, 1))
    return np.minimum(low, shares), np.maximum(high, shares)


def _angle(shares: Floats | list[float]) -> Floats:
    return np.asarray(np.arcsin(np.sqrt(np.clip(shares, 0, 1))))
