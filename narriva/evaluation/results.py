"""What an evaluation returns. docs/method.md defines each score."""

from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from narriva.panels.summary import Summary
from narriva.result import Result


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Scores(Result):
    """One arm's scores. A score is None where it does not apply, as `rps` to questions without a scale."""

    headline: ClassVar[tuple[str, ...]] = ("accuracy", "tv_complement", "log_loss")

    accuracy: float
    log_loss: float
    rps: float | None
    calibration_error: float
    tv_complement: float
    tvd: float
    mee: float | None
    wasserstein: float | None
    tv_complement_top: float
    tvd_top: float
    mee_top: float | None
    wasserstein_top: float | None
    tv_complement_weighted: float
    tvd_weighted: float
    tv_complement_top_weighted: float
    tvd_top_weighted: float
    intervals: dict[str, list[float]]
    """The ends of each score's 95% interval."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Scores):
    """The personas' scores on some answers, and the other arms' on the same answers."""

    answers: int
    median_answers_per_question: float
    tv_ceiling: float
    """What exactly right probabilities would score on so few answers."""
    baselines: dict[str, Scores]
    leads: dict[str, list[float]]
    """By baseline, the personas' accuracy less its own, and the ends of that paired difference's 95% interval."""
    iterations: dict[str, Scores]

    def table(self) -> pd.DataFrame:
        """A row for the personas and one for each other arm."""
        arms = {"persona": self, **self.baselines, **self.iterations}
        return pd.DataFrame({arm: {name: scores[name] for name in self.intervals} for arm, scores in arms.items()}).T


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Evaluation(Comparison, Summary):
    """A panel's scores on all its held-out answers, with its summary."""

    headline = ("panel", "engine", "answers", *Scores.headline)

    known: Comparison | None
    new: Comparison | None
    without_flagged: Comparison | None
    questions: list[dict[str, Any]]
    sliders: list[dict[str, Any]]
    """For each scale of sliders, the real mean, and each arm's predicted mean and correlation."""
    raw_tokens: float
    persona_tokens: float
    token_reduction: float
    holdout: str
    predict_lm: str | None
    question_lm: str | None
    synthetic: bool
