import numpy as np
import pytest

import narriva
from narriva.embedded.linear_algebra import Cholesky

COVARIANCE = np.array([[4.0, 1.0, 0.5], [1.0, 3.0, -1.0], [0.5, -1.0, 2.0]])


@pytest.mark.parametrize("values", [np.array([1.0, -2.0, 0.5]), np.eye(3), np.zeros((3, 0))])
def test_solutions_agree_with_numpy(values):
    assert Cholesky(COVARIANCE).solve(values) == pytest.approx(np.linalg.solve(COVARIANCE, values))


@pytest.mark.parametrize("matrix", [[[1, 2], [2, 1]], [[1, 1], [1, 1]]], ids=["indefinite", "singular"])
def test_a_matrix_that_is_not_positive_definite_is_refused(matrix):
    with pytest.raises(narriva.NarrivaError, match=r"population model is damaged.*not positive definite"):
        Cholesky(np.array(matrix, dtype=np.float32))
