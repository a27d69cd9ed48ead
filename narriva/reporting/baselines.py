"""Sets the personas against each baseline, with the paired difference in accuracy."""

from dataclasses import dataclass

from narriva.arm_names import EMBEDDED_ALONE, MODEL_ALONE, PARTS_OF_THE_MIX, arm_names
from narriva.evaluation.results import Comparison, Scores
from narriva.metrics.population import SMALLEST_GROUP

_MEANINGS = {
    "raw_examples": "predicts from all the answers that the persona was written from",
    MODEL_ALONE: "is the language model's part of the personas' prediction",
    EMBEDDED_ALONE: "is the embedded engine's part of the personas' prediction",
    "own_most_common": "picks the option that the person chose most often",
    "crowd": "picks the option that other people chose most often",
    "no_persona": "asks the model with nothing about the person",
}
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


def paired(comparison: Comparison, engine: str, people: int) -> list[Baseline]:
    """Return each baseline that is worth showing. `people` is how many were scored."""
    baselines = []
    for arm, label in arm_names(engine).items():
        if arm in comparison.baselines:
            lead, low, high = comparison.leads[arm]
            baselines.append(Baseline(arm, label, _MEANINGS[arm], comparison.baselines[arm], lead, low, high, people))
    return baselines


def strongest(baselines: list[Baseline]) -> list[Baseline]:
    """Return the most accurate baseline and, if that is the raw examples, the most accurate of the others too."""
    fair = [baseline for baseline in baselines if baseline.arm not in PARTS_OF_THE_MIX]
    ranked = sorted(fair, key=lambda baseline: -baseline.scores.accuracy)
    return ranked[:2] if ranked[0].arm == "raw_examples" else ranked[:1]
