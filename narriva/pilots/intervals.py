"""How far either side of a simulated share its interval reaches, from the misses on hidden questions."""

import math
from collections.abc import Sequence

import numpy as np

from narriva.arrays import Floats
from narriva.metrics.correction import Z
from narriva.pilots.audit import Miss
from narriva.surveys.question import Question

LEVEL = 0.95
_PRIOR_QUESTIONS = 8
"""An option's own misses outweigh everybody's after this many questions."""
_LEAST_VARIANCE = 0.02
_LEAST_OWN_ERROR = 0.25


class Reach:
    """Conformal prediction, with each miss scaled by its share and by how hard its option is to predict."""

    def __init__(self, misses: Sequence[Miss]) -> None:
        names, label = np.unique([name for miss in misses for name in miss.labels], return_inverse=True)
        rank = math.ceil(LEVEL * (len(label) + 1))
        self.measured = rank <= len(label)
        """With too few hidden questions, nothing bounds the error."""
        if not self.measured:
            return
        real, predicted = (np.concatenate(own) for own in ([m.real for m in misses], [m.predicted for m in misses]))
        squares = ((real - predicted) / _spread(predicted)) ** 2 + 1e-12
        own = np.bincount(label, squares) + _PRIOR_QUESTIONS * squares.mean()
        own /= np.bincount(label) + _PRIOR_QUESTIONS
        # The real shares were samples too, and their noise is not the simulator's.
        noise = np.mean(real * (1 - real) / [miss.base for miss in misses for _ in miss.labels])
        part = max(1 - noise / (np.mean((real - predicted) ** 2) + 1e-12), _LEAST_OWN_ERROR)
        # The options of one question miss together, so that few questions know their own scale less well.
        multiple = np.sort(squares / own[label])[rank - 1] * part * (1 + 1 / len(misses)) ** 2
        self._typical = math.sqrt(multiple * squares.mean())
        self._scales = dict(zip(names, np.sqrt(multiple * own), strict=True))

    def of(self, question: Question, shares: Floats) -> Floats:
        if not self.measured:
            return np.ones(len(shares))
        return np.asarray(_spread(shares) * [self._scales.get(label, self._typical) for label in question.labels])


def sampling(shares: Floats, size: float) -> Floats:
    return np.asarray(Z * _spread(shares) / math.sqrt(max(size, 1e-9)))


def _spread(shares: Floats) -> Floats:
    return np.asarray(np.sqrt(shares * (1 - shares) + _LEAST_VARIANCE))
