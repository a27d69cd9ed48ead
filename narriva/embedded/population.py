"""What the generation answers say about people in general: the crowd's shares, and which answers go together."""

import io
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from narriva import selective
from narriva.arrays import Floats, Ints
from narriva.embedded.contrasts import Contrasts
from narriva.embedded.gaussian import (
    OWN_SHARE,
    Seen,
)
from narriva.embedded.scopes import Scope
from narriva.surveys.question import Question

_RAREST_SHARE = 0.005


@dataclass(frozen=True, eq=False)
class Population:
    questions: tuple[Question, ...]
    scopes: tuple[Scope, ...]
    respondents: float
    answer_rates: Floats
    shares: Floats
    crowd_pull: Floats
    """Carries the crowd's shares to a new question through the kernels."""
    crowd_weights: Floats
    crowd_unexplained: float
    weights: Floats
    unexplained: float
    covariance: Floats
    traits: Floats
    """The leading directions in which people differ, as columns over the contrasts."""
    link: Floats
    trials: Floats = field(default_factory=lambda: selective.trial_table([]))
    """For hidden answers: the confidence, whether it was right, and whether the question was new."""
    asked: float = math.inf
    """How many of the questions are the survey's. Any others were put to one person only."""

    @property
    def surveyed(self) -> int:
        return int(min(self.asked, len(self.questions)))

    def with_link(self, other: "Population") -> "Population":
        """With what cross-fitting found for a population much like this one."""
        return replace(self, link=other.link, traits=self.traits * other.traits.any())

    def to_bytes(self) -> bytes:
        np.savez(packed := io.BytesIO(), **self.to_arrays())
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> "Population":
        return cls.from_arrays(np.load(io.BytesIO(packed), allow_pickle=False))

    @property
    def noise(self) -> float:
        return (1 - OWN_SHARE) * self.unexplained

    def to_arrays(self) -> dict[str, Any]:
        """Plain arrays, which load without pickles."""
        arrays = {own.name: np.asarray(getattr(self, own.name)) for own in fields(self)[2:]}
        described = {"questions": [question.to_dict() for question in self.questions], "scopes": self.scopes}
        return {**arrays, "described": np.frombuffer(json.dumps(described).encode(), dtype=np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Population":
        described = json.loads(arrays["described"].tobytes())
        stored = [arrays[own.name] for own in fields(cls)[2:] if own.name in arrays]
        numbers: list[Any] = [array if array.ndim else float(array) for array in stored]
        scopes = tuple(Scope(name, heading, tuple(members)) for name, heading, members in described["scopes"])
        population = cls(tuple(map(Question.from_dict, described["questions"])), scopes, *numbers)
        return replace(population, trials=selective.trial_table(population.trials.tolist()))


def residuals(row: Ints, contrasts: Contrasts, shares: Floats) -> Seen:
    """How one person's answers depart from the crowd's shares."""
    answered = np.flatnonzero(row >= 0)
    own = contrasts.runs.places(answered)
    return Seen(own, (contrasts.from_cells @ (indicators(row, contrasts) - shares))[own])


def indicators(row: Ints, contrasts: Contrasts) -> Floats:
    chosen = np.zeros(len(contrasts.cells))
    chosen[(contrasts.cells.starts + row)[row >= 0]] = 1
    return chosen


def plausible_shares(contrasts: Contrasts, departure: Floats) -> Floats:
    """Shares from their departure from an even spread."""
    return contrasts.cells.normalise(np.maximum(contrasts.even + contrasts.to_cells @ departure, _RAREST_SHARE))
