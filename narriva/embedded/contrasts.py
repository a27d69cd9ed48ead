"""Coordinates for departures from the crowd. What one option gains the others lose, so m options need m - 1."""

from functools import cache

import numpy as np
from scipy import sparse
from scipy.linalg import helmert

from narriva.arrays import Floats, Ints, Runs

_helmert = cache(helmert)


class Contrasts:
    """An orthonormal basis for each question's cells, where a cell is one option of one question."""

    def __init__(self, sizes: Ints | list[int]) -> None:
        self.cells = Runs(sizes)
        self.runs = Runs(self.cells.sizes - 1)
        self.from_cells = sparse.csr_array(sparse.block_diag([_helmert(size) for size in sizes]), dtype=np.float32)
        self.to_cells = self.from_cells.T.tocsr()
        self.even: Floats = 1 / self.cells.sizes[self.cells.owner]

    def variances(self, covariance: Floats) -> Floats:
        """Each cell's variance, from the covariance of the contrasts."""
        return np.asarray(self.to_cells.multiply(self.to_cells @ covariance).sum(axis=1))
