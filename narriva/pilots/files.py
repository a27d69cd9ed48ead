"""What a pilot writes: a table, a plot and, on request, made-up responses."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import fill, shorten
from typing import Any

import numpy as np
import pandas as pd

from narriva import plots
from narriva.arrays import Floats
from narriva.pilots.shares import Simulated

_MOST_PLOTTED = 12
_MOST_SERIES = 8
Found = Sequence[Mapping[str, Any]]


def share_table(questions: Found) -> pd.DataFrame:
    """A row for each option of each question, for everybody and then for each subgroup."""
    rows = [
        {
            "question": own["text"],
            "context": "; ".join(own["context"].values()),
            "attribute": part.get("attribute"),
            "group": part.get("group"),
            "option": option,
        }
        | {
            name: part[key] and part[key][place]
            for name, key in (("share", "shares"), ("low", "low"), ("high", "high"))
        }
        | {name: part[name] for name in ("base", "effective_base", "worth") if name in part}
        | {"reason": own.get("reason")}
        for own in questions
        for part in (own, *own.get("subgroups", ()))
        for place, option in enumerate(own["options"])
    ]
    return pd.DataFrame(rows).round(4)


def plot(questions: Found, path: Path, title: str) -> None:
    """The first questions. Wordings that are compared share a panel; otherwise subgroups do."""
    panels: dict[object, list[Mapping[str, Any]]] = {}
    for place, own in enumerate(questions):
        if own["shares"]:
            panels.setdefault((own.get("compare") or place, *own["options"]), []).append(own)
    drawn = [(group, _series(group)[:_MOST_SERIES]) for group in panels.values()][:_MOST_PLOTTED]
    heights = [1.0 + len(group[0]["options"]) * (0.1 + 0.13 * len(series)) for group, series in drawn] or [1]
    with plots.stacked(path, heights, title) as stack:
        for axes, (group, series) in zip(stack, drawn, strict=False):
            places, step = np.arange(len(group[0]["options"])), 0.8 / len(series)
            for number, (label, own) in enumerate(series):
                errors = np.abs(np.array([own["low"], own["high"]]) - own["shares"])
                named = f"{shorten(label, 40, placeholder='…')} (n = {own['base']:,})"
                axes.barh(
                    places - 0.4 + step * (number + 0.5),
                    own["shares"],
                    step,
                    xerr=errors,
                    label=named,
                    error_kw={"lw": 0.8},
                )
            axes.set_yticks(places, [fill(shorten(option, 60, placeholder="…"), 30) for option in group[0]["options"]])
            named = group[0]["text"] if len({own["text"] for own in group}) == 1 else group[0]["compare"]
            axes.set(
                title=fill(shorten(named, 170, placeholder="…"), 90),
                xlim=(0, 1),
                ylim=(len(places) - 0.5, -0.5),
            )
            axes.xaxis.set_major_formatter("{x:.0%}")
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)


def variant_names(group: Found) -> list[str]:
    """What tells the wordings of a group apart: each one's words from where they begin to differ."""
    varying = [name for name in group[0]["context"] if len({own["context"].get(name) for own in group}) > 1]
    shortest = min(varying, key=lambda name: len(group[0]["context"][name]), default=None)
    texts = [(own["context"].get(shortest, "") if shortest else own["text"]).split() for own in group]
    shared = next((place for place, words in enumerate(zip(*texts, strict=False)) if len(set(words)) > 1), 0)
    return [" ".join(words[shared:]) for words in texts]


def synthetic_responses(simulated: Sequence[Simulated], weights: Floats, rng: np.random.Generator) -> pd.DataFrame:
    """A long table of answers drawn from the probabilities. Names, order and a column all say that nobody gave them."""
    order = rng.permutation(len(weights))
    people = {"respondent": [f"synthetic-{number}" for number in range(1, len(order) + 1)], "weight": weights[order]}
    parts = [
        pd.DataFrame(
            {
                **dict(own.question.context),
                **people,
                "question": own.question.text,
                "options": "|".join(own.question.options),
            }
        ).assign(
            answer=np.array(own.question.options)[
                (own.chances[order] / rng.exponential(size=own.chances.shape)).argmax(axis=1)
            ]
        )
        for own in simulated
        if own.chances is not None
    ]
    columns = ["respondent", "question", "options", "answer"]
    table = pd.concat([pd.DataFrame(columns=columns), *parts], ignore_index=True)
    return table.assign(synthetic="simulated by Narriva; no person gave this answer")


def _series(group: Found) -> list[tuple[str, Mapping[str, Any]]]:
    if len(group) > 1:
        return list(zip(variant_names(group), group, strict=True))
    return [("Everybody", group[0]), *((own["group"], own) for own in group[0].get("subgroups", ()))]
