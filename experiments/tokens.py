"""Table 2: the tokens of a raw history and of a persona, and what each costs as questions keep coming."""

from typing import Any

import numpy as np
import pandas as pd

from narriva import plots
from narriva.experiments.lab import Finding, Lab
from narriva.metrics.comparison import mean_row, with_verdicts
from narriva.text import count_tokens

QUESTIONS = 1000
UPDATE_EVERY = 10


def run(lab: Lab) -> Finding:
    generation = lab.split.generation
    cast = lab.cast(generation, lab.sample(generation))
    lines = [[count_tokens(answer.line) for answer in generation.history(name)] for name in cast.written]
    raw, line = np.array([sum(own) for own in lines]), np.array([np.mean(own) for own in lines])
    persona = np.array([count_tokens(cast.step(name)[0]) for name in cast.written])
    writing = np.array([own["tokens"] for own in cast.written.values()])

    # Every question is sent with the history, which it then joins; or with the persona, which an update reads and
    # writes again, with the new answers. The embedded engine writes and updates without a model.
    asked = np.arange(1, QUESTIONS + 1)[:, None]
    update = (2 * persona + UPDATE_EVERY * line) * bool(lab.recipe.lms)
    costs = {
        "raw examples": asked * raw + asked * (asked + 1) / 2 * line,
        "persona": writing + asked * (persona + line) + asked // UPDATE_EVERY * update,
    }
    dearer = costs["persona"] >= costs["raw examples"]
    # The first question after which the persona is never again the dearer.
    even = np.where(dearer.any(axis=0), QUESTIONS + 1 - dearer[::-1].argmax(axis=0), 1)
    rows = {
        "raw examples": mean_row("tokens", raw) | mean_row("cumulative_tokens", costs["raw examples"][-1]),
        "persona": mean_row("tokens", persona)
        | mean_row("cumulative_tokens", costs["persona"][-1])
        | mean_row("break_even", even)
        | {"reduction": 1 - persona.mean() / raw.mean(), "tokens_to_write": writing.mean()},
    }
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("arm")
    curves = pd.DataFrame(
        {arm: own.mean(axis=1) for arm, own in costs.items()}, pd.Index(asked[:, 0], name="questions")
    )

    def draw(axes: list[Any]) -> None:
        plots.bars(axes[0], table, "tokens", "Tokens for one respondent")
        curves.plot(ax=axes[1], logy=True, title="Cumulative tokens", xlabel="Questions asked")
        axes[1].yaxis.set_major_formatter("{x:,.0f}")
        axes[1].yaxis.set_minor_formatter("")
        axes[1].axvline(even.mean(), color=plots.MUTED, linestyle=":")

    saved = {"arm": "persona", "against": "raw examples", "score": "tokens", **mean_row("difference", persona - raw)}
    notes = [
        f"For {never:,} respondents a persona had not broken even by question {QUESTIONS:,}."
        for never in [dearer[-1].sum()]
        if never
    ]
    return Finding(table, draw, 2, with_verdicts(pd.DataFrame([saved])), {"cumulative": curves}, notes)
