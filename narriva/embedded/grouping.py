"""Divides people into groups: those of a mixture where they lie apart, and otherwise slices at medians.

A mixture cuts a continuum in any of many equally good ways, and one person more or less picks another. Slices stay.
Points have shape (n_people, n_features), with the most important feature first.
"""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from narriva.arrays import Floats, Ints
from narriva.embedded.mixture import MOST_CHOSEN, Mixture, best_count, normal_scores


class Grouping:
    def __init__(self, points: Floats, smallest: int, *, are_levels: bool) -> None:
        self._points = points
        self._smallest = smallest
        self._are_levels = are_levels
        self._mixture = cache(lambda count: Mixture(points, count))
        self._slices = cache(lambda count: _Slices(points, count))

    @cached_property
    def natural_count(self) -> int:
        """How many distinct groups there are. A continuum is one."""
        most = min(MOST_CHOSEN, len(self._points) // self._smallest)
        counts = [count for count in range(2, most + 1) if self._mixture(count).lies_apart(self._smallest)]
        count = best_count(self._points, [1, *counts])
        if count > 1 and self._are_levels:
            # The outer levels of a skewed trait stand far from the rest, though the people in them do not.
            return best_count(normal_scores(self._points), [1, count])
        return count

    def are_distinct(self, count: int) -> bool:
        return 1 < count <= self.natural_count and self._mixture(count).lies_apart(self._smallest)

    def can_have(self, count: int) -> bool:
        if count * self._smallest > len(self._points):
            return False
        return len(np.unique(self.classify(count, self._points))) == count

    def classify(self, count: int, points: Floats) -> Ints:
        """Return the group of each point."""
        divider = self._mixture(count) if self.natural_count > 1 else self._slices(count)
        return np.asarray(divider.classify(points))

    def labels(self, count: int) -> Ints:
        """Return each fitted person's group. One that is too small takes the nearest people whom others can spare."""
        labels = self.classify(count, self._points)
        means = [self._points[labels == label].mean(axis=0) for label in range(count)]
        for label, mean in enumerate(means):
            for person in np.argsort(np.linalg.norm(self._points - mean, axis=1), kind="stable"):
                sizes = np.bincount(labels)
                if sizes[label] >= self._smallest:
                    break
                if sizes[labels[person]] > self._smallest:
                    labels[person] = label
        return labels


class _Cut(NamedTuple):
    label: int
    feature: int
    threshold: float


class _Slices:
    """Cuts everybody in two on the first feature, then each part on the second, and so on until there are `count`."""

    def __init__(self, points: Floats, count: int) -> None:
        self._cuts: list[_Cut] = []
        waiting = [(0, 0)]
        while waiting and len(self._cuts) + 1 < count:
            label, first_feature = waiting.pop(0)
            members = points[self.classify(points) == label]
            features = np.roll(np.arange(points.shape[1]), -first_feature).tolist()
            feature = next((feature for feature in features if np.ptp(members[:, feature])), None)
            if feature is not None:
                values = members[:, feature]
                threshold = min(np.median(values), values[values < values.max()].max())
                self._cuts.append(_Cut(label, feature, float(threshold)))
                waiting += [(label, feature + 1), (len(self._cuts), feature + 1)]

    def classify(self, points: Floats) -> Ints:
        labels = np.zeros(len(points), dtype=int)
        for new_label, cut in enumerate(self._cuts, 1):
            labels[(labels == cut.label) & (points[:, cut.feature] > cut.threshold)] = new_label
        return labels
