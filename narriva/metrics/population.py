"""Distances between real and predicted shares.

Each distance takes shares of shape (..., n_cells) and returns an array of shape (..., n_questions).
"""

import numpy as np

from narriva.arrays import Floats, Runs

SMALLEST_GROUP = 10
"""No smaller subgroup is ever shown."""


def total_variation(cells: Runs, real: Floats, predicted: Floats) -> Floats:
    """Return each question's total variation distance, from 0 to 1."""
    return cells.sum(np.abs(real - predicted)) / 2


def wasserstein(cells: Runs, real: Floats, predicted: Floats) -> Floats:
    """Return each question's Wasserstein distance, in steps of its scale."""
    return cells.sum(np.abs(np.cumsum(real - predicted, axis=-1)))


def mean_estimation_error(cells: Runs, real: Floats, predicted: Floats) -> Floats:
    """Return the error of each question's mean answer, in percent of the real mean. Options are numbered from 1."""
    values = np.arange(len(cells)) - cells.starts[cells.owner] + 1
    error = np.abs(cells.sum((predicted - real) * values))
    real_mean = cells.sum(real * values)
    return np.asarray(100 * error / np.maximum(real_mean, 1))


def effective_size(weights: Floats) -> float:
    """Return Kish's effective sample size: how many equally weighted people would give the same precision."""
    return float(weights.sum() ** 2 / max((weights**2).sum(), 1e-300))


def newcombe(first: Floats, second: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the difference of two independent sets of shares, and the low and high ends of Newcombe's interval.

    `first` and `second` each have three rows: the shares, their low ends and their high ends.
    """
    first_shares, first_low, first_high = first
    second_shares, second_low, second_high = second
    difference = first_shares - second_shares
    low = difference - np.hypot(first_shares - first_low, second_high - second_shares)
    high = difference + np.hypot(first_high - first_shares, second_shares - second_low)
    return difference, low, high
