"""Scores for each single answer."""

import numpy as np

from narriva.arrays import Floats
from narriva.metrics.cases import Cases

LEAST_PROBABILITY = 1e-4


def hits(cases: Cases, chances: Floats) -> Floats:
    return np.asarray(cases.cells.argmax(chances) == cases.choices, dtype=float)


def log_losses(cases: Cases, chances: Floats) -> Floats:
    return np.asarray(-np.log(np.maximum(chances[cases.cells.starts + cases.choices], LEAST_PROBABILITY)))


def ranked_probability_scores(cases: Cases, chances: Floats) -> Floats:
    """From 0 to 1, and NaN where the options have no order."""
    # Each answer's differences sum to zero, so that one running sum serves them all.
    gaps = np.cumsum(chances - cases.indicators(cases.choices))
    ordered = np.array([question.is_scale for question in cases.survey.questions])[cases.columns]
    return np.where(ordered, cases.cells.sum(gaps**2) / (cases.cells.sizes - 1), np.nan)


def calibration_error(cases: Cases, chances: Floats) -> float:
    """The mean gap between confidence and accuracy, over ten equal groups of answers by confidence."""
    confidence = np.maximum.reduceat(chances, cases.cells.starts)
    gaps = (confidence - hits(cases, chances))[np.argsort(confidence, kind="stable")]
    return float(np.mean([abs(tenth.mean()) for tenth in np.array_split(gaps, min(10, len(gaps)))]))
