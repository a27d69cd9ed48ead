"""Fits the population model to generation answers."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from narriva.arrays import Floats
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
from narriva.embedded.population import Population, plausible_shares, residuals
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
_MOST_FOR_CROWD_WEIGHTS = 1200
_TYPICAL_DISAGREEMENT = 0.7
"""The variance of real answers, as a share of what an even spread would give."""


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
