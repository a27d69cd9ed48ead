"""The bootstrap. A resample is a set of weights: how many times each respondent and each question is drawn."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from narriva.arrays import Flags, Floats
from narriva.metrics.cases import Cases
from narriva.seeds import generator
from narriva.surveys.splits import units

RESAMPLES = 1000
_BATCH_SIZE = 100


class Draws(NamedTuple):
    """How often each is drawn, with shapes (n_resamples, n_respondents) and (n_resamples, n_questions)."""

    respondents: Floats
    questions: Floats


def everyone(cases: Cases) -> Draws:
    """Return the original sample as one resample, in which everything is drawn once."""
    return Draws(np.ones((1, len(cases.survey.respondents))), np.ones((1, len(cases.survey.questions))))


def resamples(cases: Cases, new: Flags, seed: int) -> Iterator[Draws]:
    """Yield `RESAMPLES` resamples, in batches. `new`, of shape (n_questions,), marks the new questions.

    Respondents are redrawn. So are the scenarios of new questions, because they stand for others like them.
    """
    rng = generator("bootstrap", seed)
    rows = np.unique(cases.rows)
    new_columns = np.unique(cases.columns[new[cases.columns]])
    _, clusters = np.unique(units(cases.survey, by_scenario=True)[new_columns], return_inverse=True)
    if len(new_columns) and clusters.max() == 0:
        # A single scenario cannot be redrawn, but its questions can.
        clusters = np.arange(len(new_columns))
    for _ in range(RESAMPLES // _BATCH_SIZE):
        respondents = np.zeros((_BATCH_SIZE, len(cases.survey.respondents)))
        respondents[:, rows] = counts(len(rows), rng)
        questions = np.ones((_BATCH_SIZE, len(new)))
        if len(new_columns):
            questions[:, new_columns] = counts(clusters.max() + 1, rng)[:, clusters]
        yield Draws(respondents, questions)


def centred(estimate: float, resampled: Floats) -> list[float]:
    """Return [low, high]: the middle 95% of the resampled values, shifted so that their mean is the estimate.

    The shift is needed because resampling adds noise, and noise inflates every distance.
    """
    resampled = resampled[np.isfinite(resampled)]
    return [float(end) for end in np.percentile(resampled, [2.5, 97.5]) - resampled.mean() + estimate]


def counts(size: int, rng: np.random.Generator, draws: int = _BATCH_SIZE) -> Floats:
    """Return how often each of `size` items is drawn with replacement, with shape (draws, size)."""
    return np.array([np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(draws)], dtype=float)
