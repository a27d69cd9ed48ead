"""The report's tables."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from narriva.arms import arm_names
from narriva.arrays import Floats
from narriva.metrics.cases import Cases
from narriva.metrics.comparison import accuracy_by_respondent, mean_row
from narriva.metrics.population import SMALLEST_GROUP
from narriva.surveys.survey import Survey


def arms(scores: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """For known and for new questions, the scores of the personas and of each baseline."""
    names = arm_names(scores["engine"])
    parts = {kind: scores[kind] for kind in ("known", "new") if scores[kind]}
    return {
        kind: {"Persona": part}
        | {label: part["baselines"][arm] for arm, label in names.items() if arm in part["baselines"]}
        for kind, part in parts.items()
    }


def respondents(cases: Cases, chances: Mapping[str, Floats]) -> pd.DataFrame:
    return pd.DataFrame({arm: accuracy_by_respondent(cases, chances[arm]) for arm in ("persona", "crowd")})


def questions(cases: Cases, chances: Floats) -> list[dict[str, Any]]:
    """Weighted shares among the held-out answers, for the questions with the most of them first."""
    survey = cases.survey
    weights = survey.weighting[cases.rows][cases.cells.owner] + 1e-12
    real, predicted = (
        survey.cells.split(
            survey.cells.normalise(np.bincount(cases.survey_cells, own * weights, len(survey.cells)) + 1e-300)
        )
        for own in (cases.indicators(cases.choices), chances)
    )
    bases = np.bincount(cases.columns, minlength=len(survey.questions))
    return [
        {"question": survey.questions[n], "n": int(bases[n]), "real": real[n], "predicted": predicted[n]}
        for n in np.argsort(-bases, kind="stable")
        if bases[n]
    ]


def subgroups(survey: Survey, each: pd.DataFrame) -> dict[str, list[dict[str, Any]]]:
    """Each group's accuracy, and its gap from everybody's. A small group is neither shown nor named."""
    rows, overall, found = [survey.rows[name] for name in each.index], each["persona"].mean(), {}
    for name, values in survey.attributes.items():
        groups = [
            {"group": label, "n": len(own), "crowd": own["crowd"].mean(), "accuracy": own["persona"].mean()}
            | mean_row("gap", (own["persona"] - overall).to_numpy())
            for label, own in each.groupby(np.array(values)[rows])
            if label and len(own) >= SMALLEST_GROUP
        ]
        if len(groups) > 1:
            found[name] = groups
    return found
