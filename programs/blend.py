"""Sharpens a language model's probabilities, and mixes in the embedded engine's, as calibration answers advise."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from narriva.arrays import Floats, Runs
from narriva.embedded.link import fit_logit

_FLOOR = 0.005
"""A model's "0%" is not a certainty."""
_RIDGE = 5.0
_FEWEST_CASES = 20


class Case(NamedTuple):
    model: Floats
    embedded: Floats
    choice: int
    new: bool


@dataclass(frozen=True)
class Blend:
    """Powers of the two engines' probabilities. (1, 0) and (0, 1) are each alone: the fit can choose either."""

    alone: float = 1.0
    """For the model where there is no embedded evidence, or no calibration answer of that kind."""
    known: tuple[float, float] | None = None
    new: tuple[float, float] | None = None

    @classmethod
    def fit(cls, cases: Sequence[Case]) -> "Blend":
        if len(cases) < _FEWEST_CASES:
            return cls()
        kinds = ([case for case in cases if case.new == new] for new in (False, True))
        mixes = [_powers(own, np.array([0.5, 0.5])) if len(own) >= _FEWEST_CASES else None for own in kinds]
        known, new = ((mix[0], mix[1]) if mix else None for mix in mixes)
        return cls(_powers(cases, np.ones(1))[0], known, new)

    def apply(self, model: Floats, embedded: Floats | None, *, new: bool) -> Floats:
        powers = self.new if new else self.known
        if embedded is None or powers is None:
            mixed = (model + _FLOOR) ** self.alone
        else:
            mixed = (model + _FLOOR) ** powers[0] * (embedded + _FLOOR) ** powers[1]
        return np.asarray(mixed / mixed.sum())


def _powers(cases: Sequence[Case], prior: Floats) -> list[float]:
    """Never negative: an engine that is worse than chance on a few answers is ignored, not reversed."""
    cells, choices = Runs([len(case.model) for case in cases]), np.array([case.choice for case in cases])
    design = np.log(np.concatenate([np.column_stack([case.model, case.embedded]) for case in cases]) + _FLOOR)
    powers = fit_logit(cells, design[:, : len(prior)], choices, prior, _RIDGE)
    if powers.min() < 0:
        best = int(powers.argmax())
        powers = np.eye(len(prior))[best] * fit_logit(cells, design[:, [best]], choices, np.ones(1), _RIDGE)
    return [max(float(power), 0.0) for power in powers]
