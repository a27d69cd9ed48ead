"""Scores the shares that one group of people's personas predict against the shares that another group gave."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from narriva.arrays import Floats
from narriva.metrics.bootstrap import RESAMPLES, counts
from narriva.metrics.population import total_variation
from narriva.metrics.scorecard import Resampled
from narriva.seeds import generator
from narriva.surveys.survey import Survey


class SimulatedGroup(NamedTuple):
    survey: Survey
    respondents: Sequence[str]
    probabilities: Floats
    """Of shape (len(respondents), n_cells), over the cells of the target's questions."""


def transfer_score(target: Survey, predicted: SimulatedGroup | Floats, seed: int, *, weighted: bool) -> Resampled:
    """1 - TVD, for a group's predictions or for fixed shares. Both groups of people and the questions are resampled."""
    cells = target.cells

    def respondent_weights(survey: Survey) -> Floats:
        """The same people get the same draws, so that scores can be paired."""
        draws = _sample_and_resamples(len(survey.respondents), generator("people", seed, survey.respondents[:10]))
        return draws * survey.weighting if weighted else draws

    totals = respondent_weights(target) @ target.indicators
    question_weights = _sample_and_resamples(len(target.questions), generator("questions", seed))
    question_weights *= cells.sum(totals) > 0
    if isinstance(predicted, SimulatedGroup):
        rows = [predicted.survey.rows[name] for name in predicted.respondents]
        predicted = (respondent_weights(predicted.survey)[:, rows] + 1e-12) @ predicted.probabilities
    distances = total_variation(cells, cells.normalise(totals + 1e-12), cells.normalise(predicted))
    scores = 1 - (distances * question_weights).sum(axis=1) / np.maximum(question_weights.sum(axis=1), 1)
    return Resampled(float(scores[0]), scores[1:])


def _sample_and_resamples(size: int, rng: np.random.Generator) -> Floats:
    """How often each of `size` things is drawn, with shape (1 + RESAMPLES, size). Row 0 is the sample itself."""
    return np.vstack([np.ones(size), counts(size, rng, RESAMPLES)])
