"""The step from Gaussian scores to probabilities: a conditional logit on a few features of each cell."""

import numpy as np
from scipy.optimize import minimize

from narriva.arrays import Floats, Ints, Runs

_KNOTS = np.array([0.0, 0.15, 0.35, 0.6, 0.85])
_FLOOR = 0.04
_RIDGE = 1.0
_LOG_MEAN, _LOG_CROWD = 0, 4
_SIGNIFICANT = 3.84


def features(cells: Runs, mean: Floats, variance: Floats, crowd: Floats, habit: Floats, new: Floats) -> Floats:
    """`mean` and `variance` are the posterior's; `habit` is how often this person picks the option anywhere."""
    log_mean, log_habit, log_crowd = (np.log(np.maximum(share, 0) + _FLOOR) for share in (mean, habit, crowd))
    doubt = np.sqrt(np.maximum(cells.sum(variance), 0))[cells.owner]
    steadiness = cells.sum(habit**2)[cells.owner]
    plain = [log_mean, mean, log_habit, habit, log_crowd, crowd]
    varying = [column * factor for factor in (doubt, steadiness) for column in plain]
    # Few questions can be hidden whole, so that new ones get few coefficients of their own.
    varying += [log_mean * new, log_habit * new]
    return np.column_stack([*plain, *varying, np.maximum(mean[:, None] - _KNOTS, 0)])


def shows_signal(cells: Runs, design: Floats, choices: Ints) -> bool:
    """Whether the posterior adds anything to the crowd, by a likelihood-ratio test on the two alone."""
    logs = design[:, [_LOG_CROWD, _LOG_MEAN]]

    def fitted(columns: Floats) -> tuple[Floats, float]:
        coefficients = fit_logit(cells, columns, choices, np.zeros(columns.shape[1]), 0.01)
        return coefficients, float(np.log(cells.softmax(columns @ coefficients)[cells.starts + choices]).sum())

    (coefficients, both), (_, alone) = fitted(logs), fitted(logs[:, :1])
    return bool(coefficients[1] > 0 and 2 * (both - alone) > _SIGNIFICANT)


DEFAULT_LINK: Floats = np.eye(20 + len(_KNOTS))[_LOG_MEAN]
"""Probabilities in proportion to the posterior mean. It is what scarce data shrinks to."""


def fit_logit(cells: Runs, design: Floats, choices: Ints, prior: Floats, ridge: float = _RIDGE) -> Floats:
    """Coefficients that maximise the likelihood of the choices, pulled gently toward `prior`."""
    chosen = cells.starts + choices
    target = design[chosen].sum(axis=0)

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        chances, gap = cells.softmax(design @ coefficients), coefficients - prior
        value = -np.log(chances[chosen] + 1e-300).sum() + ridge * gap @ gap / 2
        return value, chances @ design - target + ridge * gap

    def curvature(coefficients: Floats) -> Floats:
        weighted = design.T * cells.softmax(design @ coefficients)
        means = cells.sum(weighted)
        return np.asarray(weighted @ design - means @ means.T + ridge * np.eye(len(prior)))

    return np.asarray(minimize(loss, prior, jac=True, hess=curvature, method="trust-exact").x)
