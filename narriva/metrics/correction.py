"""Corrects predicted shares with a few real answers: weighted, power-tuned prediction-powered inference (PPI++)."""

from typing import NamedTuple

import numpy as np

from narriva.arrays import Floats
from narriva.metrics.population import effective_size

Z = 1.96
"""The normal quantile for a 95% interval."""


class Corrected(NamedTuple):
    """Corrected shares and the ends of their 95% intervals. Each array has shape (n_options,)."""

    shares: Floats
    low: Floats
    high: Floats
    alone: Floats
    """The shares from the real answers alone."""
    trust: float
    """The weight on the predictions (PPI++'s lambda), from 0, which ignores them, to 1."""
    worth: float
    """How many real, equally weighted respondents would give the same precision."""


def correct(chosen: Floats, predicted: Floats, weights: Floats, others: Floats, other_weights: Floats) -> Corrected:
    """Estimate one question's shares from a sample's real answers and everybody's predictions.

    For the sample, `chosen` (one-hot answers) and `predicted` have shape (n_sample, n_options), and `weights` has
    shape (n_sample,). `others`, of shape (n_others, n_options), and `other_weights` are for everybody else.
    """
    real_mean, real_deviations = _mean_and_deviations(chosen, weights)
    size = effective_size(weights)
    n_sample, n_others = len(chosen), len(others)
    if n_sample < 3 or not other_weights.any():
        low, high = wilson_interval(real_mean, size)
        return Corrected(real_mean, low, high, alone=real_mean, trust=0.0, worth=size)

    sample_mean, sample_deviations = _mean_and_deviations(predicted, weights)
    other_mean, other_deviations = _mean_and_deviations(others, other_weights)
    trust = _best_trust(real_deviations, sample_deviations, other_deviations)
    shares = np.maximum(real_mean + trust * (other_mean - sample_mean), 0)
    shares /= shares.sum()

    residual_variance = (real_deviations - trust * sample_deviations).var(axis=0).sum()
    variance = residual_variance + trust**2 * other_deviations.var(axis=0).sum() * n_sample / n_others
    gain = 1.0
    if trust and variance:
        # The trust was fitted on these same answers, which costs one degree of freedom.
        gain = real_deviations.var(axis=0).sum() / variance * (n_sample - 2) / (n_sample - 1)
    worth = size * gain
    low, high = wilson_interval(shares, worth)
    return Corrected(shares, low, high, alone=real_mean, trust=trust, worth=worth)


def _best_trust(real_deviations: Floats, sample_deviations: Floats, other_deviations: Floats) -> float:
    """Return the weight on the predictions, from 0 to 1, that minimises the variance of the corrected shares."""
    prediction_variance = np.concatenate([sample_deviations, other_deviations]).var(axis=0, ddof=1).sum()
    scaled_variance = prediction_variance * (1 + len(sample_deviations) / len(other_deviations))
    if scaled_variance > 1e-12:
        covariance = (real_deviations * sample_deviations).sum(axis=1).mean()
        return float(np.clip(covariance / scaled_variance, 0, 1))
    return 0.0


def _mean_and_deviations(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Return the weighted mean of the rows, and each row's deviation from it times the row's relative weight."""
    mean = np.average(values, axis=0, weights=weights)
    return mean, (values - mean) * (weights / weights.mean())[:, None]


def wilson_interval(shares: Floats, size: float) -> tuple[Floats, Floats]:
    """Return the low and high ends of Wilson's 95% interval, which unlike the normal one holds near 0 and 1."""
    half_width = Z * np.sqrt(shares * (1 - shares) / size + Z**2 / (4 * size**2))
    centre = shares + Z**2 / (2 * size)
    scale = 1 + Z**2 / size
    return np.clip((centre - half_width) / scale, 0, 1), np.clip((centre + half_width) / scale, 0, 1)
