"""The report's tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from narriva.arrays import Flags, Floats
from narriva.evaluation.predictions import Predictions
from narriva.evaluation.scoring import CROWD, PERSONA
from narriva.metrics.cases import Cases
from narriva.metrics.comparison import accuracy_by_respondent, mean_row
from narriva.metrics.individual import hits
from narriva.metrics.population import SMALLEST_GROUP, total_variation
from narriva.metrics.suppression import groups_to_show
from narriva.surveys.survey import Survey

_OTHERS = "Everybody else"


def respondent_accuracies(cases: Cases, probabilities_by_arm: Mapping[str, Floats]) -> pd.DataFrame:
    """Return a row for each respondent, with their accuracy in the columns `persona` and `crowd`."""
    return pd.DataFrame({arm: accuracy_by_respondent(cases, probabilities_by_arm[arm]) for arm in (PERSONA, CROWD)})


def question_rows(predictions: Predictions) -> list[dict[str, Any]]:
    """Return each question's scores and its real and predicted shares, starting with the largest base."""
    cases, survey, is_new = predictions.cases, predictions.cases.survey, predictions.new
    real = _weighted_shares(cases, cases.indicators(cases.choices))
    predicted = _weighted_shares(cases, predictions.probabilities[PERSONA])
    overlaps = 1 - total_variation(survey.cells, real, predicted)
    bases = np.bincount(cases.columns, minlength=len(survey.questions))
    right = {arm: np.bincount(cases.columns, hits(cases, predictions.probabilities[arm])) for arm in (PERSONA, CROWD)}
    cells = list(survey.cells.slices())
    return [
        {
            "question": survey.questions[column],
            "new": bool(is_new[column]),
            "n": int(bases[column]),
            "accuracy": right[PERSONA][column] / bases[column],
            "crowd": right[CROWD][column] / bases[column],
            "overlap": overlaps[column],
            "real": real[cells[column]],
            "predicted": predicted[cells[column]],
        }
        for column in np.argsort(-bases, kind="stable")
        if bases[column]
    ]


def subgroup_gaps(survey: Survey, accuracies: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    """Return, by attribute, each group's accuracy and its gap from everybody's.

    Small groups are pooled, with the next smallest if the total would give them away. An attribute with fewer than two
    rows is left out.
    """
    rows = [survey.rows[respondent] for respondent in accuracies.index]
    groups_by_attribute = {}
    for attribute, values in survey.attributes.items():
        labels = np.array(values)[rows]
        bases = {label: int((labels == label).sum()) for label in survey.groups(attribute)}
        shown = groups_to_show(bases, len(rows), SMALLEST_GROUP)
        groups = [(label, labels == label) for label in shown]
        if (is_other := ~np.isin(labels, shown)).any():
            groups.append((_OTHERS, is_other))
        if len(groups) > 1:
            groups_by_attribute[attribute] = [_group_row(label, accuracies, members) for label, members in groups]
    return groups_by_attribute


def _group_row(label: str, accuracies: pd.DataFrame, is_member: Flags) -> dict[str, Any]:
    members = accuracies[is_member]
    gap = mean_row("gap", (members[PERSONA] - accuracies[PERSONA].mean()).to_numpy())
    return {
        "group": label,
        "n": len(members),
        "crowd": members[CROWD].mean(),
        "accuracy": members[PERSONA].mean(),
        **gap,
    }


def _weighted_shares(cases: Cases, probabilities: Floats) -> Floats:
    """Return the weighted mean probability of each option of each question, flat, in the survey's cells."""
    survey = cases.survey
    # The tiny terms avoid 0 / 0 where a question has only weights of zero, or no cases.
    weights = survey.weighting[cases.rows][cases.cells.owner] + 1e-12
    totals = np.bincount(cases.survey_cells, probabilities * weights, len(survey.cells)) + 1e-300
    return survey.cells.normalise(totals)
