"""Array types, and sums over the runs of a flat array."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


class Runs:
    """Divides a flat array into consecutive runs, such as one run of cells for each question.

    `sizes` and `starts`, of shape (n_runs,), give each run's length and first position. `owner`, of shape (n_cells,),
    gives the run that each cell belongs to. For sizes [2, 3], `starts` is [0, 2] and `owner` is [0, 0, 1, 1, 1].
    """

    def __init__(self, sizes: Ints | list[int]) -> None:
        self.sizes: Ints = np.asarray(sizes, dtype=np.intp)
        self.starts: Ints = np.cumsum(self.sizes) - self.sizes
        self.owner: Ints = np.repeat(np.arange(len(self.sizes)), self.sizes)

    def __len__(self) -> int:
        return len(self.owner)

    @cached_property
    def summing(self) -> Any:
        """A sparse (n_runs, n_cells) matrix that totals each run. Over many rows it is much quicker than `sum`."""
        from scipy import sparse

        ones = np.ones(len(self), dtype=np.float32)
        columns = np.arange(len(self))
        row_starts = np.append(self.starts, len(self))
        return sparse.csr_array((ones, columns, row_starts), shape=(len(self.sizes), len(self)))

    def sum(self, values: Floats) -> Floats:
        """Return each run's total: shape (..., n_cells) becomes (..., n_runs)."""
        return np.add.reduceat(values, self.starts, axis=-1)

    def normalise(self, values: Floats) -> Floats:
        """Return the values, of shape (..., n_cells), scaled so that each run sums to 1."""
        return values / self.sum(values)[..., self.owner]

    def softmax(self, scores: Floats) -> Floats:
        """Return the softmax within each run, with shape (..., n_cells)."""
        return self.normalise(np.exp(scores - self._run_maximum(scores)))

    def argmax(self, values: Floats) -> Ints:
        """Return the index within each run of its first largest value, with shape (..., n_runs)."""
        index_in_run = np.arange(len(self)) - self.starts[self.owner]
        is_top = values >= self._run_maximum(values)
        return np.minimum.reduceat(np.where(is_top, index_in_run, len(self)), self.starts, axis=-1)

    def places(self, runs: Ints) -> Ints:
        """Return the flat positions of all cells of the given runs, in the order of `runs`."""
        sizes = self.sizes[runs]
        starts_in_result: Ints = np.cumsum(sizes) - sizes
        return np.repeat(self.starts[runs] - starts_in_result, sizes) + np.arange(sizes.sum())

    def slices(self) -> list[slice]:
        """Return the slice of the flat array that each run covers."""
        return [
            slice(start, start + size) for start, size in zip(self.starts.tolist(), self.sizes.tolist(), strict=True)
        ]

    def split(self, values: Floats) -> list[Floats]:
        """Return one array for each run of `values`, which has shape (n_cells,)."""
        return [values[run] for run in self.slices()]

    def _run_maximum(self, values: Floats) -> Floats:
        """Return, for each cell, the largest value of its run, with shape (..., n_cells)."""
        return np.maximum.reduceat(values, self.starts, axis=-1)[..., self.owner]
