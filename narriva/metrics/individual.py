"""Scores for single answers. `probabilities` always has shape (n_cells,), as `Cases` describes."""

import numpy as np

from narriva.arrays import Floats
from narriva.metrics.cases import Cases

LEAST_PROBABILITY = 1e-4


def hits(cases: Cases, probabilities: Floats) -> Floats:
    """Return 1 where the most probable option was chosen and 0 elsewhere, with shape (n_answers,)."""
    return np.asarray(cases.cells.argmax(probabilities) == cases.choices, dtype=float)


def log_losses(cases: Cases, probabilities: Floats) -> Floats:
    """Return the negative log probability of each chosen option, with shape (n_answers,)."""
    of_chosen = probabilities[cases.cells.starts + cases.choices]
    return np.asarray(-np.log(np.maximum(of_chosen, LEAST_PROBABILITY)))


def ranked_probability_scores(cases: Cases, probabilities: Floats) -> Floats:
    """Return scores from 0 (best) to 1, with shape (n_answers,). They are NaN where the options have no order."""
    # Each answer's differences sum to zero, so one running sum starts afresh at every answer.
    gaps = np.cumsum(probabilities - cases.indicators(cases.choices))
    ordered = np.array([question.is_scale for question in cases.survey.questions])[cases.columns]
    return np.where(ordered, cases.cells.sum(gaps**2) / (cases.cells.sizes - 1), np.nan)


def reliability(cases: Cases, probabilities: Floats) -> tuple[Floats, Floats]:
    """Sort the answers by confidence into at most ten equal bins. Return each bin's mean confidence and accuracy."""
    confidence = np.maximum.reduceat(probabilities, cases.cells.starts)
    correct = hits(cases, probabilities)
    bins = np.array_split(np.argsort(confidence, kind="stable"), min(10, len(correct)))
    mean_confidence = np.array([confidence[members].mean() for members in bins])
    accuracy = np.array([correct[members].mean() for members in bins])
    return mean_confidence, accuracy


def calibration_error(cases: Cases, probabilities: Floats) -> float:
    """Return the expected calibration error: the mean gap between confidence and accuracy over the bins."""
    confidence, accuracy = reliability(cases, probabilities)
    return float(np.abs(confidence - accuracy).mean())
