"""Turns a population model that release 0.2.0 stored into one with traits, without any answers.

That model was one Gaussian over the Helmert contrasts of all questions. The leading eigenvectors of its covariance
become traits, and what they leave becomes habits.
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import helmert
from scipy.optimize import nnls
from scipy.special import ndtri

from narriva import selective
from narriva.arrays import Floats, Ints
from narriva.embedded import link
from narriva.embedded.choice_model import log_shares
from narriva.embedded.crowd import even_shares, sampling_noise
from narriva.embedded.factor_analysis import LEAST_NOISE, contrast_basis, varimax
from narriva.embedded.features import Features, features_of
from narriva.embedded.fitting import FEWEST_FOR_A_CROWD, TRAIT_COUNTS, fit_crowd_variances
from narriva.embedded.levels import fit_levels
from narriva.embedded.population import NamedScope, Population, Trait, packed
from narriva.embedded.trait_names import name_traits
from narriva.seeds import generator
from narriva.surveys.option_order import with_order
from narriva.surveys.question import Question

_MOST_FOR_HABIT_VARIANCES = 400
_LINK_FEATURES = ("log posterior", "posterior", "log overall", "overall", "log crowd", "crowd")
_SHARE_PER_LOG = 0.3
"""The link has lost the crowd's share as a feature. Over usual shares, it is about this much of its logarithm."""


def named_scopes(arrays: Mapping[str, Any]) -> tuple[tuple[Question, ...], tuple[NamedScope, ...]]:
    """Return the stored questions, and the scopes over them that stored personas name."""
    described = json.loads(arrays["described"].tobytes())
    scopes = tuple(NamedScope(name, tuple(rows)) for name, _, rows in described["scopes"])
    return tuple(map(Question.from_dict, described["questions"])), scopes


def converted(arrays: Mapping[str, Any]) -> Population:
    stored_questions, scopes = named_scopes(arrays)
    orders = {question.scale: question.labels for question in reversed(stored_questions)}
    questions = tuple(with_order(question, orders[question.scale]) for question in stored_questions)
    n_surveyed, n_respondents = int(min(arrays.get("asked", np.inf), len(questions))), int(arrays["respondents"])
    n_options = np.array([len(question.options) for question in questions])
    shape = len(questions), int(n_options.max())
    padding = _padding(stored_questions, questions, shape[1])
    to_options = padding @ sparse.csr_array(sparse.block_diag([helmert(size).T for size in n_options]))
    crowd = (padding @ arrays["shares"]).reshape(shape)
    answer_counts = np.round(arrays["answer_rates"] * n_respondents) * (np.arange(len(questions)) < n_surveyed)

    covariance, n_contrasts = arrays["covariance"], int((n_options[:n_surveyed] - 1).sum())
    # Release 0.2.0 set its directions to zero where hidden answers showed no difference between people.
    has_traits = n_respondents >= FEWEST_FOR_A_CROWD and arrays["traits"][:n_contrasts].any()
    n_traits = min(max(TRAIT_COUNTS), n_respondents - 1, n_contrasts - 1) if has_traits else 0
    directions = _leading_directions(covariance, n_contrasts, n_traits)
    share_loadings = (to_options @ directions).reshape(*shape, n_traits)
    share_loadings = share_loadings @ varimax(share_loadings)
    names, signs = name_traits(questions[:n_surveyed], crowd[:n_surveyed], share_loadings[:n_surveyed])
    basis = contrast_basis(questions, crowd)
    loadings = (basis.transpose(0, 2, 1) @ (share_loadings * signs)).astype(np.float32)

    features = features_of(questions, n_surveyed)
    departure, noise = crowd - even_shares(n_options, shape[1]), sampling_noise(n_options, answer_counts)
    population = Population(
        questions=questions,
        n_surveyed=n_surveyed,
        n_respondents=n_respondents,
        answer_counts=answer_counts,
        crowd=crowd,
        crowd_variances=packed(fit_crowd_variances(features, n_options, departure[:n_surveyed], noise, 0)),
        traits=tuple(map(Trait, names)),
        loadings=loadings,
        noise=np.clip(1 - (loadings**2).sum(axis=2), LEAST_NOISE, 1),
        level_cuts=np.zeros(0),
        level_values=np.zeros(0),
        intercepts=log_shares(crowd),
        slopes=basis @ loadings,
        habit_variances=_habit_variances(
            features, n_options, to_options, covariance, directions, float(arrays["unexplained"])
        ),
        link=_link(arrays["link"]),
        trials=selective.trial_table(arrays.get("trials", ())),
        named_scopes=scopes,
    )
    cuts, values = fit_levels(_likely_traits(population))
    return replace(population, level_cuts=cuts, level_values=values)


