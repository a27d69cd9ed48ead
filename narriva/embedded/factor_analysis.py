"""Factor analysis of closed answers, with missing values.

A question with m options has m - 1 *contrasts*, which are orthonormal under the crowd's shares. On an ordered scale
the first is the position, the second is the distance from the middle, and so on. For a person with traits z:

    z ~ N(0, I)
    contrasts of their answer = loadings @ z + noise

Loadings are drawn toward what the question's features predict, so a question with few answers still has them. How
large the loadings of each degree tend to be is learned, so the steps of a scale stay tied to their order unless the
data say otherwise.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from narriva.arrays import Flags, Floats, Ints
from narriva.embedded.smoothing import Smoother
from narriva.surveys.labels import is_off_scale
from narriva.surveys.question import Question

_ITERATIONS = 12
LEAST_NOISE = 0.35
_FEWEST_ANSWERS, _PLENTY_OF_ANSWERS = 8, 100
_DEGREES = 3
"""Contrasts of this degree and higher share one prior."""
_DENSE_FROM = 0.05


class Factors(NamedTuple):
    loadings: Floats
    """Shape (n_questions, width - 1, n_traits)."""
    noise: Floats
    """Shape (n_questions, width - 1)."""
    explained: Floats
    """The part of the loadings that the questions' features explain."""


def contrast_basis(questions: Sequence[Question], crowd: Floats) -> Floats:
    """Return each contrast's value for each option, shape (n_questions, width, width - 1)."""
    width = crowd.shape[1]
    basis = np.zeros((len(questions), width, width - 1), dtype=np.float32)
    rows_by_scale: dict[tuple[str, ...], list[int]] = {}
    for row, question in enumerate(questions):
        rows_by_scale.setdefault(question.labels, []).append(row)
    for labels, rows in rows_by_scale.items():
        size = len(labels)
        root = np.sqrt(crowd[rows, :size, None])
        orthonormal, triangle = np.linalg.qr(_polynomials(labels) * root)
        signs = np.sign(np.diagonal(triangle, axis1=1, axis2=2))[:, None, :]
        basis[rows, :size, : size - 1] = (orthonormal * signs / root)[:, :, 1:]
    return basis


def contrast_degrees(questions: Sequence[Question], width: int) -> Ints:
    """Return 0 for a first-degree contrast and so on, or -1 for padding, shape (n_questions, width - 1)."""
    by_place = np.minimum(np.arange(width - 1), _DEGREES - 1)
    degrees = np.where([[question.ordered] for question in questions], by_place, 0)
    return np.where(
        np.arange(width - 1) < np.array([[len(question.options) - 1] for question in questions]), degrees, -1
    )


def has_enough_answers(choices: Ints) -> Flags:
    """Return which questions can have parameters of their own. Where each met few people, features serve better."""
    needed = np.clip(0.4 * len(choices), _FEWEST_ANSWERS, _PLENTY_OF_ANSWERS)
    return np.asarray((choices >= 0).sum(axis=0) >= needed)


class Answers:
    """A survey's answers as the matrices that factor analysis needs."""

    def __init__(self, choices: Ints, basis: Floats, degrees: Ints) -> None:
        """`choices` has shape (n_people, n_questions), with -1 where there is no answer."""
        self.is_real = degrees >= 0
        self.degrees = degrees[self.is_real]
        self.question_of = np.nonzero(self.is_real)[0]
        """The question of each real contrast, shape (n_contrasts,)."""
        is_answered = choices >= 0
        self.answered: Any
        self.contrasts: Any
        if is_answered.mean() > _DENSE_FROM:
            self.answered = is_answered.astype(np.float32)
            values = basis[self.question_of, choices[:, self.question_of], np.nonzero(self.is_real)[1]]
            self.contrasts = values * is_answered[:, self.question_of]
        else:
            self.answered = sparse.csr_array(is_answered, dtype=np.float32)
            people, questions = np.nonzero(is_answered)
            entries, places = np.nonzero(self.is_real[questions])
            first_contrast = np.concatenate([[0], self.is_real.sum(axis=1).cumsum()])
            values = basis[questions[entries], choices[people, questions][entries], places]
            where = people[entries], first_contrast[questions[entries]] + places
            self.contrasts = sparse.csr_array((values, where), shape=(len(choices), len(self.degrees)))
        self.counts = is_answered.sum(axis=0).astype(np.float32)
        self.has_enough = has_enough_answers(choices)

    def posterior(self, factors: Factors) -> tuple[Floats, Floats]:
        """Return everybody's traits, shape (n_people, n_traits), and their covariances."""
        n_traits = factors.loadings.shape[2]
        weighted = factors.loadings / factors.noise[:, :, None]
        information = (weighted.transpose(0, 2, 1) @ factors.loadings).reshape(len(weighted), -1)
        precisions = (self.answered @ information).reshape(self.answered.shape[0], n_traits, n_traits)
        covariances = np.linalg.inv(precisions + np.eye(n_traits, dtype=np.float32))
        scores = self.contrasts @ weighted[self.is_real]
        return (covariances @ scores[:, :, None])[:, :, 0], covariances


