"""Tables that set arms beside each other on the same answers, with paired intervals for their differences."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy import stats

from narriva.arrays import Floats
from narriva.metrics.cases import Cases
from narriva.metrics.individual import hits
from narriva.metrics.scorecard import Resampled

ScoresByArm = Mapping[str, Mapping[str, Resampled]]
"""By arm, then by score. Every arm was resampled with the same draws."""


def score_table(scores: ScoresByArm) -> pd.DataFrame:
    """A row for each arm, with each score and the ends of its interval."""
    rows: dict[str, dict[str, float]] = {arm: {} for arm in scores}
    for arm, row in rows.items():
        for name, score in scores[arm].items():
            row |= score.row(name)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("arm").clip(0, 1)


def differences(scores: ScoresByArm, pairs: Sequence[tuple[str, str]]) -> pd.DataFrame:
    """A row for each pair of arms and each score, apart from those on top answers."""
    rows = [
        {"arm": arm, "against": other, "score": name, **score.minus(scores[other][name]).row("difference")}
        for arm, other in pairs
        for name, score in scores[arm].items()
        if "_top" not in name
    ]
    return with_verdicts(pd.DataFrame(rows))


def with_verdicts(table: pd.DataFrame) -> pd.DataFrame:
    """The table of differences with `beyond_noise`: whether each one's interval leaves out zero."""
    if table.empty:
        return table
    return table.assign(beyond_noise=(table["difference_low"] > 1e-9) | (table["difference_high"] < -1e-9))


def mean_row(name: str, values: Floats | Sequence[float]) -> dict[str, float]:
    """The mean over respondents, with a 95% t-interval. With one respondent the interval is NaN."""
    mean, size = float(np.mean(values)), len(values)
    margin = float(stats.t.ppf(0.975, size - 1) * np.std(values, ddof=1) / np.sqrt(size)) if size > 1 else np.nan
    return {name: mean, f"{name}_low": mean - margin, f"{name}_high": mean + margin}


def accuracy_by_respondent(cases: Cases, probabilities: Floats) -> pd.Series:
    means = pd.Series(hits(cases, probabilities)).groupby(cases.rows).mean()
    return means.set_axis([cases.survey.respondents[row] for row in means.index])