def _padding(stored: tuple[Question, ...], questions: tuple[Question, ...], width: int) -> sparse.csr_array:
    """Moves each stored option to its place in a padded array. Shape (n_questions * width, n_stored_options)."""
    places = [
        row * width + question.labels.index(label)
        for row, (before, question) in enumerate(zip(stored, questions, strict=True))
        for label in before.labels
    ]
    entries = np.ones(len(places)), (places, np.arange(len(places)))
    return sparse.csr_array(entries, shape=(len(questions) * width, len(places)))


def _leading_directions(covariance: Floats, n_surveyed: int, n_traits: int) -> Floats:
    """Loadings of shape (n_contrasts, n_traits), by probabilistic PCA of the first `n_surveyed` contrasts."""
    if not n_traits:
        return np.zeros((len(covariance), 0))
    from sklearn.utils.extmath import randomized_svd

    surveyed = covariance[:n_surveyed, :n_surveyed]
    vectors, values, _ = randomized_svd(surveyed, n_traits, random_state=0)
    mean_of_the_rest = (np.trace(surveyed) - values.sum()) / (n_surveyed - n_traits)
    # Through the covariance, one person's further questions get loadings too.
    return np.asarray(covariance[:, :n_surveyed] @ vectors * np.sqrt(np.maximum(values - mean_of_the_rest, 0)) / values)


def _habit_variances(
    features: Features,
    n_options: Ints,
    to_options: sparse.csr_array,
    covariance: Floats,
    directions: Floats,
    unexplained: float,
) -> Floats:
    """Regress the covariance that traits leave between two questions on what the two share in each block."""
    rows = generator("habits", 0).permutation(len(n_options))[:_MOST_FOR_HABIT_VARIANCES]
    width = n_options.max()
    left = np.zeros((len(rows), len(rows)))
    for option in range(width):
        chosen = to_options[rows * width + option]
        left += chosen @ (chosen @ covariance).T - (chosen @ directions) @ (chosen @ directions).T
    left /= n_options[rows, None] - 1
    matrix = features.matrix[rows]
    kernels = [((matrix * (features.blocks == block)) @ matrix.T).toarray() for block in range(features.n_blocks)]
    design = np.column_stack([kernel.ravel() for kernel in (*kernels, np.eye(len(rows)))])
    is_related = design.any(axis=1)
    variances, _ = nnls(design[is_related], left.ravel()[is_related])
    # A tenth of what was unexplained is on the covariance's diagonal already.
    variances[-1] += 0.9 * unexplained
    return np.asarray(variances)


def _link(stored: Floats) -> Floats:
    """The stored coefficients, under the features that mean the same now, and drawn halfway to the default.

    They were learned on personas without trait levels, and as they are they would trust stated levels too much.
    """
    names = [f"{name}{factor}" for factor in ("", " x doubt", " x steadiness") for name in _LINK_FEATURES]
    names += ["log posterior x new", "log overall x new"]
    names += [name for name in link.FEATURES if name.startswith("posterior above")]
    coefficients = np.zeros(len(link.FEATURES))
    for name, coefficient in zip(names, stored, strict=True):
        if name.startswith("crowd"):
            coefficients[link.FEATURES.index(f"log {name}")] += _SHARE_PER_LOG * coefficient
        else:
            coefficients[link.FEATURES.index(name)] += coefficient
    return (coefficients + link.DEFAULT_LINK) / 2


def _likely_traits(population: Population) -> Floats:
    """Evenly spaced quantiles of the traits that a usual set of answers gives, shape (999, n_traits)."""
    loadings, rates = population.loadings, population.answer_counts / population.n_respondents
    information = np.einsum("q,qci,qcj->ij", rates, loadings / population.noise[:, :, None], loadings)
    variances = 1 - np.linalg.inv(information + np.eye(len(information))).diagonal()
    return np.outer(ndtri(np.arange(1, 1000) / 1000), np.sqrt(np.maximum(variances, 0)))
