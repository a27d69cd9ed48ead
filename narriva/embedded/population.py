"""What the generation answers say about people in general: the crowd's shares, and which answers go together."""

import io
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

import numpy as np
from scipy import sparse

from narriva.arrays import Floats, Ints
from narriva.embedded.contrasts import Contrasts
from narriva.embedded.gaussian import (
    OWN_SHARE,
    Mixture,
    Seen,
    fit_mixture,
    prior_covariance,
    pull_of,
    refine_covariance,
)
from narriva.embedded.kernels import Basis, kernels_of
from narriva.embedded.link import DEFAULT_LINK
from narriva.embedded.scopes import Scope, find_scopes
from narriva.errors import NarrivaError
from narriva.seeds import generator
from narriva.surveys.question import Question, number_labels
from narriva.surveys.splits import whole_units
from narriva.surveys.survey import Survey

MAX_CELLS = 10_000
MAX_ANSWERED_CELLS = 3_000
_FEWEST_FOR_A_CROWD = 5
_MOST_CELLS_TO_REFINE = 3_000
_KERNEL_STRENGTH = 30
_ROUNDS = 5
_CORE_CELLS = 2_000
_WORK = 3e7
"""Respondents times the square of their cells: how much one pass over a sample may cost."""
_TRAITS = 48
_RAREST_SHARE = 0.005
_MOST_FOR_CROWD_WEIGHTS = 1200
_TYPICAL_DISAGREEMENT = 0.7
"""The variance of real answers, as a share of what an even spread would give."""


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
    trials: Floats = field(default_factory=lambda: np.zeros((0, 3)))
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
        described = {"questions": [asdict(question) for question in self.questions], "scopes": self.scopes}
        return {**arrays, "described": np.frombuffer(json.dumps(described).encode(), dtype=np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "Population":
        described = json.loads(arrays["described"].tobytes())
        stored = [arrays[own.name] for own in fields(cls)[2:] if own.name in arrays]
        numbers: list[Any] = [array if array.ndim else float(array) for array in stored]
        scopes = tuple(Scope(name, heading, tuple(members)) for name, heading, members in described["scopes"])
        return cls(tuple(map(Question.from_dict, described["questions"])), scopes, *numbers)


def fit_population(generation: Survey, seed: int = 0, like: Population | None = None) -> Population:
    """Fit on generation answers. `like` lends its few kernel weights, which cross-fitting need not learn again."""
    from sklearn.utils.extmath import randomized_svd

    survey = generation.answered()
    if reason := too_large(survey):
        raise NarrivaError(reason)
    features = kernels_of(survey.questions).features(survey.questions)
    basis, contrasts = Basis(features, features), features.contrasts
    if like is not None and like.weights.shape != basis.shape:
        like = None
    if like is None and len((part := core(survey, seed)).questions) < len(survey.questions):
        like = fit_population(part, seed)
        like = like if like.weights.shape == basis.shape else None
    crowd, pull, shares = _fit_crowd(survey, basis, contrasts, like)
    cells_each = (survey.answers >= 0) @ survey.cells.sizes
    size = int(np.clip(_WORK / np.mean(cells_each**2), 50, 3000))
    seen = [residuals(row, contrasts, shares) for row in survey.sample(size, generator("fit", seed)).answers]
    mixture = Mixture(like.weights, like.unexplained) if like else fit_mixture(basis, seen[: max(50, size // 4)])
    covariance = prior_covariance(basis, mixture, OWN_SHARE)
    if len(survey.cells) <= _MOST_CELLS_TO_REFINE and len(seen) >= _FEWEST_FOR_A_CROWD:
        noise = (1 - OWN_SHARE) * mixture.unexplained
        covariance = refine_covariance(covariance, noise, seen, _KERNEL_STRENGTH, _ROUNDS)
    traits, strengths, _ = randomized_svd(covariance, min(_TRAITS, len(covariance)), random_state=0)
    scopes = scopes_of(survey.questions, traits, strengths)
    people = float((cells_each > 0).sum())
    rates = (survey.answers >= 0).sum(axis=0) / people
    return Population(
        survey.questions, tuple(scopes), people, rates, shares, pull, *crowd, *mixture, covariance, traits, DEFAULT_LINK
    )


def core(survey: Survey, seed: int) -> Survey:
    """The survey or, if it is very wide, enough of its scenarios to learn a few weights from."""
    if len(survey.cells) <= _MOST_CELLS_TO_REFINE:
        return survey
    unit = whole_units(survey)
    order = generator("core", seed).permutation(unit.max() + 1)
    sizes = np.bincount(unit, survey.cells.sizes)[order]
    return survey.asking(np.isin(unit, order[sizes.cumsum() - sizes < _CORE_CELLS]))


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


def too_large(survey: Survey) -> str | None:
    """Why the embedded engine cannot take a survey, if it cannot."""
    most = int(((survey.answers >= 0) @ survey.cells.sizes).max(initial=0))
    if len(survey.cells) <= MAX_CELLS and most <= MAX_ANSWERED_CELLS:
        return None
    return (
        f"The embedded engine takes questions with up to {MAX_CELLS:,} options in all, and {MAX_ANSWERED_CELLS:,} "
        f"for one respondent; this survey has {len(survey.cells):,} and {most:,}. Split it by topic."
    )


def _fit_crowd(
    survey: Survey, basis: Basis, contrasts: Contrasts, like: Population | None
) -> tuple[Mixture, Floats, Floats]:
    """Smooth the observed shares with the same kernels. A handful of people are no crowd, so theirs are even."""
    cells, runs = contrasts.cells, contrasts.runs
    if survey.responded.sum() < _FEWEST_FOR_A_CROWD:
        return Mixture(np.zeros(basis.shape), 0.0), np.zeros(len(runs)), contrasts.even
    bases = cells.sum(survey.counts)
    values = contrasts.from_cells @ (survey.counts / bases[cells.owner])
    noise = (_TYPICAL_DISAGREEMENT / cells.sizes / bases)[runs.owner]
    seen = Seen(np.arange(len(runs)), values, noise)
    part = Seen(
        seen.places[:_MOST_FOR_CROWD_WEIGHTS], values[:_MOST_FOR_CROWD_WEIGHTS], noise[:_MOST_FOR_CROWD_WEIGHTS]
    )
    crowd = Mixture(like.crowd_weights, like.crowd_unexplained) if like else fit_mixture(basis, [part])
    covariance = prior_covariance(basis, crowd, 1.0)
    pull = pull_of(covariance, 1e-4, seen)
    return crowd, pull, plausible_shares(contrasts, covariance @ pull)


def scopes_of(questions: Sequence[Question], traits: Floats, strengths: Floats) -> list[Scope]:
    """A question's profile is how each of its options loads on the traits, less what all such options share."""
    contrasts, labels = Contrasts([len(question.options) for question in questions]), number_labels(questions)[1]
    loadings = contrasts.to_cells @ traits * np.sqrt(strengths)
    member = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    distinct = loadings - (member @ loadings / member.sum(axis=1)[:, None])[labels]
    profiles = np.zeros((len(questions), contrasts.cells.sizes.max(), loadings.shape[1]))
    for profile, question, own in zip(profiles, questions, contrasts.cells.split(distinct), strict=True):
        profile[: len(own)] = own[np.argsort(question.labels)]
    return find_scopes(questions, profiles.reshape(len(profiles), -1))
