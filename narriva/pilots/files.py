"""What a pilot writes: a table, a plot and, on request, made-up responses."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from textwrap import shorten
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from narriva import plots
from narriva.arrays import Floats, Ints
from narriva.pilots.shares import SimulatedQuestion
from narriva.surveys.question import join_options

_MOST_CHARTS = 12
Result = Mapping[str, Any]
"""The shares and intervals of a question or of one of its subgroups, as `shares.describe` returns them."""


class _Series(NamedTuple):
    """A bar for each option, in one colour."""

    label: str
    question: Result
    result: Result
    colour: str


def share_table(questions: Sequence[Result]) -> pd.DataFrame:
    """Return a table with a row for each option of each question, for everybody and then for each subgroup."""
    rows = []
    for question in questions:
        for group in (question, *question.get("subgroups", ())):
            rows += [_share_row(question, group, index) for index in range(len(question["options"]))]
    return pd.DataFrame(rows).round(4)


def _share_row(question: Result, group: Result, option_index: int) -> dict[str, Any]:
    row = {
        "question": question["text"],
        "context": "; ".join(question["context"].values()),
        "attribute": group.get("attribute"),
        "group": group.get("group"),
        "option": question["options"][option_index],
    }
    for column, key in (("share", "shares"), ("low", "low"), ("high", "high")):
        row[column] = group[key][option_index] if group[key] else None
    for column in ("base", "effective_base", "worth"):
        if column in group:
            row[column] = group[column]
    if "asked" in question:
        row["asked"] = question["asked"]
        row["basis"] = "\n".join(question["basis"])
    row["reason"] = question.get("reason")
    return row


def plot(questions: Sequence[Result], path: Path, title: str) -> None:
    """Save bar charts of the first questions. A chart shows either compared wordings or one question's subgroups."""
    wordings_by_chart: dict[object, list[Result]] = {}
    for index, question in enumerate(questions):
        if question["shares"]:
            key = (question.get("compare") or index, *question["options"])
            wordings_by_chart.setdefault(key, []).append(question)
    charts = list(wordings_by_chart.values())[:_MOST_CHARTS]
    colours = _group_colours([wordings[0] for wordings in charts if len(wordings) == 1])
    series_by_chart = [_series(wordings, colours) for wordings in charts]
    heights = [_chart_height(series) for series in series_by_chart]
    with plots.stacked(path, heights or [1], title) as all_axes:
        for axes, wordings, series in zip(all_axes, charts, series_by_chart, strict=False):
            _draw_chart(axes, _chart_title(wordings), series)


def _group_colours(questions: Sequence[Result]) -> dict[tuple[str, str], str]:
    """Return a colour for each of the first subgroups, by attribute and group. The first colour is everybody's."""
    subgroups = (subgroup for question in questions for subgroup in question.get("subgroups", ()))
    keys = dict.fromkeys((subgroup["attribute"], subgroup["group"]) for subgroup in subgroups)
    return dict(zip(keys, plots.COLOURS[1:], strict=False))


def _series(wordings: Sequence[Result], group_colours: Mapping[tuple[str, str], str]) -> list[_Series]:
    if len(wordings) > 1:
        named = zip(variant_names(wordings), wordings, plots.COLOURS, strict=False)
        return [_Series(name, wording, wording, colour) for name, wording, colour in named]
    [question] = wordings
    series = [_Series("Everybody", question, question, plots.MAIN)]
    for subgroup in question.get("subgroups", ()):
        if colour := group_colours.get((subgroup["attribute"], subgroup["group"])):
            series.append(_Series(subgroup["group"], question, subgroup, colour))
    return series


def _chart_title(wordings: Sequence[Result]) -> str:
    """The question or, for compared wordings that differ, the first of them and their group's name."""
    first = wordings[0]
    if all(wording["text"] == first["text"] for wording in wordings):
        return str(first["text"])
    return f"Compared wordings ({first['compare']}). The first: {first['text']}"


def _chart_height(series: Sequence[_Series]) -> float:
    inches_per_option = 0.1 + 0.13 * len(series)
    return 1.0 + len(series[0].question["options"]) * inches_per_option


def _draw_chart(axes: Any, title: str, series: Sequence[_Series]) -> None:
    options = series[0].question["options"]
    positions = np.arange(len(options))
    thickness = 0.8 / len(series)
    for index, (label, question, result, colour) in enumerate(series):
        axes.barh(
            positions - 0.4 + thickness * (index + 0.5),
            result["shares"],
            thickness,
            color=colour,
            xerr=np.abs(np.array([result["low"], result["high"]]) - result["shares"]),
            label=f"{shorten(label, 40, placeholder='…')} ({_base(result, question)})",
            error_kw={"lw": 0.8},
        )
    axes.set_yticks(positions, [plots.wrap_label(option, limit=60, width=30) for option in options])
    axes.set(title=plots.wrap_label(title, limit=170, width=90), xlim=(0, 1), ylim=(len(options) - 0.5, -0.5))
    axes.xaxis.set_major_formatter("{x:.0%}")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)


def _base(result: Result, question: Result) -> str:
    """Say what stands behind a series of bars. A corrected pilot has no `asked`, and rests on real answers."""
    return f"{result['base']:,} {'real answers' if question.get('asked', True) else 'personas, estimated'}"


def variant_names(wordings: Sequence[Result]) -> list[str]:
    """Return a short name for each of the compared wordings: its words from where they begin to differ.

    The words come from the shortest context value that varies or, if none does, from the question's text.
    """
    contexts = [wording["context"] for wording in wordings]
    varying = [name for name in contexts[0] if len({context.get(name) for context in contexts}) > 1]
    shortest = min(varying, key=lambda name: len(contexts[0][name]), default=None)
    if shortest:
        word_lists = [context.get(shortest, "").split() for context in contexts]
    else:
        word_lists = [wording["text"].split() for wording in wordings]
    first_difference = 0
    for position, words in enumerate(zip(*word_lists, strict=False)):
        if len(set(words)) > 1:
            first_difference = position
            break
    return [" ".join(words[first_difference:]) for words in word_lists]


def synthetic_responses(
    simulated: Sequence[SimulatedQuestion], weights: Floats, rng: np.random.Generator
) -> pd.DataFrame:
    """Return a long table of answers drawn from the probabilities.

    So that nobody takes them for real answers, the respondents are renamed and shuffled, and a column says so.
    """
    order = rng.permutation(len(weights))
    names = [f"synthetic-{number}" for number in range(1, len(order) + 1)]
    tables = [pd.DataFrame(columns=["respondent", "question", "options", "answer"])]
    for prediction in simulated:
        if prediction.probabilities is None:
            continue
        question = prediction.question
        choices = _draw_choices(prediction.probabilities[order], rng)
        columns = {
            **dict(question.context),
            "respondent": names,
            "weight": weights[order],
            "question": question.text,
            "options": join_options(question.options),
            "answer": np.array(question.options)[choices],
        }
        tables.append(pd.DataFrame(columns))
    table = pd.concat(tables, ignore_index=True)
    return table.assign(synthetic="simulated by Narriva; no person gave this answer")


def _draw_choices(probabilities: Floats, rng: np.random.Generator) -> Ints:
    """Draw an option's index from each row of `probabilities`, of shape (n_personas, n_options)."""
    # The Gumbel-max trick, without the logarithms, draws for all rows at once.
    return np.asarray((probabilities / rng.exponential(size=probabilities.shape)).argmax(axis=1))
