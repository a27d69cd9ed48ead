"""Cuts each trait into the levels that a persona states."""

import numpy as np

from narriva.arrays import Floats, Ints
from narriva.personas.trait_lines import TYPICAL

_PERCENTILES = (5, 18, 38, 62, 82, 95)


def fit_levels(traits: Floats) -> tuple[Floats, Floats]:
    """Return the cuts, shape (n_traits, n_levels - 1), and each level's mean, from traits (n_people, n_traits)."""
    if not traits.shape[1]:
        return np.zeros((0, len(_PERCENTILES))), np.zeros((0, len(_PERCENTILES) + 1))
    cuts = np.percentile(traits, _PERCENTILES, axis=0).T
    levels = levels_of(traits, cuts)
    # Where many people tie, a level may be empty. It then stands just past the cut that is nearer the middle.
    margin = 0.3 * traits.std(axis=0)[:, None]
    values = np.column_stack([cuts[:, :TYPICAL] - margin, np.median(traits, axis=0), cuts[:, TYPICAL:] + margin])
    for trait, level in np.ndindex(values.shape):
        if (members := levels[:, trait] == level).any():
            values[trait, level] = traits[members, trait].mean()
    return cuts, np.sort(values, axis=1)


def levels_of(traits: Floats, cuts: Floats) -> Ints:
    """Return levels from 0 to 6 for traits of shape (..., n_traits). A tie with a cut goes toward the middle."""
    above = (traits[..., None] > cuts[:, TYPICAL:]).sum(axis=-1)
    below = (traits[..., None] < cuts[:, :TYPICAL]).sum(axis=-1)
    return np.asarray(TYPICAL + above - below)


def values_of(levels: Ints, level_values: Floats) -> Floats:
    return level_values[np.arange(len(level_values)), levels]
