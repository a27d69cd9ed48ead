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
    design = np.empty((len(DEFAULT_LINK), *mean.shape))
    design[1], design[3], design[5] = mean, habit, crowd
    design[0:6:2] = np.log(np.maximum(design[1:6:2], 0) + _FLOOR)
    doubt, steadiness = np.sqrt(np.maximum(cells.sum(variance), 0)), cells.sum(habit**2)
    design[6:12], design[12:18] = design[:6] * doubt[..., cells.owner], design[:6] * steadiness[..., cells.owner]
    # Few questions can be hidden whole, so that new ones get few coefficients of their own.
    design[18:20] = design[0:4:2] * new
    design[20:] = np.maximum(mean - _KNOTS[:, None, None], 0)
    return np.moveaxis(design, 0, -1)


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
