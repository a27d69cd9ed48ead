"""The last step to probabilities: a conditional logit on a few features of each option."""

from typing import NamedTuple

import numpy as np

from narriva.arrays import Floats, Ints, Runs

_FLOOR = 0.03
_KNOTS = (0.0, 0.15, 0.35, 0.6, 0.85)
_RIDGE = 3.0
_SIGNIFICANT = 3.84
_BASIC = (
    "log posterior",
    "log traits",
    "log crowd",
    "log overall",
    "posterior",
    "traits",
    "overall",
    "distance",
    "shift",
    "near",
)
FEATURES = (
    *_BASIC,
    *(f"{name} x {factor}" for factor in ("doubt", "steadiness") for name in _BASIC),
    *(f"{name} x new" for name in _BASIC[:4]),
    *(f"posterior above {knot}" for knot in _KNOTS),
)
DEFAULT_LINK: Floats = np.eye(len(FEATURES))[FEATURES.index("log posterior")]
"""Probabilities in proportion to the posterior mean. It is what scarce data shrinks to."""


class Inputs(NamedTuple):
    """Each has a value for each option of each question, shape (n_cells,)."""

    posterior: Floats
    """The person's expected share, from traits and habits."""
    traits: Floats
    """The same from traits alone."""
    crowd: Floats
    overall: Floats
    """How often the person picks this option on all questions that offer it."""
    distance: Floats
    """On an ordered scale, the squared distance from the person's expected position."""
    shift: Floats
    """On an ordered scale, how far this question moves the person toward this option's end."""
    near: Floats
    """On an ordered scale, the log of the posterior share of this option and its neighbours."""
    doubt: Floats
    """The posterior's standard deviation."""
    steadiness: Floats
    """How much the person keeps to one option on this scale."""
    new: Floats


def design_matrix(inputs: Inputs) -> Floats:
    """Return the `FEATURES`, shape (n_cells, n_features)."""
    shares = np.array([inputs.posterior, inputs.traits, inputs.crowd, inputs.overall])
    logs = np.log(np.maximum(shares, 0) + _FLOOR)
    basic = np.concatenate(
        [logs, [inputs.posterior, inputs.traits, inputs.overall, inputs.distance, inputs.shift, inputs.near]]
    )
    hinges = np.maximum(inputs.posterior - np.array(_KNOTS)[:, None], 0)
    # Few questions can be hidden whole, so new ones get few coefficients of their own.
    return np.concatenate([basic, basic * inputs.doubt, basic * inputs.steadiness, logs * inputs.new, hinges]).T


def shows_signal(cells: Runs, design: Floats, choices: Ints) -> bool:
    """Return whether the posterior adds anything to the crowd, by a likelihood-ratio test on the two alone."""
    logs = design[:, [FEATURES.index("log crowd"), FEATURES.index("log posterior")]]

    def fitted(columns: Floats) -> tuple[Floats, float]:
        coefficients = fit_logit(cells, columns, choices, np.zeros(columns.shape[1]), 0.01)
        return coefficients, float(np.log(cells.softmax(columns @ coefficients)[cells.starts + choices]).sum())

    (coefficients, with_posterior), (_, crowd_alone) = fitted(logs), fitted(logs[:, :1])
    return bool(coefficients[1] > 0 and 2 * (with_posterior - crowd_alone) > _SIGNIFICANT)


def fit_logit(cells: Runs, design: Floats, choices: Ints, prior: Floats, ridge: float = _RIDGE) -> Floats:
    """Return the coefficients that maximise the likelihood of the choices, pulled gently toward `prior`."""
    # Predicting should not wait for SciPy's optimisers to load.
    from scipy.optimize import minimize

    chosen = cells.starts + choices
    observed = design[chosen].sum(axis=0)

    def loss(coefficients: Floats) -> tuple[float, Floats]:
        probabilities, gap = cells.softmax(design @ coefficients), coefficients - prior
        value = -np.log(probabilities[chosen] + 1e-300).sum() + ridge * gap @ gap / 2
        return value, probabilities @ design - observed + ridge * gap

    def hessian(coefficients: Floats) -> Floats:
        weighted = design * cells.softmax(design @ coefficients)[:, None]
        means = cells.summing @ weighted
        return np.asarray(weighted.T @ design - means.T @ means + ridge * np.eye(len(prior)))

    return np.asarray(minimize(loss, prior, jac=True, hess=hessian, method="trust-exact").x)
