"""Sets the personas against each baseline, with the paired difference in accuracy."""

from dataclasses import dataclass

from narriva.arm_names import arm_names
from narriva.evaluation.predictions import Predictions
from narriva.evaluation.results import Comparison, Evaluation, Scores
from narriva.evaluation.scoring import PERSONA
from narriva.metrics.bootstrap import centred
from narriva.metrics.population import SMALLEST_GROUP

_MEANINGS = {
    "raw_examples": "predicts from all the answers that the persona was written from",
    "model_alone": "is the language model's part of the personas' prediction",
    "embedded_alone": "is the embedded engine's part of the personas' prediction",
    "own_most_common": "picks the option that the person chose most often",
    "crowd": "picks the option that other people chose most often",
    "no_persona": "asks the model with nothing about the person",
}
_PARTS_OF_THE_MIX = ("model_alone", "embedded_alone")
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Baseline:
    arm: str
    label: str
    meaning: str
    scores: Scores
    difference: float
    """The personas' accuracy less this baseline's. `low` and `high` are the ends of its paired 95% interval."""
    low: float
    high: float
    people: int

    @property
    def verdict(self) -> str:
        if self.people < SMALLEST_GROUP:
            return "too few people to judge"
        if self.low > _ROUNDING:
            return "ahead, beyond noise"
        if self.high < -_ROUNDING:
            return "behind, beyond noise"
        return "within noise"


def paired(comparison: Comparison, predictions: Predictions, engine: str, seed: int) -> list[Baseline]:
    """Return each baseline that is worth showing. `predictions` are those that `comparison` scored."""
    personas = predictions.scorecard(PERSONA).resample_accuracy(predictions.new, seed)
    people = len(set(predictions.cases.rows.tolist()))
    baselines = []
    for arm, label in arm_names(engine).items():
        if arm in comparison.baselines:
            difference = personas.minus(predictions.scorecard(arm).resample_accuracy(predictions.new, seed))
            low, high = centred(*difference)
            scores = comparison.baselines[arm]
            baselines.append(Baseline(arm, label, _MEANINGS[arm], scores, difference.point, low, high, people))
    return baselines


def by_kind(
    evaluation: Evaluation, predictions: Predictions, overall: list[Baseline], seed: int
) -> dict[str, list[Baseline]]:
    """Return the baselines on known and on new questions. `overall` has those on all answers."""
    is_new = predictions.new[predictions.cases.columns]
    baselines = {}
    for kind, keep in (("known", ~is_new), ("new", is_new)):
        if keep.all():
            baselines[kind] = overall
        elif keep.any():
            baselines[kind] = paired(evaluation[kind], predictions.where(keep), evaluation.engine, seed)
    return baselines


def strongest(baselines: list[Baseline]) -> list[Baseline]:
    """Return the most accurate baseline and, if that is the raw examples, the most accurate of the others too.

    A part of the personas' mix reads the personas, so it is no fair baseline.
    """
    fair = [baseline for baseline in baselines if baseline.arm not in _PARTS_OF_THE_MIX]
    ranked = sorted(fair, key=lambda baseline: -baseline.scores.accuracy)
    return ranked[:2] if ranked[0].arm == "raw_examples" else ranked[:1]
