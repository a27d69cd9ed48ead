"""Everybody's shares for each question."""

import numpy as np
from scipy import sparse

from narriva.arrays import Flags, Floats, Ints
from narriva.surveys.survey import Survey

RAREST_SHARE = 0.003
_HABIT_PRIOR = 3
"""A person's general habit is shrunk as if they had given this many further, usual answers."""
_TYPICAL_DISAGREEMENT = 0.7
"""The variance of real answers, as a share of what an even spread would give."""


def offered(n_options: Ints, width: int) -> Flags:
    """Return a mask of the real options in a padded array, shape (n_questions, width)."""
    return np.arange(width) < n_options[:, None]


def even_shares(n_options: Ints, width: int) -> Floats:
    return offered(n_options, width) / n_options[:, None]


def sampling_noise(n_options: Ints, answer_counts: Floats) -> Floats:
    """Return the variance of an observed share, shape (n_questions,)."""
    return np.asarray(_TYPICAL_DISAGREEMENT / n_options / np.maximum(answer_counts, 1e-3))


def plausible_shares(n_options: Ints, departure: Floats) -> Floats:
    """Return shares from their departure from an even spread, shape (n_questions, width)."""
    width = departure.shape[1]
    shares = np.maximum(even_shares(n_options, width) + departure, RAREST_SHARE) * offered(n_options, width)
    return np.asarray(shares / shares.sum(axis=1, keepdims=True))


def effect_of_who_answered(survey: Survey, shares: Floats) -> Floats:
    """Return how much of each question's shares, shape (n_questions, width), is the general habit of who answered.

    Where each question met only some people, taking this away leaves shares that are much less noisy.
    """
    people, questions = np.nonzero(survey.answers >= 0)
    scale_of = np.unique(["\n".join(question.labels) for question in survey.questions], return_inverse=True)[1]
    chosen = np.eye(shares.shape[1], dtype=np.float32)[survey.answers[people, questions]]
    scales = scale_of[questions]
    residuals = chosen - (_sums(chosen, scales) / np.bincount(scales)[:, None])[scales]
    person_on_scale = np.unique(people * (scale_of.max() + 1) + scales, return_inverse=True)[1]
    # Each answer is left out of the habit that it is corrected by.
    others = _sums(residuals, person_on_scale)[person_on_scale] - residuals
    habits = others / (np.bincount(person_on_scale)[person_on_scale, None] + _HABIT_PRIOR)
    return np.asarray(_sums(habits, questions) / np.bincount(questions)[:, None])


def _sums(values: Floats, groups: Ints) -> Floats:
    return np.asarray(sparse.csr_array((np.ones(len(groups)), (groups, np.arange(len(groups))))) @ values)
