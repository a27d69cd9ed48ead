"""Makes a survey of understood columns. A column gives a question for each option ticked and each wording shown."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from narriva.arrays import Flags, Floats, Ints
from narriva.errors import NarrivaError, about
from narriva.surveys.column import (
    ATTRIBUTE,
    EXCLUDED,
    JOIN,
    MODEL_LABELLED,
    QUESTION,
    SELECT_ALL,
    WEIGHT,
    Column,
    Export,
    filled,
    who_ticked,
)
from narriva.surveys.inference.grids import YES_NO
from narriva.surveys.labels import BLANKS
from narriva.surveys.question import DEMOGRAPHIC, Question
from narriva.surveys.structure import structured
from narriva.surveys.survey import MISSING, Survey, check_slots

_SMALL_BRANCH = 4
_SHORTEST_GRID = 5
_FEWEST_IN_A_LINE = 8


def build(export: Export, *, demographics: bool = False) -> Survey:
    """Demographics become attributes, and questions too if asked for. Attention checks only flag people."""
    closed = [column for column in export.used_as(QUESTION) if len(column.options) > 1]
    facts = [column for column in closed if column.domain == DEMOGRAPHIC]
    used = [column for column in closed if not column.passes and (demographics or column.domain != DEMOGRAPHIC)]
    check_slots(len(export.rows), len(used))
    bundles, screeners = _bundles(used)
    found = [
        (replace(question, bundle=bundle, screener=column.name in screeners), choices)
        for column, bundle in zip(used, bundles, strict=True)
        for question, choices in questions_of(column)
    ]
    check_slots(len(export.rows), len(found))
    answers = np.array([choices for _, choices in found], dtype=np.int8).reshape(len(found), len(export.rows))
    attributes = {
        column.name: column.cells.relabel(lambda label: label.replace(JOIN, "; ")).strings()
        for column in (*export.used_as(ATTRIBUTE), *facts)
    }
    survey = Survey(
        export.respondents,
        structured([question for question, _ in found]),
        np.ascontiguousarray(answers.T),
        next((_weights(column, export.rows) for column in export.used_as(WEIGHT)), None),
        attributes,
        {column.name: column.reason for column in export.columns if column.use == EXCLUDED},
        _origin(export),
    )
    return replace(survey, flags=_flags(survey, closed))


def questions_of(column: Column) -> Iterator[tuple[Question, Ints]]:
    """Each question, with everybody's answer to it."""
    for fills, shown in variants(column):
        text, options = filled(column.text, fills), tuple(filled(option, fills) for option in column.options)
        context = column.context_for(fills)
        with about(f'column "{column.name}"'):
            question = Question(
                text, options, tuple(context.items()), bool(column.ordered), column.name, filled(column.stem, fills),
                domain=column.domain, sensitive=column.sensitive or "",
            )  # fmt: skip
        if column.kind != SELECT_ALL:
            yield question, np.where(shown, column.cells.places(column.options), MISSING)
            continue
        for option, label in zip(column.options, options, strict=True):
            ticked = who_ticked(column.cells, option)
            part = replace(question, text=f"{text} - {label}", options=YES_NO, stem=text)
            yield part, np.where(shown, ~ticked, MISSING)


def variants(column: Column) -> Iterator[tuple[dict[str, str], Flags]]:
    """Each way in which the piped text was filled in, and who answered it."""
    answered, names = column.cells.given, [name for name in column.pipes() if name in column.fills]
    if not names:
        yield {}, answered
        return
    codes = np.column_stack([column.fills[name].codes for name in names])
    _, firsts, group = np.unique(codes, axis=0, return_index=True, return_inverse=True)
    for own in np.unique(group[answered & (codes >= 0).all(axis=1)]):
        yield {name: column.fills[name].at(firsts[own]) for name in names}, answered & (group == own)


def _bundles(columns: list[Column]) -> tuple[list[str], set[str]]:
    """What must be hidden together. A gate to much of the survey cannot be, so it is never hidden at all."""
    places = {column.name: place for place, column in enumerate(columns)}
    followers = Counter(gate for column in columns for gate in column.follows if gate in places)
    screeners = {gate for gate, count in followers.items() if count > max(_SMALL_BRANCH, len(columns) / 4)}
    for column in reversed(columns):
        screeners |= column.follows if column.name in screeners else set()
    firsts: dict[str, int] = {}
    ties = [(place, firsts.setdefault(c.together, place) if c.together else place) for place, c in enumerate(columns)]
    ties += [(places[c.name], places[gate]) for c in columns for gate in c.follows - screeners if gate in places]
    if not columns:
        return [], screeners
    graph = sparse.coo_array((np.ones(len(ties)), tuple(np.array(ties).T)), shape=(len(columns),) * 2)
    group = connected_components(graph, directed=False)[1]
    sizes, leaders = np.bincount(group), np.unique(group, return_index=True)[1]
    several = [sizes[own] > 1 or column.kind == SELECT_ALL for column, own in zip(columns, group, strict=True)]
    return [columns[leaders[own]].name * bool(tied) for own, tied in zip(group, several, strict=True)], screeners


def _weights(column: Column, rows: Ints) -> Floats:
    """Weights have no thousands separators, so a comma is a decimal mark. Who has none counts for nothing."""
    labels = (
        pd.Series([*column.cells.labels, "0"], dtype=object).replace(dict.fromkeys(BLANKS, "0")).str.replace(",", ".")
    )
    weights = pd.to_numeric(labels, errors="coerce").to_numpy(dtype=float)[column.cells.codes]
    if (bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))).size:
        raise NarrivaError(
            f'row {rows[bad[0]]} has the weight "{column.cells.at(bad[0])}" in "{column.name}"; '
            "a weight is a number, zero or more."
        )
    if not weights.any():
        raise NarrivaError(f'every weight in "{column.name}" is zero.')
    return np.asarray(weights)


def _origin(export: Export) -> dict[str, object]:
    return {
        "format": export.format,
        "weight": next((column.name for column in export.used_as(WEIGHT)), None),
        "dropped_rows": export.dropped,
        "recodes": {column.name: column.recode for column in export.used_as(QUESTION) if column.recode},
        "attention_checks": [column.name for column in export.used_as(QUESTION) if column.passes],
        "model_labelled": any(column.domain_by == MODEL_LABELLED for column in export.columns),
    }


def _flags(survey: Survey, columns: list[Column]) -> dict[str, tuple[str, ...]]:
    failed = [column.cells.given & ~column.cells.among([column.passes]) for column in columns if column.passes]
    found = {"failed an attention check": np.any(failed, axis=0), "straight-lined": _straight_liners(survey)}
    names = np.array(survey.respondents, dtype=object)
    return {reason: tuple(names[rows]) for reason, rows in found.items() if rows.any()}


def _straight_liners(survey: Survey) -> Flags:
    """Who gave one answer all the way down every long grid that they saw."""
    grids: dict[object, list[int]] = {}
    for place, question in enumerate(survey.questions):
        if question.stem and len(question.options) > 2:
            grids.setdefault((question.stem, question.options), []).append(place)
    seen, varied = np.zeros(len(survey.respondents), dtype=int), np.zeros(len(survey.respondents), dtype=bool)
    for grid in (survey.answers[:, own] for own in grids.values() if len(own) > 1):
        count = (grid >= 0).sum(axis=1)
        seen += count * (count >= _SHORTEST_GRID)
        varied |= ((grid >= 0) & (grid != grid.max(axis=1, keepdims=True))).any(axis=1)
    return np.asarray((seen >= _FEWEST_IN_A_LINE) & ~varied)
