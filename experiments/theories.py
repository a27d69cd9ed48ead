"""Section 5.2.3: the four templates, whom each suits, and the best for each person."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from narriva import plots
from narriva.experiments.lab import Finding, Lab, Predicted
from narriva.metrics.comparison import accuracy_by_respondent, differences, mean_row, score_table
from narriva.optimizers.choosing import best_of
from narriva.programs.templates import BASIC, THEORIES
from narriva.surveys.splits import split
from narriva.surveys.survey import Survey

RERUN = f"{BASIC.name}, run again"


def run(lab: Lab) -> Finding:
    parts = split(lab.survey, lab.recipe.settings.holdout, lab.seed, held_out=0.5, calibrating=0.5)
    people = lab.sample(parts.generation, parts.calibration, parts.evaluation)
    recipes = {name: lab.recipe.but(template, iterations=1) for name, template in THEORIES.items()}
    recipes[RERUN] = recipes[BASIC.name].but(seed=(lab.seed + 1) % 2**32)
    casts = {arm: lab.cast(parts.generation, people, recipe) for arm, recipe in recipes.items()}
    arms = {arm: lab.predict(cast, parts.evaluation) for arm, cast in casts.items()}
    tried = {arm: lab.predict(cast, parts.calibration) for arm, cast in casts.items()}
    arms["best template"] = _chosen(list(THEORIES), tried, arms, parts.calibration)
    arms["better of two basic runs"] = _chosen([BASIC.name, RERUN], tried, arms, parts.calibration)

    cases, chances, scores = lab.compare(arms, parts.evaluation, parts.generation)
    each = pd.DataFrame({arm: accuracy_by_respondent(cases, chances[arm]) for arm in recipes})
    suits = _wins(each[list(THEORIES)])
    shares = {arm: mean_row("suits_best", suits[arm].to_numpy()) if arm in suits else {} for arm in recipes}
    for arm in list(recipes)[1:]:
        shares[arm] |= mean_row("beats_basic", _wins(each[[BASIC.name, arm]])[arm].to_numpy())
    table = score_table(scores).join(pd.DataFrame.from_dict(shares, orient="index").clip(0, 1))

    def draw(axes: list[Any]) -> None:
        plots.bars(axes[0], table, "accuracy", "Accuracy")
        plots.bars(axes[1], table.loc[list(THEORIES)], "suits_best", "Share of people it suits best")
        plots.bars(axes[2], table.loc[list(recipes)[1:]], "beats_basic", "Share for whom it beats basic")

    note = (
        f'Ties are shared. "{RERUN}" shows what chance gives: a theory suits people only if it does better than that.'
    )
    return Finding(table, draw, 3, differences(scores, [(arm, BASIC.name) for arm in list(arms)[1:]]), notes=[note])


def _chosen(
    names: Sequence[str], tried: Mapping[str, Predicted], arms: Mapping[str, Predicted], calibration: Survey
) -> Predicted:
    def best(person: str) -> str:
        return best_of({arm: list(map(np.array, tried[arm][person])) for arm in names}, calibration.history(person))

    finished = [name for name in arms[names[0]] if all(name in own[arm] for own in (tried, arms) for arm in names)]
    return {person: arms[best(person)][person] for person in finished}


def _wins(accuracies: pd.DataFrame) -> pd.DataFrame:
    top = accuracies.eq(accuracies.max(axis=1), axis=0)
    return top.div(top.sum(axis=1), axis=0)
