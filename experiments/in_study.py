"""Section 5.2.1: personas beside raw examples and no persona, on held-out answers of the same survey."""

from typing import Any

import pandas as pd

from narriva import plots
from narriva.experiments.lab import NO_PERSONA, Finding, Lab
from narriva.metrics.comparison import accuracy_by_respondent, differences, score_table


def run(lab: Lab) -> Finding:
    generation, hidden = lab.split.generation, lab.split.evaluation
    cast = lab.cast(generation, lab.sample(generation, hidden))
    arms = {"persona": lab.predict(cast, hidden), "raw examples": lab.raw_examples(cast, hidden)}
    cases, chances, scores = lab.compare(arms, hidden, generation)
    each = pd.DataFrame({arm: accuracy_by_respondent(cases, own) for arm, own in chances.items()})
    table = score_table(scores).assign(
        sd_across_respondents=each.std(ddof=0), share_above_70=(each > 0.7).mean(), share_above_90=(each > 0.9).mean()
    )

    def draw(axes: list[Any]) -> None:
        plots.bars(axes[0], table, "accuracy", "Individual: accuracy")
        plots.bars(axes[1], table, "tv_complement", "Population: 1 - TVD")
        plots.spread(axes[2], each["persona"])

    pairs = [("persona", "raw examples"), ("persona", NO_PERSONA)]
    known = not generation.unanswered[cases.columns].all()
    note = "Others answered these questions, so a high 1 - TVD proves little. --holdout scenarios hides them from all."
    return Finding(table, draw, 3, differences(scores, pairs), notes=[note] * known)
