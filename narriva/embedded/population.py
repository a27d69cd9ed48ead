"""What the generation answers say about people in general."""

import io
import json
from collections.abc import Container, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from narriva import selective
from narriva.arrays import Floats, Ints
from narriva.embedded.choice_model import softmax
from narriva.embedded.factor_analysis import contrast_basis
from narriva.embedded.features import Features, features_of
from narriva.embedded.link import DEFAULT_LINK
from narriva.embedded.smoothing import Variances
from narriva.surveys.question import Question


class Trait(NamedTuple):
    name: str
    earlier_names: tuple[str, ...] = ()
    """Text with one of these still loads."""


class NamedScope(NamedTuple):
    """A group of questions that release 0.2.0 named, and that its personas speak of."""

    name: str
    questions: tuple[int, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Population:
    questions: tuple[Question, ...]
    n_surveyed: int
    """How many of the questions are the survey's. Any others were put to one person only."""
    n_respondents: int
    answer_counts: Floats
    """Shape (n_questions,)."""

    crowd: Floats
    """Everybody's shares, shape (n_questions, width)."""
    crowd_variances: Floats
    """For each block of features, and last for what they do not explain, shape (n_blocks + 1,)."""

    traits: tuple[Trait, ...]
    loadings: Floats
    """Shape (n_questions, width - 1, n_traits). See `factor_analysis.py`."""
    noise: Floats
    """Shape (n_questions, width - 1)."""
    level_cuts: Floats
    """Where one level of a trait ends and the next begins, shape (n_traits, n_levels - 1)."""
    level_values: Floats
    """The mean trait of the people at each level, shape (n_traits, n_levels)."""
    intercepts: Floats
    """The logits of a person whose traits are all zero, shape (n_questions, width)."""
    slopes: Floats
    """Shape (n_questions, width, n_traits)."""

    habit_variances: Floats
    """As `crowd_variances`, for one person's departures from what their traits predict."""
    link: Floats = field(default_factory=DEFAULT_LINK.copy)
    trials: Floats = field(default_factory=lambda: selective.trial_table([]))
    """How predictions of hidden answers did. See `selective.py`."""
    named_scopes: tuple[NamedScope, ...] = ()
    is_coarse: bool = False
    """Whether it may leave its panel. See `coarsening.py`."""

    @cached_property
    def features(self) -> Features:
        return features_of(self.questions, self.n_surveyed)

    @cached_property
    def n_options(self) -> Ints:
        return np.array([len(question.options) for question in self.questions])

    @property
    def width(self) -> int:
        return int(self.crowd.shape[1])

    @cached_property
    def answer_rates(self) -> Floats:
        """The share of respondents who answered each question. One person's own questions count as usual ones."""
        counts = np.where(self.answer_counts > 0, self.answer_counts, np.median(self.answer_counts[: self.n_surveyed]))
        return np.asarray(counts / self.n_respondents, dtype=np.float32)

    @cached_property
    def basis(self) -> Floats:
        return contrast_basis(self.questions, self.crowd)

    @cached_property
    def share_loadings(self) -> Floats:
        """How much each trait moves each option's share, shape (n_questions, width, n_traits)."""
        return np.asarray(self.crowd[:, :, None] * (self.basis @ self.loadings), dtype=np.float32)

    def probabilities(self, trait_values: Floats) -> Floats:
        """Return what traits alone predict, shape (n_questions, width)."""
        flat_slopes = self.slopes.reshape(self.intercepts.size, len(self.traits))
        return softmax(self.intercepts + (flat_slopes @ trait_values.astype(np.float32)).reshape(self.intercepts.shape))

    def to_arrays(self) -> dict[str, Any]:
        """Plain arrays, which load without pickles."""
        values = {attribute.name: getattr(self, attribute.name) for attribute in fields(self)}
        arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        described = {name: value for name, value in values.items() if name not in arrays}
        described["questions"] = [question.to_dict() for question in self.questions]
        return {**arrays, "described": np.frombuffer(json.dumps(described).encode(), dtype=np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Population":
        if is_covariance_model(arrays):
            # The conversion builds on this module, and only old files need it.
            from narriva.embedded.conversion import converted

            return converted(arrays)
        described = json.loads(arrays["described"].tobytes())
        described["questions"] = tuple(map(Question.from_dict, described["questions"]))
        described["traits"] = tuple(Trait(name, tuple(earlier)) for name, earlier in described["traits"])
        described["named_scopes"] = tuple(NamedScope(name, tuple(rows)) for name, rows in described["named_scopes"])
        return cls(**described, **{name: arrays[name] for name in arrays if name != "described"})

    def to_bytes(self) -> bytes:
        packed = io.BytesIO()
        np.savez_compressed(packed, **self.to_arrays())
        return packed.getvalue()

    @classmethod
    def from_bytes(cls, packed: bytes) -> "Population":
        return cls.from_arrays(np.load(io.BytesIO(packed), allow_pickle=False))


def is_covariance_model(names: Container[str]) -> bool:
    """Return whether arrays with these names are a model that release 0.2.0 stored, which has no traits."""
    return "covariance" in names


def packed(variances: Variances) -> Floats:
    return np.append(variances.blocks, variances.unexplained)


def unpacked(variances: Floats) -> Variances:
    return Variances(variances[:-1], float(variances[-1]))
