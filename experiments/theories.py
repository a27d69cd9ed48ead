"""Section 5.2.3: the four templates, whom each suits, and the best for each person."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from narriva import plots
from narriva.arrays import Runs
from narriva.evaluation.arms import Predicted
from narriva.experiments.lab import Finding, Lab
from narriva.metrics.comparison import accuracy_by_respondent, differences, mean_row, score_table
from narriva.optimizers.choosing import best_of
from narriva.programs.templates import BASIC, THEORIES
from narriva.surveys.splits import split
from narriva.surveys.survey import Survey

RERUN = f"{BASIC.name}, run again"
_NOTE = f'Ties are shared. "{RERUN}" shows what chance gives: a theory suits people only if it does better than that.'


def run(lab: Lab) -> Finding:
    seed = lab.settings.seed
    roles = split(lab.survey, lab.settings.holdout, seed, held_out=0.5, calibrating=0.5)
    respondents = lab.sample(roles.generation, roles.calibration, roles.evaluation)
    variants = {name: replace(lab.settings, template=name, iterations=1) for name in THEORIES}
    variants[RERUN] = replace(variants[BASIC.name], seed=(seed + 1) % 2**32)
    persona_sets = {arm: lab.compile(roles.generation, respondents, settings) for arm, settings in variants.items()}
    arms = {arm: lab.predict(personas, roles.evaluation) for arm, personas in persona_sets.items()}
    on_calibration = {arm: lab.predict(personas, roles.calibration) for arm, personas in persona_sets.items()}
    arms["best template"] = _best_for_each(list(THEORIES), arms, on_calibration, roles.calibration)
    arms["better of two basic runs"] = _best_for_each([BASIC.name, RERUN], arms, on_calibration, roles.calibration)

    predictions, scores = lab.compare(arms, roles.evaluation, roles.generation)
    accuracies = pd.DataFrame(
        {arm: accuracy_by_respondent(predictions.cases, predictions.probabilities[arm]) for arm in variants}
    )
    rivals = [arm for arm in variants if arm != BASIC.name]
    shares: dict[str, dict[str, float]] = {arm: {} for arm in variants}
    for arm in THEORIES:
        shares[arm] |= mean_row("suits_best", _wins(accuracies[list(THEORIES)])[arm].to_numpy())
    for arm in rivals:
        shares[arm] |= mean_row("beats_basic", _wins(accuracies[[BASIC.name, arm]])[arm].to_numpy())
    table = score_table(scores).join(pd.DataFrame.from_dict(shares, orient="index").clip(0, 1))

    def draw(axes: list[Any]) -> None:
        plots.bars(axes[0], table, "accuracy", "Accuracy")
        plots.bars(axes[1], table.loc[list(THEORIES)], "suits_best", "Share of people it suits best")
        plots.bars(axes[2], table.loc[rivals], "beats_basic", "Share for whom it beats basic")

    pairs = [(arm, BASIC.name) for arm in arms if arm != BASIC.name]
    return Finding(table, draw, 3, differences(scores, pairs), notes=[_NOTE])


def _best_for_each(
    names: Sequence[str],
    on_evaluation: Mapping[str, Predicted],
    on_calibration: Mapping[str, Predicted],
    calibration: Survey,
) -> Predicted:
    """For each person, the predictions of whichever of the named arms did best on their calibration answers."""
    chosen = {}
    for person in on_evaluation[names[0]]:
        if all(person in on_evaluation[arm] and person in on_calibration[arm] for arm in names):
            answers = calibration.history(person)
            cells = Runs([len(answer.question.options) for answer in answers])
            best = best_of({arm: cells.split(on_calibration[arm][person]) for arm in names}, answers)
            chosen[person] = on_evaluation[best][person]
    return chosen


def _wins(accuracies: pd.DataFrame) -> pd.DataFrame:
    """For each person, 1 for the arm with the highest accuracy. Equals share it."""
    is_top = accuracies.eq(accuracies.max(axis=1), axis=0)
    return is_top.div(is_top.sum(axis=1), axis=0)
