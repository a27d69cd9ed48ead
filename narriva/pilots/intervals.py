"""Margins of error for simulated shares. A margin is half the width of a 95% interval."""

import math
from collections.abc import Sequence

import numpy as np

from narriva.arrays import Floats
from narriva.metrics.correction import Z
from narriva.pilots.audit import Miss
from narriva.pilots.subgroups import standard_deviation
from narriva.surveys.question import Question

LEVEL = 0.95
_PRIOR_QUESTIONS = 8
"""The errors measured for one label outweigh the mean error of all labels after this many questions."""
_LEAST_SIMULATOR_FRACTION = 0.25
"""At least this fraction of the squared error is put down to the simulator, and not to sampling noise."""
_MOST_CERTAIN = 0.9
"""A model that gives one option more than this share is no likelier to be right for it."""


class ConformalMargins:
    """Margins for new questions, by conformal prediction from the simulator's errors on hidden questions.

    Each error is scaled by the standard deviation of its share, and by how hard its option's label is to predict.
    `measured` is false if there were too few hidden questions to bound the error.
    """

    def __init__(self, misses: Sequence[Miss]) -> None:
        all_labels = [label for miss in misses for label in miss.labels]
        labels, label_indices = np.unique(all_labels, return_inverse=True)
        rank = math.ceil(LEVEL * (len(all_labels) + 1))
        self.measured = rank <= len(all_labels)
        if not self.measured:
            return
        real = np.concatenate([miss.real for miss in misses])
        predicted = np.concatenate([miss.predicted for miss in misses])
        squared_errors = ((real - predicted) / standard_deviation(predicted)) ** 2 + 1e-12
        label_totals = np.bincount(label_indices, squared_errors) + _PRIOR_QUESTIONS * squared_errors.mean()
        label_variances = label_totals / (np.bincount(label_indices) + _PRIOR_QUESTIONS)
        quantile = np.sort(squared_errors / label_variances[label_indices])[rank - 1]

        # The real shares came from samples too, and their noise is not the simulator's error.
        sample_sizes = [miss.base for miss in misses for _ in miss.labels]
        sampling_variance = np.mean(real * (1 - real) / sample_sizes)
        mean_squared_error = np.mean((real - predicted) ** 2) + 1e-12
        simulator_fraction = max(1 - sampling_variance / mean_squared_error, _LEAST_SIMULATOR_FRACTION)

        # The errors within one question are correlated, so the margins are widened when the questions are few.
        multiplier = quantile * simulator_fraction * (1 + 1 / len(misses)) ** 2
        self._default_scale = math.sqrt(multiplier * squared_errors.mean())
        self._label_scales = dict(zip(labels, np.sqrt(multiplier * label_variances), strict=True))

    def margin(self, question: Question, shares: Floats) -> Floats:
        """Return each share's margin, with shape (n_options,). It is 1 if the error could not be measured."""
        if not self.measured:
            return np.ones(len(shares))
        scales = [self._label_scales.get(label, self._default_scale) for label in question.labels]
        return np.asarray(standard_deviation(shares) * scales)


def less_extreme(shares: Floats) -> Floats:
    """Return the shares that set a question model's margins: its own, evened out if they are nearly unanimous."""
    largest, even = shares.max(), 1 / len(shares)
    if largest <= _MOST_CERTAIN:
        return shares
    return np.asarray(even + (shares - even) * (_MOST_CERTAIN - even) / (largest - even))


def sampling_margin(shares: Floats, size: float) -> Floats:
    """Return each share's margin of sampling error for an effective sample `size`, with shape (n_options,)."""
    return np.asarray(Z * standard_deviation(shares) / math.sqrt(max(size, 1e-9)))


def error_correlation(misses: Sequence[Miss]) -> float:
    """Return how alike the errors are on hidden questions of one family, shrunk towards 0 where families are few."""
    families: dict[str, list[Floats]] = {}
    for miss in misses:
        if miss.family:
            families.setdefault(miss.family, []).append(np.subtract(miss.real, miss.predicted))
    errors = [np.array(family) for family in families.values() if len(family) > 1]
    squares = [float((family**2).sum()) for family in errors]
    products = [
        (float((family.sum(axis=0) ** 2).sum()) - square) / (len(family) - 1)
        for family, square in zip(errors, squares, strict=True)
    ]
    return max(sum(products), 0) / (sum(squares) + 1e-12) * len(errors) / (len(errors) + _PRIOR_QUESTIONS)
