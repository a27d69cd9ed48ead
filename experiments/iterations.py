"""The appendix: generation and evaluation accuracy after each iteration."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from narriva import plots
from narriva.experiments.lab import NO_PERSONA, Finding, Lab
from narriva.metrics.comparison import differences, mean_row, score_table, with_verdicts


def run(lab: Lab) -> Finding:
    generation, hidden = lab.split.generation, lab.split.evaluation
    personas = lab.compile(generation, lab.sample(generation, hidden), replace(lab.settings, early_stop=False))
    numbers = {f"iteration {number}": number for number in range(1, lab.settings.iterations + 1)}
    arms = {arm: lab.predict(personas, hidden, number) for arm, number in numbers.items()}
    _, scores = lab.compare(arms, hidden, generation)
    fits = {
        arm: np.array([personas.fit(name, number) for name in personas.respondents]) for arm, number in numbers.items()
    }
    mean_fits = {arm: mean_row("generation_accuracy", fit) for arm, fit in fits.items()}
    table = score_table(scores).join(pd.DataFrame.from_dict(mean_fits, orient="index"))

    def draw(axes: list[Any]) -> None:
        for score, label in (("generation_accuracy", "Generation answers (fit)"), ("accuracy", "Evaluation answers")):
            plots.band(axes[0], list(numbers.values()), table.loc[list(numbers)], score, label)
        axes[0].axhline(table["accuracy"][NO_PERSONA], color=plots.MUTED, linestyle=":", label="No persona")
        axes[0].set(xlabel="Iteration", ylabel="Accuracy", xticks=list(numbers.values()))
        axes[0].legend(loc="center right")

    first, *later = numbers
    gains: list[Any] = differences(scores, [(first, NO_PERSONA), *((arm, first) for arm in later)]).to_dict("records")
    for arm in later:
        gain_in_fit = mean_row("difference", fits[arm] - fits[first])
        gains.append({"arm": arm, "against": first, "score": "generation_accuracy", **gain_in_fit})
    return Finding(table, draw, 1, with_verdicts(pd.DataFrame(gains)))
