"""Turns trait levels into probabilities, by a multinomial logit for each question.

It is trained on levels that were worked out without the answer in question, so it knows how far to trust them.
"""

import numpy as np

from narriva.arrays import Floats, Ints

NOT_OFFERED = -1e4
"""The logit of the padding."""
_FEWEST_ANSWERS = 20
_RIDGE_BY_DEGREE = np.array([40.0, 100.0, 200.0])
_INTERCEPT_RIDGE_SHARE = 0.2
_NEWTON_STEPS = 6


def softmax(logits: Floats) -> Floats:
    """Over the last axis."""
    # NumPy reduces over a short axis many times faster when it comes first.
    by_option = np.ascontiguousarray(logits.T)
    weights = np.exp(by_option - by_option.max(axis=0))
    return np.ascontiguousarray((weights / weights.sum(axis=0)).T)


def log_shares(crowd: Floats) -> Floats:
    return np.where(crowd > 0, np.log(np.maximum(crowd, 1e-9)), NOT_OFFERED).astype(np.float32)


def fit_question(levels: Floats, choices: Ints, crowd: Floats, basis: Floats, degrees: Ints, prior: Floats) -> Floats:
    """Return one question's coefficients, shape (n_contrasts, 1 + n_traits), with the intercepts first.

    Args:
        levels: The traits of those who answered, shape (n_answers, n_traits).
        choices: Their answers, shape (n_answers,).
        crowd: The shares, whose logarithms are the offset, shape (n_options,).
        basis: The contrasts, shape (n_options, n_contrasts).
        degrees: Each contrast's degree, shape (n_contrasts,).
        prior: The slopes that scarce data shrinks to, shape (n_contrasts, n_traits).
    """
    start = np.column_stack([np.zeros(len(prior)), prior])
    if len(choices) < _FEWEST_ANSWERS or not levels.shape[1]:
        return start
    design = np.column_stack([np.ones(len(levels)), levels]).astype(np.float32)
    n_contrasts, n_inputs = start.shape
    ridge = _RIDGE_BY_DEGREE[degrees][:, None] * np.append(_INTERCEPT_RIDGE_SHARE, np.ones(n_inputs - 1))
    products = (design[:, :, None] * design[:, None, :]).reshape(len(design), -1)
    basis_products = (basis[:, :, None] * basis[:, None, :]).reshape(len(basis), -1)
    observed, coefficients = basis[choices].T @ design, start.copy()
    for _ in range(_NEWTON_STEPS):
        probabilities = softmax(log_shares(crowd) + design @ (basis @ coefficients).T.astype(np.float32))
        means = probabilities @ basis
        gradient = observed - means.T @ design - ridge * (coefficients - start)
        covariances = probabilities @ basis_products - (means[:, :, None] * means[:, None, :]).reshape(len(design), -1)
        hessian = (covariances.T @ products).reshape(n_contrasts, n_contrasts, n_inputs, n_inputs)
        hessian = hessian.transpose(0, 2, 1, 3).reshape(start.size, -1) + np.diag(ridge.ravel())
        step = np.linalg.solve(hessian, gradient.ravel()).reshape(start.shape)
        # A rare option can send a full step far past the optimum.
        largest_change = np.linalg.norm(basis @ step, axis=1).max()
        coefficients += step / max(1.0, largest_change)
        if largest_change < 0.05:
            break
    return coefficients
