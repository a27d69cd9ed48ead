"""Every score of one set of predictions, in the sample and in each bootstrap resample."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from narriva.arrays import Flags, Floats, Ints, Runs
from narriva.metrics import individual, population
from narriva.metrics.bootstrap import Draws, centred, everyone, resamples
from narriva.metrics.cases import Cases
from narriva.seeds import generator

_AT_MOST_ONE = ("accuracy", "tv", "rps")
_MOST_CEILING_DRAWS = 100
_MOST_CEILING_CELLS = 1e7
_DENSE_ENOUGH = 0.03


class Distance(NamedTuple):
    """A score for each question, from its real and its predicted shares."""

    of: Callable[[Runs, Floats, Floats], Floats]
    needs_a_scale: bool = False
    has_weighted_form: bool = False


ANSWER_SCORES: dict[str, Callable[[Cases, Floats], Floats]] = {
    "accuracy": individual.hits,
    "log_loss": individual.log_losses,
    "rps": individual.ranked_probability_scores,
}
"""Each gives a value for every answer, or NaN where it does not apply. The score is the mean over respondents."""
DISTANCES = {
    "tv_complement": Distance(lambda *shares: 1 - population.total_variation(*shares), has_weighted_form=True),
    "tvd": Distance(population.total_variation, has_weighted_form=True),
    "mee": Distance(population.mean_estimation_error, needs_a_scale=True),
    "wasserstein": Distance(population.wasserstein, needs_a_scale=True),
}
"""The score is the mean over questions. It ends in `_top` for counts of top answers, and `_weighted` with weights."""


class Resampled(NamedTuple):
    """A score, and the same score in each resample."""

    point: float
    draws: Floats

    def row(self, name: str) -> dict[str, float]:
        """The score and the ends of its 95% interval, as columns of a table."""
        low, high = centred(self.point, self.draws)
        return {name: self.point, f"{name}_low": low, f"{name}_high": high}

    def minus(self, other: "Resampled") -> "Resampled":
        """The paired difference. Both must come from the same resamples."""
        return Resampled(self.point - other.point, self.draws - other.draws)


class _ByRespondent(NamedTuple):
    """A matrix of shape (n_respondents, n_cells)."""

    exact: sparse.csr_array
    dense: Floats | None
    """The same in single precision, in which many resamples are totalled much faster. None if it is nearly empty."""

    def totals(self, weights: Floats) -> Floats:
        """Return shape (n_resamples, n_cells) for weights of shape (n_resamples, n_respondents)."""
        if self.dense is None or len(weights) == 1:
            return np.asarray(weights @ self.exact)
        return (weights.astype(np.float32) @ self.dense).astype(float)


class Scorecard:
    def __init__(self, cases: Cases, probabilities: Floats) -> None:
        """`probabilities` is flat, with one for each of `cases.cells`."""
        self.cases = cases
        self.probabilities = probabilities
        self._survey = cases.survey
        self._is_scale = np.array([question.is_scale for question in cases.survey.questions])
        self._by_answer = {name: score(cases, probabilities) for name, score in ANSWER_SCORES.items()}
        self._real = self._by_respondent_and_cell(cases.indicators(cases.choices))
        self._predicted = {
            "": self._by_respondent_and_cell(probabilities),
            "_top": self._by_respondent_and_cell(cases.indicators(cases.cells.argmax(probabilities))),
        }

    def resample(self, new: Flags, seed: int) -> dict[str, Resampled]:
        """Every score. `new` marks the survey's new questions. The same cases and seed give the same resamples."""
        points = self._scores_under(everyone(self.cases), new)
        batches = [self._scores_under(draws, new) for draws in resamples(self.cases, new, seed)]
        return {
            name: Resampled(float(point), np.concatenate([batch[name] for batch in batches]))
            for name, [point] in points.items()
        }

    def resample_accuracy(self, new: Flags, seed: int) -> Resampled:
        """The accuracy that `resample` gives, without the cost of the other scores."""
        hits = self._by_answer["accuracy"]
        [point] = self._mean_over_respondents(hits, everyone(self.cases), new)
        batches = [self._mean_over_respondents(hits, draws, new) for draws in resamples(self.cases, new, seed)]
        return Resampled(float(point), np.concatenate(batches))

    def summarize(self, resampled: dict[str, Resampled]) -> dict[str, Any]:
        """Every score as a plain number, or None where it does not apply; and their 95% `intervals`."""
        scores: dict[str, float | None] = {}
        intervals = {}
        for name, score in resampled.items():
            scores[name] = score.point if np.isfinite(score.point) else None
            if np.isfinite(score.point):
                highest = 1 if name.startswith(_AT_MOST_ONE) else None
                intervals[name] = np.clip(centred(*score), 0, highest).tolist()
        calibration_error = individual.calibration_error(self.cases, self.probabilities)
        return {**scores, "calibration_error": calibration_error, "intervals": intervals}

    @cached_property
    def by_question(self) -> dict[str, Floats]:
        """`n`, `tv_complement` and `tv_ceiling`, each of shape (n_questions,). `n` is 0 for a question with no case."""
        cases, cells = self.cases, self._survey.cells

        def shares_of(values: Floats) -> Floats:
            return self._shares(np.bincount(cases.survey_cells, values, len(cells)).astype(float))

        predicted = shares_of(self.probabilities)

        def complement(choices: Ints) -> Floats:
            return 1 - population.total_variation(cells, shares_of(cases.indicators(choices)), predicted)

        # The ceiling is the score if the probabilities were exactly right, so answers are drawn from them.
        rng, size = generator("ceiling"), len(self.probabilities)
        times = int(np.clip(_MOST_CEILING_CELLS / size, 3, _MOST_CEILING_DRAWS))
        drawn = (cases.cells.argmax(self.probabilities / rng.exponential(size=size)) for _ in range(times))
        return {
            "n": np.bincount(cases.columns, minlength=len(cells.sizes)).astype(float),
            "tv_complement": complement(cases.choices),
            "tv_ceiling": np.mean([complement(choices) for choices in drawn], axis=0),
        }

    def _scores_under(self, draws: Draws, new: Flags) -> dict[str, Floats]:
        """Each score, with shape (n_resamples,)."""
        scores = {name: self._mean_over_respondents(values, draws, new) for name, values in self._by_answer.items()}
        scores |= self._distances(DISTANCES, draws.respondents, draws.questions)
        weighted_forms = {name: distance for name, distance in DISTANCES.items() if distance.has_weighted_form}
        weighted = {name + kind: scores[name + kind] for kind in self._predicted for name in weighted_forms}
        if self._survey.weights is not None:
            weighted = self._distances(weighted_forms, draws.respondents * self._survey.weights, draws.questions)
        return scores | {f"{name}_weighted": values for name, values in weighted.items()}

    def _mean_over_respondents(self, values: Floats, draws: Draws, new: Flags) -> Floats:
        """The mean over respondents of each one's own mean."""
        cases, applies = self.cases, np.isfinite(values)
        # Only new questions are resampled. Without any, one row of question weights serves every resample.
        question_weights = draws.questions if new[cases.columns].any() else draws.questions[:1]

        def sum_by_respondent(terms: Floats) -> Floats:
            places = cases.rows[applies], cases.columns[applies]
            matrix = sparse.csr_array((terms[applies], places), shape=self._survey.answers.shape)
            return np.asarray((matrix @ question_weights.T).T)

        totals, counts = sum_by_respondent(values), sum_by_respondent(applies.astype(float))
        return _weighted_mean(totals / np.maximum(counts, 1), draws.respondents * (counts > 0))

    def _distances(
        self, distances: dict[str, Distance], respondent_weights: Floats, question_weights: Floats
    ) -> dict[str, Floats]:
        cells, counts = self._survey.cells, self._real.totals(respondent_weights)
        real = self._shares(counts)
        answered = question_weights * (cells.sum(counts) > 0)
        scores = {}
        for kind, by_respondent in self._predicted.items():
            predicted = self._shares(by_respondent.totals(respondent_weights))
            for name, distance in distances.items():
                weights = answered * self._is_scale if distance.needs_a_scale else answered
                scores[name + kind] = _weighted_mean(distance.of(cells, real, predicted), weights)
        return scores

    def _shares(self, sums: Floats) -> Floats:
        cells = self._survey.cells
        return sums / np.maximum(cells.sum(sums), 1e-300)[..., cells.owner]

    def _by_respondent_and_cell(self, values: Floats) -> _ByRespondent:
        cases, shape = self.cases, (len(self._survey.respondents), len(self._survey.cells))
        matrix = sparse.csr_array((values, (cases.rows[cases.cells.owner], cases.survey_cells)), shape=shape)
        is_dense = len(values) > _DENSE_ENOUGH * shape[0] * shape[1]
        return _ByRespondent(matrix, matrix.astype(np.float32).toarray() if is_dense else None)


def _weighted_mean(values: Floats, weights: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return np.asarray((values * weights).sum(axis=-1) / weights.sum(axis=-1))
