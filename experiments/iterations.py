"""The appendix: generation and evaluation accuracy after each iteration."""

from typing import Any

import numpy as np
import pandas as pd

from narriva import plots
from narriva.experiments.lab import NO_PERSONA, Finding, Lab
from narriva.metrics.comparison import differences, mean_row, score_table, with_verdicts


def run(lab: Lab) -> Finding:
    generation, hidden = lab.split.generation, lab.split.evaluation
    cast = lab.cast(generation, lab.sample(generation, hidden), lab.recipe.but(early_stop=False))
    numbers = {f"iteration {number}": number for number in range(1, lab.recipe.settings.iterations + 1)}
    scores = lab.compare({arm: lab.predict(cast, hidden, n) for arm, n in numbers.items()}, hidden, generation)[2]
    fits = {arm: np.array([cast.step(name, number)[1] for name in cast.written]) for arm, number in numbers.items()}
    fit = {arm: mean_row("generation_accuracy", own) for arm, own in fits.items()}
    table = score_table(scores).join(pd.DataFrame.from_dict(fit, orient="index"))

    def draw(axes: list[Any]) -> None:
        for score, label in (("generation_accuracy", "Generation answers (fit)"), ("accuracy", "Evaluation answers")):
            plots.band(axes[0], list(numbers.values()), table.loc[list(numbers)], score, label)
        axes[0].axhline(table["accuracy"][NO_PERSONA], color=plots.MUTED, linestyle=":", label="No persona")
        axes[0].set(xlabel="Iteration", ylabel="Accuracy", xticks=list(numbers.values()))
        axes[0].legend(loc="center right")

    first, *later = numbers
    gains = differences(scores, [(first, NO_PERSONA), *((arm, first) for arm in later)]).to_dict("records")
    named = {"against": first, "score": "generation_accuracy"}
    closer = [{"arm": arm, **named, **mean_row("difference", fits[arm] - fits[first])} for arm in later]
    return Finding(table, draw, 1, with_verdicts(pd.DataFrame([*gains, *closer])))
