"""Cholesky factors, inverses and solutions for covariance matrices.

These call LAPACK directly, because the matrices are small and many, and SciPy's checks would cost more than the work.
LAPACK reports a failure only by a code, so each function checks it and raises a `NarrivaError`.
"""

import numpy as np
from scipy.linalg import lapack

from narriva.arrays import Floats
from narriva.errors import NarrivaError


def solve(covariance: Floats, values: Floats) -> Floats:
    """Return x, of shape (n,), such that `covariance @ x == values`, in float32. May overwrite `covariance`."""
    # The transpose is the same matrix in Fortran's order, which LAPACK need not copy.
    _, solution, info = lapack.sposv(covariance.T, values, lower=True, overwrite_a=True)
    _check("sposv", info)
    return np.asarray(solution)


def inverse(covariance: Floats) -> Floats:
    """Return the inverse of an (n, n) covariance, in float32. May overwrite `covariance`."""
    whitening = whitening_matrix(covariance.T, overwrite=True)
    return whitening.T @ whitening


def whitening_matrix(covariance: Floats, *, overwrite: bool = False) -> Floats:
    """Return the inverse of the lower Cholesky factor of an (n, n) covariance, in float32."""
    factor, info = lapack.spotrf(covariance, lower=True, overwrite_a=overwrite)
    _check("spotrf", info)
    whitening, info = lapack.strtri(factor, lower=True, overwrite_c=True)
    _check("strtri", info)
    return np.asarray(whitening)


def upper_cholesky(covariance: Floats) -> Floats:
    """Return the upper triangular U, of shape (n, n), such that `U.T @ U == covariance`, in float64."""
    factor, info = lapack.dpotrf(covariance)
    _check("dpotrf", info)
    return np.asarray(factor)


def solve_transposed(upper: Floats, values: Floats) -> Floats:
    """Return x, of shape (n,), such that `upper.T @ x == values` for an upper triangular matrix, in float64."""
    solution, info = lapack.dtrtrs(upper, values, trans=1)
    _check("dtrtrs", info)
    return np.asarray(solution)


def _check(routine: str, info: int) -> None:
    if info < 0:
        raise ValueError(f"Argument {-info} of LAPACK's {routine} is invalid.")
    if info > 0:
        raise NarrivaError(
            "The population model is damaged: a covariance matrix is not positive definite. "
            "Restore the panel or the person's file from a copy, or compile the survey again in a new folder."
        )
