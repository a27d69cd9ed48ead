"""Builds a `Survey` from an `Export`. A column gives one question per wording shown, and per option of a select-all."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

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
from narriva.surveys.inference.sensitivity import sensitive_topic
from narriva.surveys.labels import BLANKS
from narriva.surveys.permissions import corrected, unsurveyed
from narriva.surveys.question import DEMOGRAPHIC, Question
from narriva.surveys.sliders import SliderNumbers
from narriva.surveys.structure import SCENARIO_NAMES, structured
from narriva.surveys.survey import MISSING, Survey, check_slots
from narriva.surveys.vignettes import WORDING

_SMALL_BRANCH = 4
_SHORTEST_GRID = 5
_FEWEST_STRAIGHT_ANSWERS = 8


def build(export: Export, *, demographics: bool = False) -> Survey:
    """Return the survey that the export's columns describe.

    Demographics become attributes and, with `demographics`, questions too. Attention checks only flag respondents.
    """
    _check_ratings(export)
    closed = [column for column in export.used_as(QUESTION) if len(column.options) > 1]
    demographic = [column for column in closed if column.domain == DEMOGRAPHIC and not column.vignettes]
    used = [column for column in closed if not column.passes and (demographics or column.domain != DEMOGRAPHIC)]
    questions, answers, numbers = _questions_and_answers(used, len(export.rows))
    weight_columns = export.used_as(WEIGHT)
    survey = Survey(
        respondents=export.respondents,
        questions=structured(corrected(questions, export.data_classes, export.option_meanings)),
        answers=answers,
        numbers=numbers,
        weights=_weights(weight_columns[0], export.rows) if weight_columns else None,
        attributes={column.name: _attribute_values(column) for column in export.used_as(ATTRIBUTE) + demographic},
        excluded={column.name: column.reason for column in export.used_as(EXCLUDED)},
        origin=_origin(export, questions),
    )
    return replace(survey, flags=_flags(survey, closed))


class _Asked(NamedTuple):
    """A question, and the places in its column's cells of the answers to it."""

    question: Question
    cells: Ints | slice
    choices: Ints
    """The chosen option or MISSING, for each of `cells`."""


def _questions_of(column: Column) -> Iterator[_Asked]:
    """Yield each question that the column holds."""
    if column.kind == SELECT_ALL:
        # "Yes" is option 0 and "No" is option 1.
        choices: list[Ints] = [(~who_ticked(column.cells, option)).astype(np.int8) for option in column.options]
    else:
        choices = [column.cells.places(column.options)]
    for question, cells in _vignette_wordings(column) if column.vignettes else _piped_wordings(column):
        if column.kind != SELECT_ALL:
            yield _Asked(question, cells, choices[0][cells])
            continue
        for label, ticks in zip(question.options, choices, strict=True):
            yes_or_no = replace(question, text=f"{question.text} - {label}", options=YES_NO, stem=question.text)
            yield _Asked(yes_or_no, cells, ticks[cells])


def _piped_wordings(column: Column) -> Iterator[tuple[Question, Ints | slice]]:
    """Yield each wording that people read, with the rows of those who answered it."""
    for fills, shown in variants(column):
        question = _question(column, fills, column.context_for(fills))
        yield question, slice(None) if shown.all() else np.flatnonzero(shown)


def _vignette_wordings(column: Column) -> Iterator[tuple[Question, Ints]]:
    """Yield a question for each draw of each vignette, with the places of its answers in the rating's cells."""
    assert column.vignettes is not None
    for draw in column.vignettes.draws(column.name, column.cells.given):
        factors = {name: level for name, level in draw.levels.items() if name != WORDING}
        context = {name: filled(value, draw.levels) for name, value in column.context.items()} | factors
        question = _question(column, draw.levels, context)
        sensitive = question.sensitive
        if question.text != column.text and not column.cleared:
            sensitive = sensitive or sensitive_topic("", question.text, question.options)
        # The ratings of one vignette are one scenario, unless the file names the scenarios itself.
        is_named = any(name.casefold() in SCENARIO_NAMES for name in context)
        scenario = "" if is_named else "; ".join(factors.values())
        yield replace(question, id=draw.id, bundle=draw.bundle, scenario=scenario, sensitive=sensitive), draw.answers


