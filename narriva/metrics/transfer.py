"""Scores the shares that one group of people's personas predict against the shares that another group gave."""

from collections.abc import Mapping, Sequence

import numpy as np

from narriva.arrays import Floats
from narriva.metrics.bootstrap import RESAMPLES, counts
from narriva.metrics.comparison import Resampled
from narriva.metrics.population import total_variation
from narriva.seeds import generator
from narriva.surveys.survey import Survey

Simulated = tuple[Survey, Sequence[str], Floats]
"""A survey, some of its respondents, and a row of probabilities over the target's cells for each."""


def transfer_scores(
    target: Survey, simulated: Mapping[str, Simulated], fixed: Mapping[str, Floats], seed: int
) -> dict[str, Resampled]:
    """Weighted 1 - TVD. The target's people, the source's people and the questions are all redrawn."""
    cells = target.cells

    def drawn(survey: Survey) -> Floats:
        """The first row is the sample as it is. The same people get the same draws."""
        size, rng = len(survey.respondents), generator("people", seed, survey.respondents[:10])
        return np.vstack([np.ones(size), counts(size, rng, RESAMPLES)]) * survey.weighting

    totals = drawn(target) @ target.indicators
    size = len(target.questions)
    asked = np.vstack([np.ones(size), counts(size, generator("questions", seed), RESAMPLES)]) * (cells.sum(totals) > 0)
    shares = {
        name: (drawn(survey)[:, [survey.rows[own] for own in people]] + 1e-12) @ chances
        for name, (survey, people, chances) in simulated.items()
    }
    found = {}
    for name, predicted in {**shares, **fixed}.items():
        distances = total_variation(cells, cells.normalise(totals + 1e-12), cells.normalise(predicted))
        scores = 1 - (distances * asked).sum(axis=1) / np.maximum(asked.sum(axis=1), 1)
        found[name] = Resampled(float(scores[0]), scores[1:])
    return found
