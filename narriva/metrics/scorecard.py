"""Every score of one set of predictions, with its interval."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from narriva.arrays import Flags, Floats, Ints
from narriva.metrics import individual, population
from narriva.metrics.bootstrap import Draws, centred, everyone, resamples
from narriva.metrics.cases import Cases
from narriva.seeds import generator

_AT_MOST_ONE = ("accuracy", "tv", "rps")
_CEILING_DRAWS = 100
_CEILING_CELLS = 1e7
_DENSE_ENOUGH = 0.03


class Scorecard:
    def __init__(self, cases: Cases, chances: Floats) -> None:
        self.cases, self.chances, self.survey = cases, chances, cases.survey
        self._ordered = np.array([question.is_scale for question in self.survey.questions])
        self._by_answer = {
            "accuracy": individual.hits(cases, chances),
            "log_loss": individual.log_losses(cases, chances),
            "rps": individual.ranked_probability_scores(cases, chances),
        }
        top = cases.indicators(cases.cells.argmax(chances))
        self._real, self._mean, self._top = map(self._by_cell, (cases.indicators(cases.choices), chances, top))

    def scores(self, new: Flags, seed: int) -> dict[str, Any]:
        """Plain numbers, or None where a score does not apply; and their `intervals`."""
        points = {name: float(values[0]) for name, values in self.under(everyone(self.cases), new).items()}
        resampled = [self.under(draws, new) for draws in resamples(self.cases, new, seed)]
        intervals = {}
        for name in (name for name, point in points.items() if np.isfinite(point)):
            ends = centred(points[name], np.concatenate([part[name] for part in resampled]))
            intervals[name] = np.clip(ends, 0, 1 if name.startswith(_AT_MOST_ONE) else None).tolist()
        found = {name: point if name in intervals else None for name, point in points.items()}
        calibration = individual.calibration_error(self.cases, self.chances)
        return {**found, "calibration_error": calibration, "intervals": intervals}

    @cached_property
    def by_question(self) -> dict[str, Floats]:
        """For every question of the survey; those with no case have an `n` of zero."""
        cases, cells = self.cases, self.survey.cells

        def totals(values: Floats) -> Floats:
            return np.bincount(cases.survey_cells, values, len(cells)).astype(float)

        def complement(choices: Ints) -> Floats:
            return 1 - population.total_variation(cells, self._shares(totals(cases.indicators(choices))), predicted)

        predicted, rng = self._shares(totals(self.chances)), generator("ceiling")
        times = int(np.clip(_CEILING_CELLS / len(self.chances), 3, _CEILING_DRAWS))
        # The ceiling is the score if the probabilities were exactly right: answers are drawn from them.
        draws = (self.chances / rng.exponential(size=len(self.chances)) for _ in range(times))
        return {
            "n": np.bincount(cases.columns, minlength=len(cells.sizes)) * 1.0,
            "tv_complement": complement(cases.choices),
            "tv_ceiling": np.mean([complement(cases.cells.argmax(drawn)) for drawn in draws], axis=0),
        }

    def under(self, draws: Draws, new: Flags) -> dict[str, Floats]:
        scores = {name: self._macro(values, draws, new) for name, values in self._by_answer.items()}
        scores |= self._population(draws.respondents, draws.questions, "")
        if self.survey.weights is None:
            return scores | {f"{name}_weighted": scores[name] for name in scores if name.startswith("tv")}
        weighted = self._population(draws.respondents * self.survey.weights, draws.questions, "_weighted")
        return scores | {name: values for name, values in weighted.items() if name.startswith("tv")}

    def _macro(self, values: Floats, draws: Draws, new: Flags) -> Floats:
        """The mean over respondents of each one's own mean."""
        cases, valid = self.cases, np.isfinite(values)
        questions = draws.questions if new[cases.columns].any() else draws.questions[:1]
        places, shape = (cases.rows[valid], cases.columns[valid]), self.survey.answers.shape
        totals, counts = (
            (sparse.csr_array((own[valid], places), shape=shape) @ questions.T).T for own in (values, valid * 1.0)
        )
        return _mean(totals / np.maximum(counts, 1), draws.respondents * (counts > 0))

    def _population(self, respondents: Floats, questions: Floats, suffix: str) -> dict[str, Floats]:
        cells, counts = self.survey.cells, respondents @ self._real
        real, asked = self._shares(counts), questions * (cells.sum(counts) > 0)
        scores: dict[str, Floats] = {}
        for kind, sums in (("", self._mean), ("_top", self._top)):
            predicted = self._shares(respondents @ sums)
            distance = _mean(population.total_variation(cells, real, predicted), asked)
            scores |= {
                f"tv_complement{kind}{suffix}": 1 - distance,
                f"tvd{kind}{suffix}": distance,
                f"mee{kind}{suffix}": _mean(
                    population.mean_estimation_error(cells, real, predicted), asked * self._ordered
                ),
                f"wasserstein{kind}{suffix}": _mean(
                    population.wasserstein(cells, real, predicted), asked * self._ordered
                ),
            }
        return scores

    def _shares(self, sums: Floats) -> Floats:
        cells = self.survey.cells
        return sums / np.maximum(cells.sum(sums), 1e-300)[..., cells.owner]

    def _by_cell(self, values: Floats) -> Any:
        """Respondents by the survey's cells. Dense products are much faster unless nearly all of it is empty."""
        cases, shape = self.cases, (len(self.survey.respondents), len(self.survey.cells))
        matrix = sparse.csr_array((values, (cases.rows[cases.cells.owner], cases.survey_cells)), shape=shape)
        return matrix.toarray() if len(values) > _DENSE_ENOUGH * shape[0] * shape[1] else matrix


def _mean(values: Floats, weights: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray((values * weights).sum(axis=-1) / weights.sum(axis=-1))
