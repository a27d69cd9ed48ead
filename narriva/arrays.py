"""Array types, and sums over the runs of a flat array."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


class Runs:
    """Consecutive runs of a flat array, such as one run of cells for each question."""

    def __init__(self, sizes: Ints | list[int]) -> None:
        self.sizes: Ints = np.asarray(sizes, dtype=np.intp)
        self.starts: Ints = np.cumsum(self.sizes) - self.sizes
        self.owner: Ints = np.repeat(np.arange(len(self.sizes)), self.sizes)

    def __len__(self) -> int:
        return len(self.owner)

    @cached_property
    def summing(self) -> Any:
        """A sparse matrix that totals each run. Over many rows at once it is much quicker than `sum`."""
        from scipy import sparse

        ones = np.ones(len(self), dtype=np.float32), np.arange(len(self)), np.append(self.starts, len(self))
        return sparse.csr_array(ones, shape=(len(self.sizes), len(self)))

    def sum(self, values: Floats) -> Floats:
        """Each run's total along the last axis."""
        return np.add.reduceat(values, self.starts, axis=-1)

    def normalise(self, values: Floats) -> Floats:
        return values / self.sum(values)[..., self.owner]

    def softmax(self, scores: Floats) -> Floats:
        return self.normalise(np.exp(scores - np.maximum.reduceat(scores, self.starts, axis=-1)[..., self.owner]))

    def argmax(self, values: Floats) -> Ints:
        """The place of the first largest value within each run."""
        places = np.arange(len(self)) - self.starts[self.owner]
        is_top = values >= np.maximum.reduceat(values, self.starts, axis=-1)[..., self.owner]
        return np.minimum.reduceat(np.where(is_top, places, len(self)), self.starts, axis=-1)

    def places(self, runs: Ints) -> Ints:
        """The flat positions of the given runs, in that order."""
        sizes = self.sizes[runs]
        return np.repeat(self.starts[runs] - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())

    def slices(self) -> list[slice]:
        return [
            slice(start, start + size) for start, size in zip(self.starts.tolist(), self.sizes.tolist(), strict=True)
        ]

    def split(self, values: Floats) -> list[Floats]:
        return [values[own] for own in self.slices()]
