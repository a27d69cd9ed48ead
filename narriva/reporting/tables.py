"""The report's tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from narriva.arm_names import arm_names
from narriva.arrays import Floats
from narriva.metrics.cases import Cases
from narriva.metrics.comparison import accuracy_by_respondent, mean_row
from narriva.metrics.population import SMALLEST_GROUP
from narriva.surveys.survey import Survey

Scores = Mapping[str, Any]
"""An evaluation, or the part of it that is about one arm or one kind of question."""


def arms_by_kind(evaluation: Scores) -> dict[str, dict[str, Scores]]:
    """Return, for known and for new questions, the scores of the personas and of each baseline by label."""
    labels = arm_names(evaluation["engine"])
    by_kind = {}
    for kind in ("known", "new"):
        if scores := evaluation[kind]:
            baselines = scores["baselines"]
            labelled_baselines = {label: baselines[arm] for arm, label in labels.items() if arm in baselines}
            by_kind[kind] = {"Persona": scores, **labelled_baselines}
    return by_kind


def respondent_accuracies(cases: Cases, probabilities_by_arm: Mapping[str, Floats]) -> pd.DataFrame:
    """Return a row for each respondent, with their accuracy in the columns `persona` and `crowd`."""
    return pd.DataFrame({arm: accuracy_by_respondent(cases, probabilities_by_arm[arm]) for arm in ("persona", "crowd")})


def question_shares(cases: Cases, probabilities: Floats) -> list[dict[str, Any]]:
    """Return each question's real and predicted shares, starting with the question with the most held-out answers."""
    questions = cases.survey.questions
    real = _weighted_shares(cases, cases.indicators(cases.choices))
    predicted = _weighted_shares(cases, probabilities)
    answer_counts = np.bincount(cases.columns, minlength=len(questions))
    return [
        {
            "question": questions[column],
            "n": int(answer_counts[column]),
            "real": real[column],
            "predicted": predicted[column],
        }
        for column in np.argsort(-answer_counts, kind="stable")
        if answer_counts[column]
    ]


def subgroup_gaps(survey: Survey, accuracies: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    """Return, by attribute, each group's accuracy and its gap from everybody's.

    Small groups are left out, and so is an attribute with fewer than two groups left.
    """
    rows = [survey.rows[respondent] for respondent in accuracies.index]
    overall_accuracy = accuracies["persona"].mean()
    groups_by_attribute = {}
    for attribute, values in survey.attributes.items():
        groups = []
        labels = np.array(values)[rows]
        for label in survey.groups(attribute):
            members = accuracies[labels == label]
            if len(members) >= SMALLEST_GROUP:
                means = {"crowd": members["crowd"].mean(), "accuracy": members["persona"].mean()}
                gap = mean_row("gap", (members["persona"] - overall_accuracy).to_numpy())
                groups.append({"group": label, "n": len(members), **means, **gap})
        if len(groups) > 1:
            groups_by_attribute[attribute] = groups
    return groups_by_attribute


def _weighted_shares(cases: Cases, probabilities: Floats) -> list[Floats]:
    """Return, for each question of the survey, the weighted mean of its cases' probabilities for each option."""
    survey = cases.survey
    # The tiny terms avoid 0 / 0 where a question has only weights of zero, or no cases.
    weights = survey.weighting[cases.rows][cases.cells.owner] + 1e-12
    totals = np.bincount(cases.survey_cells, probabilities * weights, len(survey.cells)) + 1e-300
    return survey.cells.split(survey.cells.normalise(totals))
