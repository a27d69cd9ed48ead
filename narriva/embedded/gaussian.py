"""Fits a Gaussian over contrasts to vectors of which each is only partly seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from narriva.arrays import Floats, Ints
from narriva.embedded.kernels import Basis
from narriva.embedded.linear_algebra import inverse, solve

_ROUNDS = 8
_PRIOR_VARIANCE = 0.1
OWN_SHARE = 0.1
"""Of the variance that no likeness explains, the part that is a lasting view on that one question."""


class Seen(NamedTuple):
    places: Ints
    values: Floats
    noise: Floats | float = 0.0
    """Sampling variance of each value, beyond the noise that is fitted."""


class Mixture(NamedTuple):
    weights: Floats
    unexplained: float


def fit_mixture(basis: Basis, seen: Sequence[Seen]) -> Mixture:
    """Maximise the marginal likelihood by MacKay's updates. One pseudo-observation keeps scarce data in bounds."""
    prior = np.full(basis.shape, _PRIOR_VARIANCE / np.prod(basis.shape))
    weights, unexplained = prior * 3, _PRIOR_VARIANCE * 2
    for _ in range(_ROUNDS):
        fit, freedom = _moments(basis.mix(weights), unexplained, seen)
        weights = (weights**2 * basis.overlap(fit) + prior) / (weights * basis.overlap(freedom) + 1)
        spread = float(np.trace(freedom))
        unexplained = (unexplained**2 * float(np.trace(fit)) + _PRIOR_VARIANCE) / (unexplained * spread + 1)
        unexplained = max(unexplained, 1e-3)
    return Mixture(weights, unexplained)


def prior_covariance(basis: Basis, mixture: Mixture, own: float) -> Floats:
    covariance = basis.mix(mixture.weights)
    covariance[np.diag_indices_from(covariance)] += own * mixture.unexplained
    return covariance


def refine_covariance(prior: Floats, noise: float, seen: Sequence[Seen], strength: float, rounds: int) -> Floats:
    """Expectation-maximisation, with `prior` counting as `strength` further vectors."""
    covariance = prior
    for _ in range(rounds):
        fit, freedom = _moments(covariance, noise, seen)
        scatter = len(seen) * covariance + covariance @ (fit - freedom) @ covariance
        covariance = ((scatter + scatter.T) / 2 + strength * prior) / (len(seen) + strength)
    return covariance


def pull_of(covariance: Floats, noise: float, vector: Seen) -> Floats:
    """The precision times the values, without the work of an inverse."""
    return solve(_block(covariance, noise, vector), vector.values)


def _block(covariance: Floats, noise: float, vector: Seen) -> Floats:
    block = covariance[vector.places].take(vector.places, axis=1)
    block.flat[:: len(block) + 1] += noise + vector.noise
    return block


def _moments(covariance: Floats, noise: float, seen: Sequence[Seen]) -> tuple[Floats, Floats]:
    """The two halves of the log-likelihood's gradient with respect to the covariance."""
    size = len(covariance)
    if len(seen) == 1 or sum(len(vector.places) for vector in seen) < 0.6 * size * len(seen):
        pulls, freedom = _summed(covariance, noise, seen)
        return pulls.T @ pulls, freedom
    # Where most is seen, it is far quicker to take the unseen part out of the whole precision.
    whole, values = (
        inverse(covariance + np.float32(noise) * np.eye(size, dtype=np.float32)),
        np.zeros((len(seen), size)),
    )
    for row, vector in zip(values, seen, strict=True):
        row[vector.places] = vector.values
    pulls = values.astype(np.float32) @ whole
    unseen = (np.delete(np.arange(size), vector.places) for vector in seen)
    missed, lost = _summed(whole, 0, [Seen(own, pull[own]) for own, pull in zip(unseen, pulls, strict=True)])
    pulls -= missed @ whole
    return pulls.T @ pulls, len(seen) * whole - whole @ lost @ whole


def _summed(covariance: Floats, noise: float, seen: Sequence[Seen]) -> tuple[Floats, Floats]:
    """Each vector's pull, and the sum of their precisions."""
    pulls, total = np.zeros((len(seen), len(covariance)), dtype=np.float32), np.zeros_like(covariance)
    for pull, vector in zip(pulls, seen, strict=True):
        if len(vector.places):
            own = inverse(_block(covariance, noise, vector))
            pull[vector.places] = own @ vector.values
            np.add.at(total.ravel(), _pairs(vector.places, len(covariance)).ravel(), own.ravel())
    return pulls, total


def _pairs(places: Ints, size: int) -> Ints:
    """The flat positions of a block of a square matrix."""
    return places[:, None] * size + places
