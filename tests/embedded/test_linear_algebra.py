import numpy as np
import pandas as pd
import pytest

import narriva
from narriva.embedded.linear_algebra import inverse, solve, solve_transposed, upper_cholesky, whitening_matrix
from narriva.storage.arrays import load_arrays, save_arrays

COVARIANCE = np.array([[4.0, 1.0, 0.5], [1.0, 3.0, -1.0], [0.5, -1.0, 2.0]])
VALUES = np.array([1.0, -2.0, 0.5])
DAMAGED = "population model is damaged.*not positive definite"


def test_results_agree_with_numpy():
    lower = np.linalg.cholesky(COVARIANCE)
    assert solve(COVARIANCE.copy(), VALUES) == pytest.approx(np.linalg.solve(COVARIANCE, VALUES), abs=1e-6)
    assert inverse(COVARIANCE.copy()) == pytest.approx(np.linalg.inv(COVARIANCE), abs=1e-6)
    assert whitening_matrix(COVARIANCE) == pytest.approx(np.linalg.inv(lower), abs=1e-6)
    assert upper_cholesky(COVARIANCE) == pytest.approx(lower.T)
    assert solve_transposed(lower.T, VALUES) == pytest.approx(np.linalg.solve(lower, VALUES))


@pytest.mark.parametrize("matrix", [[[1, 2], [2, 1]], [[1, 1], [1, 1]]], ids=["indefinite", "singular"])
@pytest.mark.parametrize(
    "function", [inverse, whitening_matrix, upper_cholesky, pytest.param(lambda a: solve(a, np.ones(2)), id="solve")]
)
def test_a_matrix_that_is_not_positive_definite_is_refused(function, matrix):
    with pytest.raises(narriva.NarrivaError, match=DAMAGED):
        function(np.array(matrix, dtype=np.float32))


def test_a_singular_factor_is_refused():
    with pytest.raises(narriva.NarrivaError, match=DAMAGED):
        solve_transposed(np.array([[1.0, 2.0], [0.0, 0.0]]), np.ones(2))


def test_a_panel_whose_covariance_is_not_positive_definite_refuses_to_predict(panel):
    question = panel.questions[0]
    asks = pd.DataFrame(
        {"respondent": list(panel.personas()), "question": question.text, "options": "|".join(question.options)}
    )
    assert narriva.predict(panel.path, asks)["answer"].isin(question.options).all()

    arrays = load_arrays(panel.path / "population.npz", "covariance")
    save_arrays(panel.path / "population.npz", arrays | {"covariance": -arrays["covariance"]})
    with pytest.raises(narriva.NarrivaError, match=DAMAGED):
        narriva.predict(panel.path, asks)
