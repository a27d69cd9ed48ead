"""Distances between real and predicted shares. The last axis goes in as cells and comes out as questions."""

import numpy as np

from narriva.arrays import Floats, Runs

SMALLEST_GROUP = 10
"""No smaller subgroup is ever shown."""


def total_variation(cells: Runs, real: Floats, predicted: Floats) -> Floats:
    return cells.sum(np.abs(real - predicted)) / 2


def wasserstein(cells: Runs, real: Floats, predicted: Floats) -> Floats:
    """In steps of the scale."""
    return cells.sum(np.abs(np.cumsum(real - predicted, axis=-1)))


def mean_estimation_error(cells: Runs, real: Floats, predicted: Floats) -> Floats:
    """In percent of the real mean, with options numbered from 1."""
    values = np.arange(len(cells)) - cells.starts[cells.owner] + 1
    return np.asarray(100 * np.abs(cells.sum((predicted - real) * values)) / np.maximum(cells.sum(real * values), 1))


def effective_size(weights: Floats) -> float:
    """Kish's: how many equally weighted people would give the same precision."""
    return float(weights.sum() ** 2 / max((weights**2).sum(), 1e-300))


def newcombe(first: Floats, second: Floats) -> tuple[Floats, Floats, Floats]:
    """The difference of independent shares, with its interval. Each has the rows: shares, low ends, high ends."""
    (a, a_low, a_high), (b, b_low, b_high) = first, second
    return a - b, a - b - np.hypot(a - a_low, b_high - b), a - b + np.hypot(a_high - a, b - b_low)
