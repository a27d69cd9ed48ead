"""Section 5.2.1: personas beside raw examples and no persona, on held-out answers of the same survey."""

from typing import Any

import pandas as pd

from narriva import plots
from narriva.experiments.charts import accuracy_and_shares
from narriva.experiments.lab import NO_PERSONA, Finding, Lab
from narriva.metrics.comparison import accuracy_by_respondent, differences, score_table

_KNOWN = "Others answered these questions, so a high 1 - TVD proves little. --holdout scenarios hides them from all."


def run(lab: Lab) -> Finding:
    generation, hidden = lab.split.generation, lab.split.evaluation
    personas = lab.compile(generation, lab.sample(generation, hidden))
    arms = {"persona": lab.predict(personas, hidden), "raw examples": lab.predict_from_raw_examples(personas, hidden)}
    predictions, scores = lab.compare(arms, hidden, generation)
    cases = predictions.cases
    accuracies = pd.DataFrame(
        {arm: accuracy_by_respondent(cases, probabilities) for arm, probabilities in predictions.probabilities.items()}
    )
    table = score_table(scores).assign(
        sd_across_respondents=accuracies.std(ddof=0),
        share_above_70=(accuracies > 0.7).mean(),
        share_above_90=(accuracies > 0.9).mean(),
    )

    def draw(axes: list[Any]) -> None:
        accuracy_and_shares(axes, table)
        plots.spread(axes[2], accuracies["persona"])

    pairs = [("persona", "raw examples"), ("persona", NO_PERSONA)]
    notes = [] if predictions.new[cases.columns].all() else [_KNOWN]
    return Finding(table, draw, 3, differences(scores, pairs), notes=notes)
