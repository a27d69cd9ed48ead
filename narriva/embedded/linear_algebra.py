"""Solves systems with a covariance matrix.

This calls LAPACK directly, because the matrices are small and many, and SciPy's checks would cost more than the work.
LAPACK reports a failure only by a code, which each function checks.
"""

import numpy as np
from scipy.linalg import lapack

from narriva.arrays import Floats
from narriva.errors import NarrivaError


class Cholesky:
    """The factorisation of a positive definite matrix of shape (n, n), in float64."""

    def __init__(self, covariance: Floats) -> None:
        self._factor, info = lapack.dpotrf(covariance, clean=False)
        if info:
            raise NarrivaError(
                "The population model is damaged: a covariance matrix is not positive definite. "
                "Restore the panel or the person's file from a copy, or compile the survey again in a new folder."
            )

    def solve(self, values: Floats) -> Floats:
        """Return x such that `covariance @ x == values`, for values of shape (n,) or (n, k)."""
        if not values.size:
            return np.zeros(values.shape)
        solution, info = lapack.dpotrs(self._factor, values)
        if info:
            raise ValueError(f"Argument {-info} of LAPACK's dpotrs is invalid.")
        return np.asarray(solution)
