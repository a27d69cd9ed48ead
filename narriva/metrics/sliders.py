"""Scores predictions for sliders on the numbers that people gave, and not only on their bins."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from narriva.arrays import Floats, Ints
from narriva.metrics.cases import Cases
from narriva.seeds import generator
from narriva.surveys.survey import Survey

_RESAMPLES = 200
_LEAST_VARIANCE = 1e-9


def slider_scores(
    cases: Cases, probabilities: Mapping[str, Floats], generation: Survey, seed: int
) -> list[dict[str, Any]]:
    """Return, for each set of bins, the real mean and each arm's predicted mean and correlation.

    A predicted number is the mean of the bins' values, weighted by their probabilities. A bin's value is the mean of
    the generation answers in it. `probabilities` has an array of shape (n_cells,) for each arm.
    """
    survey, numbers = cases.survey, cases.survey.numbers
    if not len(numbers):
        return []
    width = len(survey.questions)
    # Cases run respondent by respondent, so their places in the flattened answers are sorted.
    case_places = cases.rows.astype(np.int64) * width + cases.columns
    number_places = numbers.rows.astype(np.int64) * width + numbers.columns
    is_case = np.isin(number_places, case_places)
    numbers, case_of_number = numbers.where(is_case), np.searchsorted(case_places, number_places[is_case])

    results = []
    for options in dict.fromkeys(survey.questions[column].options for column in np.unique(numbers.columns)):
        has_these_bins = np.array([question.options == options for question in survey.questions])
        bins, bin_values = _bin_values(generation, np.flatnonzero(has_these_bins))
        if not len(bins):
            continue
        on_scale = has_these_bins[numbers.columns]
        given = numbers.where(on_scale)
        cells = cases.cells.starts[case_of_number[on_scale], None] + bins
        arms = {}
        for arm, flat in probabilities.items():
            # An arm that is sure of "Don't know" says nothing on the number, and gets the bins' plain mean.
            shares = flat[cells] + np.finfo(float).tiny
            predicted = (shares / shares.sum(axis=1, keepdims=True)) @ bin_values
            arms[arm] = _mean_and_correlation(predicted, given.values, given.rows, seed)
        results.append({"bins": list(options), "answers": len(given), "mean": float(given.values.mean()), "arms": arms})
    return results


def _bin_values(generation: Survey, columns: Ints) -> tuple[Ints, Floats]:
    """Return the options in which these questions have numbers, and the mean number in each."""
    numbers = generation.numbers.where(np.isin(generation.numbers.columns, columns))
    choices = generation.answers[numbers.rows, numbers.columns]
    bins, bin_of_number = np.unique(choices, return_inverse=True)
    return bins, np.bincount(bin_of_number, numbers.values) / np.bincount(bin_of_number)


def _mean_and_correlation(predicted: Floats, real: Floats, rows: Ints, seed: int) -> dict[str, Any]:
    """Return the predicted mean and Pearson's r, with 95% intervals from resampling respondents."""
    person = np.unique(rows, return_inverse=True)[1]
    x, y = predicted - predicted.mean(), real - real.mean()
    sums = np.column_stack([np.bincount(person, term) for term in (np.ones(len(x)), x, y, x * x, y * y, x * y)])
    rng, people = generator("sliders", seed), len(sums)
    resamples = [np.bincount(rng.integers(people, size=people), minlength=people) @ sums for _ in range(_RESAMPLES)]
    # The first row is the sample itself.
    totals = np.array([sums.sum(axis=0), *resamples])
    mean_x, mean_y, mean_xx, mean_yy, mean_xy = (totals[:, 1:] / totals[:, :1]).T
    variances = np.array([mean_xx - mean_x**2, mean_yy - mean_y**2])
    variances[variances < _LEAST_VARIANCE] = np.nan
    correlations = (mean_xy - mean_x * mean_y) / np.sqrt(variances.prod(axis=0))

    scores: dict[str, Any] = {"mean": float(predicted.mean()), "correlation": None}
    intervals = {"mean": (predicted.mean() + np.quantile(mean_x, [0.025, 0.975])).tolist()}
    if not np.isnan(correlations[0]):
        scores["correlation"] = float(correlations[0])
        intervals["correlation"] = np.nanquantile(correlations, [0.025, 0.975]).tolist()
    return scores | {"intervals": intervals}
