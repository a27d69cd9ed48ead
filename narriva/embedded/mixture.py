"""Groups like people with a Gaussian mixture whose components share one covariance."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from narriva.arrays import Floats, Ints

MOST_CHOSEN = 6
_FOLDS = 3
_STARTS = 3
_BLUR = 0.1
"""Added to each variance. Levels are steps, and without it every step would pass for a group."""
_SMALLEST_GAIN = 0.03
"""In held-out log likelihood for each person. In a large sample, far smaller gains are beyond chance too."""


class Groups:
    """`count` groups of points of shape (n_people, n_features), numbered from the largest down."""

    def __init__(self, points: Floats, count: int, smallest: int) -> None:
        self._mixture = _fit(points, count)
        components = self._mixture.predict(points)
        sizes = np.bincount(components, minlength=count)
        self.is_natural = bool(sizes.min() >= smallest)
        """Whether every group had `smallest` people of itself."""
        self.is_possible = bool(sizes.min() > 0 and count * smallest <= len(points))
        if self.is_possible and not self.is_natural:
            self._fill_up(components, points, smallest)
        largest_first = np.argsort(-np.bincount(components, minlength=count), kind="stable")
        self._number_of = np.argsort(largest_first)
        self.labels: Ints = self._number_of[components]

    def classify(self, points: Floats) -> Ints:
        """Return the group of each further point."""
        return np.asarray(self._number_of[self._mixture.predict(points)])

    def _fill_up(self, components: Ints, points: Floats, smallest: int) -> None:
        """Move into each group that is too small the nearest people whom the others can spare."""
        for component, mean in enumerate(self._mixture.means_):
            for person in np.argsort(np.linalg.norm(points - mean, axis=1), kind="stable"):
                sizes = np.bincount(components)
                if sizes[component] >= smallest:
                    break
                if sizes[components[person]] > smallest:
                    components[person] = component


def best_count(points: Floats, counts: list[int]) -> int:
    """Return the first of `counts` whose held-out fit is within a standard error of the best. Points are shuffled."""
    folds = np.arange(len(points)) % _FOLDS
    fits = np.zeros((len(counts), len(points)))
    for row, fold in np.ndindex(len(counts), _FOLDS):
        fits[row, folds == fold] = _fit(points[folds != fold], counts[row]).score_samples(points[folds == fold])
    losses = fits[fits.mean(axis=1).argmax()] - fits
    allowed = np.maximum(losses.std(axis=1) / np.sqrt(len(points)), _SMALLEST_GAIN)
    return counts[int((losses.mean(axis=1) <= allowed).argmax())]


def _fit(points: Floats, count: int) -> GaussianMixture:
    mixture = GaussianMixture(count, covariance_type="tied", reg_covar=_BLUR, n_init=_STARTS, random_state=0)
    # It warns if there are fewer distinct points than groups. Such a fit has an empty group, and is not used.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return mixture.fit(points)
