"""Scores the personas beside the other arms: on all held-out answers, and on parts of them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from narriva.arrays import Flags
from narriva.evaluation.predictions import Predictions
from narriva.evaluation.results import Comparison, Scores
from narriva.metrics.bootstrap import centred
from narriva.metrics.scorecard import Resampled

PERSONA, CROWD, ITERATION = "persona", "crowd", "iteration_"


def compare(predictions: Predictions, seed: int) -> Comparison:
    scores: dict[str, Scores] = {}
    accuracies: dict[str, Resampled] = {}
    persona_scorecard = predictions.scorecard(PERSONA)
    for arm, probabilities in predictions.probabilities.items():
        # Two arms may predict alike, as the last iteration and the persona do. Bootstrapping is slow.
        if alike := [other for other in scores if np.array_equal(predictions.probabilities[other], probabilities)]:
            scores[arm], accuracies[arm] = scores[alike[0]], accuracies[alike[0]]
        else:
            scorecard = persona_scorecard if arm == PERSONA else predictions.scorecard(arm)
            resampled = scorecard.resample(predictions.new, seed)
            scores[arm], accuracies[arm] = Scores(**scorecard.summarize(resampled)), resampled["accuracy"]
    baselines = [arm for arm in scores if arm != PERSONA and not arm.startswith(ITERATION)]
    leads = {arm: accuracies[PERSONA].minus(accuracies[arm]) for arm in baselines}
    by_question = persona_scorecard.by_question
    is_scored = by_question["n"] > 0
    return Comparison(
        **scores[PERSONA],
        answers=len(predictions.cases.rows),
        median_answers_per_question=float(np.median(by_question["n"][is_scored])),
        tv_ceiling=float(by_question["tv_ceiling"][is_scored].mean()),
        baselines={arm: scores[arm] for arm in baselines},
        leads={arm: [lead.point, *centred(*lead)] for arm, lead in leads.items()},
        iterations={arm: scores[arm] for arm in scores if arm.startswith(ITERATION)},
    )


def compare_part(predictions: Predictions, keep: Flags, whole: Comparison, seed: int) -> Comparison | None:
    """The comparison on the answers that `keep` marks, if there are any. `whole` is the one on all."""
    if keep.all():
        return whole
    return compare(predictions.where(keep), seed) if keep.any() else None


def compare_without_flagged(predictions: Predictions, seed: int) -> Comparison | None:
    """The personas beside the crowd, without those who sped or failed an attention check. None if that is moot."""
    unflagged = _without_flagged(predictions)
    return compare(unflagged, seed) if unflagged else None


def accuracy_without_flagged(predictions: Predictions, seed: int) -> dict[str, float] | None:
    """The personas' `accuracy` in that comparison, with `accuracy_low` and `accuracy_high`, and no other score."""
    unflagged = _without_flagged(predictions)
    return unflagged.scorecard(PERSONA).resample_accuracy(unflagged.new, seed).row("accuracy") if unflagged else None


def _without_flagged(predictions: Predictions) -> Predictions | None:
    survey = predictions.cases.survey
    flagged_rows = [survey.rows[name] for names in survey.flags.values() for name in names]
    keep = ~np.isin(predictions.cases.rows, flagged_rows)
    if keep.all() or not keep.any():
        return None
    main_arms = {arm: predictions.probabilities[arm] for arm in (PERSONA, CROWD)}
    return replace(predictions, probabilities=main_arms).where(keep)


def by_question(predictions: Predictions) -> list[dict[str, Any]]:
    """The personas' scores on each question that has held-out answers."""
    table = pd.DataFrame(predictions.scorecard(PERSONA).by_question).astype({"n": int})
    table = table.assign(text=[question.text for question in predictions.cases.survey.questions], new=predictions.new)
    return [{str(name): value for name, value in row.items()} for row in table[table["n"] > 0].to_dict("records")]