def _question(column: Column, fills: Mapping[str, str], context: Mapping[str, str]) -> Question:
    with about(f'column "{column.name}"'):
        return Question(
            text=filled(column.text, fills),
            options=tuple(filled(option, fills) for option in column.options),
            context=tuple(context.items()),
            ordered=bool(column.ordered),
            id=column.name,
            stem=filled(column.stem, fills),
            domain=column.domain,
            sensitive=column.sensitive or "",
        )


def variants(column: Column) -> Iterator[tuple[dict[str, str], Flags]]:
    """Yield each combination of piped values, with a mask of who answered that wording, shape (respondents,)."""
    answered = column.cells.given
    names = [name for name in column.pipes() if name in column.fills]
    if not names:
        yield {}, answered
        return
    codes = np.column_stack([column.fills[name].codes for name in names])
    _, first_rows, variant_of_row = np.unique(codes, axis=0, return_index=True, return_inverse=True)
    has_every_value = (codes >= 0).all(axis=1)
    for variant in np.unique(variant_of_row[answered & has_every_value]):
        fills = {name: column.fills[name].at(first_rows[variant]) for name in names}
        yield fills, answered & (variant_of_row == variant)


def _questions_and_answers(columns: list[Column], respondents: int) -> tuple[list[Question], Ints, SliderNumbers]:
    """Return the columns' questions, the answers, shape (respondents, questions), and the sliders' numbers."""
    check_slots(respondents, len(columns))
    screeners = _screeners(columns)
    questions = []
    sources = []
    for column, bundle in zip(columns, _bundles(columns, screeners), strict=True):
        for asked in _questions_of(column):
            question = asked.question
            if column.vignettes and column.kind == SELECT_ALL and not column.follows:
                shared_bundle = question.bundle or question.id
            else:
                shared_bundle = bundle or question.bundle
            questions.append(replace(question, bundle=shared_bundle, screener=column.name in screeners))
            sources.append((column, asked))
    check_slots(respondents, len(questions))

    answers = np.full((len(questions), respondents), MISSING, dtype=np.int8)
    everybody = np.arange(respondents, dtype=np.int32)
    slider_parts = []
    for place, (column, asked) in enumerate(sources):
        people = column.vignettes.people[asked.cells] if column.vignettes else asked.cells
        answers[place, people] = asked.choices
        if column.numbers is not None:
            rows = everybody[people]
            slider_parts.append((rows, np.full_like(rows, place), column.numbers[asked.cells]))
    numbers = SliderNumbers(*map(np.concatenate, zip(*slider_parts, strict=True)))
    return questions, np.ascontiguousarray(answers.T), numbers.where(~np.isnan(numbers.values)).beside(answers.T)


def _check_ratings(export: Export) -> None:
    """Raise an error if a codebook uses a rating of vignettes as if each person had one value of it."""
    for column in export.columns:
        if column.vignettes and (column.use not in (QUESTION, EXCLUDED) or column.passes):
            raise NarrivaError(f'"{column.name}" is a rating of vignettes, so it is either a question or excluded.')


def _screeners(columns: list[Column]) -> set[str]:
    """Return the names of the columns that gate much of the survey, and of the columns that gate those."""
    names = {column.name for column in columns}
    followers = Counter(gate for column in columns for gate in column.follows if gate in names)
    screeners = {gate for gate, count in followers.items() if count > max(_SMALL_BRANCH, len(columns) / 4)}
    for column in reversed(columns):
        if column.name in screeners:
            screeners |= column.follows
    return screeners


def _bundles(columns: list[Column], screeners: set[str]) -> list[str]:
    """Return each column's bundle, named after the bundle's first column, or "" if the column stands alone."""
    if not columns:
        return []
    components = connected_components(_links(columns, screeners), directed=False)[1]
    sizes = np.bincount(components)
    first_columns = np.unique(components, return_index=True)[1]
    bundles = []
    for column, component in zip(columns, components, strict=True):
        is_bundled = sizes[component] > 1 or column.kind == SELECT_ALL
        bundles.append(columns[first_columns[component]].name if is_bundled else "")
    return bundles


