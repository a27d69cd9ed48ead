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
    personas = lab.compile(generation, lab.sample(generation))
    names = personas.respondents
    # Each of these has a number of tokens for each respondent.
    by_answer = [[count_tokens(answer.line) for answer in generation.history(name)] for name in names]
    history = np.array([sum(tokens) for tokens in by_answer])
    one_answer = np.array([np.mean(tokens) for tokens in by_answer])
    persona = np.array([count_tokens(personas.text(name)) for name in names])
    writing = np.array([personas.tokens[name] for name in names])
    # An update reads the persona and the new answers, and writes the persona again. Without a model, that is free.
    update = 2 * persona + UPDATE_EVERY * one_answer if personas.backend.is_costly else 0

    # Every question is sent either with the history, which it then joins, or with the persona.
    asked = np.arange(1, QUESTIONS + 1)[:, None]
    with_history = asked * history + asked * (asked + 1) / 2 * one_answer
    with_persona = writing + asked * (persona + one_answer) + asked // UPDATE_EVERY * update
    is_dearer = with_persona >= with_history
    # The first question after which the persona is never again the dearer.
    break_even = np.where(is_dearer.any(axis=0), QUESTIONS + 1 - is_dearer[::-1].argmax(axis=0), 1)
    rows = {
        "raw examples": {**mean_row("tokens", history), **mean_row("cumulative_tokens", with_history[-1])},
        "persona": {
            **mean_row("tokens", persona),
            **mean_row("cumulative_tokens", with_persona[-1]),
            **mean_row("break_even", break_even),
            "reduction": 1 - persona.mean() / history.mean(),
            "tokens_to_write": writing.mean(),
        },
    }
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("arm")
    curves = pd.DataFrame(
        {"raw examples": with_history.mean(axis=1), "persona": with_persona.mean(axis=1)},
        pd.Index(asked[:, 0], name="questions"),
    )

    def draw(axes: list[Any]) -> None:
        plots.bars(axes[0], table, "tokens", "Tokens for one respondent")
        curves.plot(ax=axes[1], logy=True, title="Cumulative tokens", xlabel="Questions asked")
        axes[1].yaxis.set_major_formatter("{x:,.0f}")
        axes[1].yaxis.set_minor_formatter("")
        axes[1].axvline(break_even.mean(), color=plots.MUTED, linestyle=":")

    gap = {"arm": "persona", "against": "raw examples", "score": "tokens", **mean_row("difference", persona - history)}
    notes = []
    if never := is_dearer[-1].sum():
        notes.append(f"For {never:,} respondents a persona had not broken even by question {QUESTIONS:,}.")
    return Finding(table, draw, 2, with_verdicts(pd.DataFrame([gap])), {"cumulative": curves}, notes)
