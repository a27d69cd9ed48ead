"""Corrects predicted shares with a few real answers: weighted, power-tuned prediction-powered inference (PPI++)."""

from typing import NamedTuple

import numpy as np

from narriva.arrays import Floats
from narriva.metrics.population import effective_size

Z = 1.96


class Corrected(NamedTuple):
    shares: Floats
    low: Floats
    high: Floats
    alone: Floats
    """From the real answers alone."""
    trust: float
    """From 0, which ignores the predictions, to 1."""
    worth: float
    """How many real, equally weighted respondents would give the same precision."""


def correct(chosen: Floats, predicted: Floats, weights: Floats, others: Floats, other_weights: Floats) -> Corrected:
    """`chosen` has a row of indicators for each person followed up. `others` are the predictions for everybody else."""
    alone, real = _centred(chosen, weights)
    size = effective_size(weights)
    if len(chosen) < 3 or not other_weights.any():
        return Corrected(alone, *_wilson(alone, size), alone, 0.0, size)
    (sampled, seen), (rest, unseen) = _centred(predicted, weights), _centred(others, other_weights)
    spread = np.concatenate([seen, unseen]).var(axis=0, ddof=1).sum() * (1 + len(seen) / len(unseen))
    trust = float(np.clip((real * seen).sum(axis=1).mean() / spread, 0, 1)) if spread > 1e-12 else 0.0
    shares = np.maximum(alone + trust * (rest - sampled), 0)
    variance = (real - trust * seen).var(axis=0).sum() + trust**2 * unseen.var(axis=0).sum() * len(seen) / len(unseen)
    # Fitting the trust on the same answers flatters it, by one degree of freedom.
    gain = real.var(axis=0).sum() / variance * (len(seen) - 2) / (len(seen) - 1) if trust and variance else 1.0
    shares /= shares.sum()
    return Corrected(shares, *_wilson(shares, size * gain), alone, trust, size * gain)


def _centred(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The weighted mean, and each row's weighted departure from it."""
    mean = np.average(values, axis=0, weights=weights)
    return mean, (values - mean) * (weights / weights.mean())[:, None]


def _wilson(shares: Floats, size: float) -> tuple[Floats, Floats]:
    """The normal interval falls short for shares near 0 or 1."""
    half = Z * np.sqrt(shares * (1 - shares) / size + Z**2 / (4 * size**2))
    centre, scale = shares + Z**2 / (2 * size), 1 + Z**2 / size
    return np.clip((centre - half) / scale, 0, 1), np.clip((centre + half) / scale, 0, 1)
