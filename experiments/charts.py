"""The charts that several studies draw."""

from typing import Any

import pandas as pd

from narriva import plots


def accuracy_and_shares(axes: list[Any], table: pd.DataFrame) -> None:
    """Draw each arm's accuracy on the first axes and its 1 - TVD on the second, weighted if the survey has weights."""
    plots.bars(axes[0], table, "accuracy", "Individual: accuracy")
    if "tv_complement_weighted" in table:
        plots.bars(axes[1], table, "tv_complement_weighted", "Population: 1 - TVD, weighted")
    else:
        plots.bars(axes[1], table, "tv_complement", "Population: 1 - TVD")
