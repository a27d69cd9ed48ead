"""Mixes a language model's probabilities with the embedded engine's, as `model ** a * embedded ** b`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from narriva.arrays import Floats, Runs

_FLOOR = 0.005
"""Added to every probability, because a model's "0%" is not a certainty."""
_RIDGE = 5.0
_FEWEST_CASES = 20
_EVEN = (0.5, 0.5)
"""The fitted exponents say nothing of an engine that a question model has informed since."""


class CalibrationCase(NamedTuple):
    """One calibration answer, with each engine's probabilities for its options."""

    model: Floats
    embedded: Floats
    choice: int
    new: bool


@dataclass(frozen=True)
class Blend:
    """The exponents `(a, b)`. `(1, 0)` is the model alone and `(0, 1)` the embedded engine: a fit can pick either."""

    alone: float = 1.0
    """The model's exponent where a persona has no statements, or where no pair was fitted for that kind of question."""
    known: tuple[float, float] | None = None
    new: tuple[float, float] | None = None

    @classmethod
    def fit(cls, cases: Sequence[CalibrationCase]) -> "Blend":
        """The exponents that make the calibration answers likeliest, for known and new questions apart."""
        if len(cases) < _FEWEST_CASES:
            return cls()
        [alone] = _fit_exponents(cases, prior=np.ones(1))
        known = _fit_pair([case for case in cases if not case.new])
        new = _fit_pair([case for case in cases if case.new])
        return cls(alone, known, new)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Blend":
        known, new = (tuple(stored[kind]) if stored[kind] else None for kind in ("known", "new"))
        return cls(stored["alone"], known, new)

    def apply(self, model: Floats, embedded: Floats | None, *, new: bool, estimated: bool = False) -> Floats:
        """The mixed probabilities for one question. `estimated` says that a question model informed the engine."""
        exponents = self.new if new else self.known
        if estimated:
            exponents = _EVEN
        if embedded is None or exponents is None:
            mixed = (model + _FLOOR) ** self.alone
        else:
            mixed = (model + _FLOOR) ** exponents[0] * (embedded + _FLOOR) ** exponents[1]
        return np.asarray(mixed / mixed.sum())


def _fit_pair(cases: Sequence[CalibrationCase]) -> tuple[float, float] | None:
    if len(cases) < _FEWEST_CASES:
        return None
    model, embedded = _fit_exponents(cases, prior=np.array(_EVEN))
    return model, embedded


def _fit_exponents(cases: Sequence[CalibrationCase], prior: Floats) -> list[float]:
    """An exponent for each of the first `len(prior)` engines. One that is worse than chance gets 0, not less."""
    # Opening a panel should not wait for SciPy's optimisers to load.
    from narriva.embedded.link import fit_logit

    cells = Runs([len(case.model) for case in cases])
    choices = np.array([case.choice for case in cases])
    design = np.log(np.concatenate([np.column_stack([case.model, case.embedded]) for case in cases]) + _FLOOR)
    exponents = fit_logit(cells, design[:, : len(prior)], choices, prior, _RIDGE)
    if exponents.min() < 0:
        better = int(exponents.argmax())
        exponents = np.zeros(len(prior))
        [exponents[better]] = fit_logit(cells, design[:, [better]], choices, np.ones(1), _RIDGE)
    return [max(float(exponent), 0.0) for exponent in exponents]