def _links(columns: list[Column], screeners: set[str]) -> sparse.coo_array:
    """Return the graph of columns that give each other's answers away, shape (columns, columns).

    Screeners are not linked to their followers, since that would put much of the survey in one bundle.
    """
    places = {column.name: place for place, column in enumerate(columns)}
    first_parts: dict[str, int] = {}
    edges = []
    for place, column in enumerate(columns):
        first_part = first_parts.setdefault(column.together, place) if column.together else place
        edges.append((place, first_part))
        edges += [(place, places[gate]) for gate in column.follows - screeners if gate in places]
    sources, targets = np.array(edges).T
    return sparse.coo_array((np.ones(len(edges)), (sources, targets)), shape=(len(columns), len(columns)))


def _attribute_values(column: Column) -> tuple[str, ...]:
    return column.cells.relabel(lambda label: label.replace(JOIN, "; ")).strings()


def _weights(column: Column, rows: Ints) -> Floats:
    """Return the weights, shape (respondents,). A blank weight is zero."""
    # A blank has the code -1, which picks the "0" at the end.
    labels = pd.Series([*column.cells.labels, "0"], dtype=object).replace(dict.fromkeys(BLANKS, "0"))
    # Weights have no thousands separators, so a comma is a decimal mark.
    numbers = pd.to_numeric(labels.str.replace(",", "."), errors="coerce").to_numpy(dtype=float)
    weights = numbers[column.cells.codes]
    invalid = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if invalid.size:
        raise NarrivaError(
            f'row {rows[invalid[0]]} has the weight "{column.cells.at(invalid[0])}" in "{column.name}"; '
            "a weight is a number, zero or more."
        )
    if not weights.any():
        raise NarrivaError(f'every weight in "{column.name}" is zero.')
    return np.asarray(weights)


def _origin(export: Export, questions: list[Question]) -> dict[str, object]:
    return {
        "format": export.format,
        "weight": next((column.name for column in export.used_as(WEIGHT)), None),
        "dropped_rows": export.dropped,
        "recodes": {column.name: column.recode for column in export.used_as(QUESTION) if column.recode},
        "attention_checks": [column.name for column in export.used_as(QUESTION) if column.passes],
        "not_sensitive": [column.name for column in export.used_as(QUESTION) if column.cleared],
        "data_classes": unsurveyed(export.data_classes, questions),
        "model_labelled": any(column.domain_by == MODEL_LABELLED or column.model_labelled for column in export.columns),
    }


def _flags(survey: Survey, columns: list[Column]) -> dict[str, tuple[str, ...]]:
    """Return the respondents who may have answered carelessly, by reason."""
    failed = [column.cells.given & ~column.cells.among([column.passes]) for column in columns if column.passes]
    flagged = {"failed an attention check": np.any(failed, axis=0), "straight-lined": _straight_liners(survey)}
    names = np.array(survey.respondents, dtype=object)
    return {reason: tuple(names[rows]) for reason, rows in flagged.items() if rows.any()}


def _straight_liners(survey: Survey) -> Flags:
    """Return a mask of who answered enough items of long grids and never varied within a grid, shape (respondents,)."""
    grids: dict[object, list[int]] = {}
    for place, question in enumerate(survey.questions):
        if question.stem and len(question.options) > 2:
            grids.setdefault((question.stem, question.options), []).append(place)
    long_grid_answers = np.zeros(len(survey.respondents), dtype=int)
    varied = np.zeros(len(survey.respondents), dtype=bool)
    for places in grids.values():
        if len(places) < 2:
            continue
        grid = survey.answers[:, places]
        answered = grid >= 0
        count = answered.sum(axis=1)
        long_grid_answers += np.where(count >= _SHORTEST_GRID, count, 0)
        varied |= (answered & (grid != grid.max(axis=1, keepdims=True))).any(axis=1)
    return np.asarray((long_grid_answers >= _FEWEST_STRAIGHT_ANSWERS) & ~varied)
