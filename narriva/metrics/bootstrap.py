"""Resampling, as weights: how many times each respondent and each question is drawn."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from narriva.arrays import Flags, Floats
from narriva.metrics.cases import Cases
from narriva.seeds import generator
from narriva.surveys.splits import units

RESAMPLES = 1000
_AT_ONCE = 100


class Draws(NamedTuple):
    """A row for each resample."""

    respondents: Floats
    questions: Floats


def everyone(cases: Cases) -> Draws:
    return Draws(np.ones((1, len(cases.survey.respondents))), np.ones((1, len(cases.survey.questions))))


def resamples(cases: Cases, new: Flags, seed: int) -> Iterator[Draws]:
    """Respondents are redrawn, and so are the scenarios of new questions, which stand for others like them."""
    rng = generator("bootstrap", seed)
    rows = np.unique(cases.rows)
    columns = np.unique(cases.columns[new[cases.columns]])
    scenario = np.unique(units(cases.survey, by_scenario=True)[columns], return_inverse=True)[1]
    if len(columns) and scenario.max() == 0:
        # One scenario cannot be redrawn, but its questions can.
        scenario = np.arange(len(columns))
    for _ in range(RESAMPLES // _AT_ONCE):
        draws = Draws(np.zeros((_AT_ONCE, len(cases.survey.respondents))), np.ones((_AT_ONCE, len(new))))
        draws.respondents[:, rows] = counts(len(rows), rng)
        if len(columns):
            draws.questions[:, columns] = counts(scenario.max() + 1, rng)[:, scenario]
        yield draws


def centred(estimate: float, resampled: Floats) -> list[float]:
    """The middle 95%, centred on the estimate: resampling adds noise, and noise inflates every distance."""
    resampled = resampled[np.isfinite(resampled)]
    return [float(end) for end in np.percentile(resampled, [2.5, 97.5]) - resampled.mean() + estimate]


def counts(size: int, rng: np.random.Generator, draws: int = _AT_ONCE) -> Floats:
    return np.array([np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(draws)], dtype=float)
