"""Sets arms beside each other on the same answers, with paired intervals for their differences."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from narriva.arrays import Flags, Floats
from narriva.metrics.bootstrap import centred, everyone, resamples
from narriva.metrics.cases import Cases
from narriva.metrics.individual import hits
from narriva.metrics.scorecard import Scorecard

_SCORES = {
    "accuracy": "accuracy",
    "tv_complement": "tv_complement_weighted",
    "tv_complement_top": "tv_complement_top_weighted",
}


class Resampled(NamedTuple):
    """A score, and the same score in each resample."""

    point: float
    draws: Floats

    def row(self, name: str) -> dict[str, float]:
        low, high = centred(self.point, self.draws)
        return {name: self.point, f"{name}_low": low, f"{name}_high": high}

    def less(self, other: "Resampled") -> "Resampled":
        return Resampled(self.point - other.point, self.draws - other.draws)


Scores = Mapping[str, Mapping[str, Resampled]]
"""By arm, then by score. Every arm was resampled with the same draws."""


def resampled(cases: Cases, arms: Mapping[str, Floats], new: Flags, seed: int) -> Scores:
    """Population scores are weighted, where the survey has weights."""
    cards = {arm: Scorecard(cases, chances) for arm, chances in arms.items()}
    parts = [{arm: card.under(draws, new) for arm, card in cards.items()} for draws in resamples(cases, new, seed)]
    points = {arm: card.under(everyone(cases), new) for arm, card in cards.items()}
    return {
        arm: {
            name: Resampled(float(points[arm][key][0]), np.concatenate([part[arm][key] for part in parts]))
            for name, key in _SCORES.items()
        }
        for arm in arms
    }


def score_table(scores: Scores) -> pd.DataFrame:
    rows = {
        arm: {k: v for name, own in found.items() for k, v in own.row(name).items()} for arm, found in scores.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("arm").clip(0, 1)


def differences(scores: Scores, pairs: Sequence[tuple[str, str]]) -> pd.DataFrame:
    rows = [
        {"arm": arm, "against": other, "score": name, **own.less(scores[other][name]).row("difference")}
        for arm, other in pairs
        for name, own in scores[arm].items()
        if not name.endswith("_top")
    ]
    return with_verdicts(pd.DataFrame(rows))


def with_verdicts(table: pd.DataFrame) -> pd.DataFrame:
    if table.empty:
        return table
    return table.assign(beyond_noise=(table["difference_low"] > 1e-9) | (table["difference_high"] < -1e-9))


def mean_row(name: str, values: Floats | Sequence[float]) -> dict[str, float]:
    """The mean over respondents, with a 95% t-interval. One respondent gives none."""
    mean, size = float(np.mean(values)), len(values)
    half = float(stats.t.ppf(0.975, size - 1) * np.std(values, ddof=1) / np.sqrt(size)) if size > 1 else np.nan
    return {name: mean, f"{name}_low": mean - half, f"{name}_high": mean + half}


def accuracy_by_respondent(cases: Cases, chances: Floats) -> pd.Series:
    means = pd.Series(hits(cases, chances)).groupby(cases.rows).mean()
    return means.set_axis([cases.survey.respondents[row] for row in means.index])
