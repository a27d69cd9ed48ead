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


def reliability(cases: Cases, chances: Floats) -> tuple[Floats, Floats]:
    """The confidence and the accuracy of ten equal groups of answers by confidence."""
    confidence, right = np.maximum.reduceat(chances, cases.cells.starts), hits(cases, chances)
    tenths = np.array_split(np.argsort(confidence, kind="stable"), min(10, len(right)))
    return np.array([confidence[own].mean() for own in tenths]), np.array([right[own].mean() for own in tenths])


def calibration_error(cases: Cases, chances: Floats) -> float:
    return float(np.abs(np.subtract(*reliability(cases, chances))).mean())