def fit_factors(answers: Answers, smoother: Smoother, n_traits: int) -> Factors:
    """Fit by expectation-maximisation, from the leading singular vectors."""
    from sklearn.utils.extmath import randomized_svd

    is_real, question_of, counts = answers.is_real, answers.question_of, np.maximum(answers.counts, 1)
    loadings = np.zeros((*is_real.shape, n_traits), dtype=np.float32)
    factors = Factors(loadings, np.ones(is_real.shape, dtype=np.float32), np.zeros_like(loadings))
    if not n_traits:
        return factors
    _, _, directions = randomized_svd(answers.contrasts, n_traits, random_state=0)
    loadings[is_real] = directions.T * 0.2 * np.sqrt(is_real.sum() / np.arange(1, n_traits + 1) / 2)
    own_precision = np.full((_DEGREES, n_traits), 10, dtype=np.float32)
    has_own = answers.has_enough[question_of]
    for _ in range(_ITERATIONS):
        means, covariances = answers.posterior(factors)
        moments = (covariances + means[:, :, None] * means[:, None, :]).reshape(len(means), -1)
        second_moments = (answers.answered.T @ moments).reshape(-1, n_traits, n_traits)
        cross_moments = np.zeros_like(loadings)
        cross_moments[is_real] = answers.contrasts.T @ means

        # The second moments average to about the identity, so this is one Newton step for the explained part.
        step = (cross_moments - factors.explained @ second_moments) / counts[:, None, None]
        explained = smoother.explained(factors.explained + step).astype(np.float32) * is_real[:, :, None]
        gradient = (cross_moments - explained @ second_moments)[is_real][has_own]
        curvature = second_moments[question_of[has_own]]
        curvature += own_precision[answers.degrees[has_own], :, None] * np.eye(n_traits, dtype=np.float32)
        own = np.zeros((len(question_of), n_traits), dtype=np.float32)
        own[has_own] = np.linalg.solve(curvature, gradient[:, :, None])[:, :, 0]
        for degree in np.unique(answers.degrees[has_own]):
            spread = (own[has_own & (answers.degrees == degree)] ** 2).mean(axis=0)
            own_precision[degree] = 1 / (spread + 0.3 / counts[question_of[has_own]].mean())

        loadings = explained.copy()
        loadings[is_real] += own
        noise = np.clip(1 - (loadings**2).sum(axis=2), LEAST_NOISE, 1)
        factors = Factors(loadings, noise, explained)
    return factors


def rotated(factors: Factors, rotation: Floats) -> Factors:
    rotation = rotation.astype(np.float32)
    return Factors(factors.loadings @ rotation, factors.noise, factors.explained @ rotation)


def varimax(loadings: Floats, iterations: int = 60) -> Floats:
    """Return the rotation, shape (n_traits, n_traits), that lets each trait load on few contrasts; strongest first."""
    flat = loadings.reshape(-1, loadings.shape[-1]).astype(float) if loadings.size else np.zeros((1, 0))
    flat = flat[flat.any(axis=1)]
    rotation = np.eye(flat.shape[1])
    if not flat.size:
        return rotation
    for _ in range(iterations):
        turned = flat @ rotation
        left, _, right = np.linalg.svd(flat.T @ (turned**3 - turned * (turned**2).mean(axis=0)))
        rotation = left @ right
    return rotation[:, np.argsort(-((flat @ rotation) ** 2).sum(axis=0), kind="stable")]


def _polynomials(labels: Sequence[str]) -> Floats:
    """Return a constant, waves of rising degree over the scale, and an indicator of each option that is off it."""
    is_off = np.array([is_off_scale(label) for label in labels])
    if is_off.all():
        is_off[:] = False
    steps = int((~is_off).sum())
    columns = np.zeros((len(labels), steps))
    columns[~is_off] = np.cos(np.pi * np.outer(np.arange(steps)[::-1] + 0.5, np.arange(steps)) / steps)
    columns[:, 0] = 1
    return np.column_stack([columns, np.eye(len(labels))[:, is_off]])
