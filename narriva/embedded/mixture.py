"""Finds groups of people that lie apart, with a Gaussian mixture whose components share one covariance.

Points have shape (n_people, n_features), and their order does not matter.
"""

import warnings
from itertools import combinations

import numpy as np
from scipy.stats import norm, rankdata
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from narriva.arrays import Floats, Ints

MOST_CHOSEN = 6
_FOLDS = 3
_STARTS = 10
_BLUR = 0.1
"""Added to each variance. Levels are steps, and without it every step would pass for a group."""
_SMALLEST_GAIN = 0.05
"""In held-out log likelihood for each person. In a large sample, far smaller gains are beyond chance too."""
_VALLEY = 0.25
"""Two groups lie apart if midway between them there are at most this share of the people around either."""


class Mixture:
    """`count` groups, numbered from the largest down."""

    def __init__(self, points: Floats, count: int) -> None:
        self._points = points
        self._mixture = _fit(points, count)
        self._components = self._mixture.predict(points)
        self._sizes = np.bincount(self._components, minlength=count)
        self._number_of = np.argsort(np.argsort(-self._sizes, kind="stable"))

    def classify(self, points: Floats) -> Ints:
        return np.asarray(self._number_of[self._mixture.predict(points)])

    def lies_apart(self, smallest: int) -> bool:
        """Whether every group has `smallest` people, and a valley lies between any two."""
        pairs = combinations(range(len(self._sizes)), 2)
        return bool(self._sizes.min() >= smallest) and all(self._has_valley(*pair) for pair in pairs)

    def _has_valley(self, first: int, second: int) -> bool:
        start, end = self._mixture.means_[[first, second]]
        direction = self._mixture.precisions_ @ (end - start)
        members = self._points[np.isin(self._components, (first, second))]
        positions = (members - start) @ direction / ((end - start) @ direction)
        near_first, between, near_second = np.histogram(positions, [-0.25, 0.25, 0.75, 1.25])[0]
        return bool(between <= _VALLEY * min(near_first, near_second))


def best_count(points: Floats, counts: list[int]) -> int:
    """Go through rising `counts`, and take a higher one only if it clearly fits held-out people better."""
    if len(counts) == 1:
        return counts[0]
    points = _sorted(points)
    best, best_fit = counts[0], _held_out_fit(points, counts[0])
    for count in counts[1:]:
        fit = _held_out_fit(points, count)
        gains = fit - best_fit
        if gains.mean() > max(2 * gains.std() / np.sqrt(len(points)), _SMALLEST_GAIN):
            best, best_fit = count, fit
    return best


def normal_scores(points: Floats) -> Floats:
    """Return each feature's ranks on a normal scale, where neither skew nor uneven steps can pass for groups."""
    return np.asarray(norm.ppf((rankdata(points, axis=0) - 0.5) / len(points)))


def _held_out_fit(points: Floats, count: int) -> Floats:
    """Each person's log likelihood, shape (n_people,)."""
    folds, fit = np.arange(len(points)) % _FOLDS, np.zeros(len(points))
    for fold in range(_FOLDS):
        fit[folds == fold] = _fit(points[folds != fold], count).score_samples(points[folds == fold])
    return fit


def _sorted(points: Floats) -> Floats:
    return points[np.lexsort(points.T[::-1])]


# On matrices this small, threads that wait for each other take ten times as long as one alone.
@threadpool_limits.wrap(limits=1)
def _fit(points: Floats, count: int) -> GaussianMixture:
    starts = _STARTS if count > 1 else 1
    mixture = GaussianMixture(count, covariance_type="tied", reg_covar=_BLUR, n_init=starts, random_state=0)
    # It warns if there are fewer distinct points than groups. Such a fit has an empty group, and is not used.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return mixture.fit(_sorted(points))
