"""Reads a long table: one row for each answer."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from narriva.arrays import Ints
from narriva.errors import NarrivaError, about
from narriva.surveys.cells import BLANK, Cells
from narriva.surveys.column import ATTRIBUTE, EXCLUDED, LONG, QUESTION, Column, Doubt, Export
from narriva.surveys.formats.long_columns import RESERVED, ExtraColumns, LongTable, sort_extra_columns
from narriva.surveys.groups import first_rows, group_numbers, rows_by_group
from narriva.surveys.inference.ratings import lone_answers
from narriva.surveys.inference.scales import in_order
from narriva.surveys.labels import BLANKS
from narriva.surveys.layouts import parts
from narriva.surveys.layouts.layout import Layout
from narriva.surveys.layouts.rating import as_rating
from narriva.surveys.question import Question
from narriva.surveys.survey import check_slots
from narriva.surveys.tables import Table
from narriva.surveys.vignettes import WORDING
from narriva.text import fold, whole

_SHORT_SCALE = 7
_FEWEST_TO_SHOW_A_SCALE = 20
"""A wording with fewer answers may well miss the ends of its scale."""
_FEWEST_WRITTEN_VIGNETTES = 20


def reserved_names(table: pd.DataFrame) -> pd.DataFrame:
    """The table with the reserved columns named in lower case."""
    return table.rename(columns=lambda name: name.casefold() if name.casefold() in RESERVED else name)


def require(table: pd.DataFrame, *names: str) -> None:
    """Raise an error unless the table has these columns, with no blank in them."""
    for name in names:
        if name not in table:
            raise NarrivaError(f'there is no "{name}" column; found {", ".join(table.columns)}.')
        if (blank := table[name] == "").any():
            raise NarrivaError(f'row {blank.idxmax()} has no "{name}".')


def recognises(table: Table) -> bool:
    return "question" in map(str.casefold, table.names)


def read(table: Table, factors: Sequence[str] | None = None) -> Export:
    """Read the table. `factors` names the columns that describe its vignettes, if a codebook states them."""
    long = LongTable.of(table)
    extra = sort_extra_columns(long, factors)
    firsts = first_rows(long.person)
    questions, ratings = _questions_and_ratings(long, extra)
    columns = _respondent_columns(long, extra, firsts) + questions
    export = Export(LONG, columns, table.rows[firsts], write_ins=True, ratings=ratings)
    if factors is not None or (extra.factors and not extra.unclear):
        export.layout = Layout(factors=tuple(extra.factors))
    for name in extra.unclear:
        reason = "It is taken for a factor that people were shown. If it holds answers, delete it from these factors."
        export.doubts.append(Doubt(name, reason, Layout(factors=tuple(extra.factors)).lines()))
    for rating in ratings:
        if rating.vignettes and WORDING in rating.vignettes.factors:
            export.notes.append(
                f"{len(rating.vignettes.factors[WORDING].counts):,} wordings with few answers each are read as "
                f'vignettes on one scale, "{rating.name}". A column "options" can give each its own.'
            )
    return export


def _respondent_columns(long: LongTable, extra: ExtraColumns, firsts: Ints) -> list[Column]:
    """Return the columns that are no questions. `firsts` holds each respondent's first row."""
    respondent = Column("respondent", "respondent", long.cells["respondent"][firsts])
    respondent.use_as_id()
    columns = [respondent]
    for name in extra.attributes:
        columns.append(
            Column(name, name, long.cells[name][firsts], use=ATTRIBUTE, reason="a fact about the respondent")
        )
    for name, reason in extra.excluded.items():
        columns.append(Column(name, name, long.cells[name][firsts], use=EXCLUDED, reason=reason))
    return columns


def _questions_and_ratings(long: LongTable, extra: ExtraColumns) -> tuple[list[Column], list[Column]]:
    """Return a column for each question that is the same for everybody, and one for each rating of vignettes."""
    rows_by_wording = rows_by_group(long.wording)
    check_slots(long.people, len(rows_by_wording))
    questions, ratings = [], []
    if written := _written_vignettes(long, rows_by_wording):
        rows: Ints = np.flatnonzero(np.isin(long.wording, list(written)))
        rating = Column("answer", f"${{{WORDING}}}", long.cells["answer"][rows])
        factors = {name: long.cells[name][rows] for name in (WORDING, *extra.context, *extra.factors)}
        ratings.append(as_rating(rating, long.person[rows], factors))
        rows_by_wording = [rows for wording, rows in enumerate(rows_by_wording) if wording not in written]

    for column, rows in _merged_wordings(long, rows_by_wording, extra.context):
        column.cells = _as_options(long, column, rows)
        factors = {name: long.cells[name][rows] for name in extra.factors}
        if group_numbers((cells.codes for cells in factors.values()), len(rows)).any():
            ratings.append(as_rating(column, long.person[rows], factors))
        else:
            column.context |= {name: cells.at(0) for name, cells in factors.items() if cells.at(0)}
            column.cells = _one_for_each_person(long, column, rows)
            questions.append(column)
    return questions, ratings


def _written_vignettes(long: LongTable, rows_by_wording: list[Ints]) -> set[int]:
    """Return the wordings that are vignettes written out in full: many, each with few answers, all on one scale."""
    few = min(_FEWEST_TO_SHOW_A_SCALE, long.people / 2)
    rare = {
        wording: rows
        for wording, rows in enumerate(rows_by_wording)
        if len(rows) < few and not long.options_at(rows[0])
    }
    if len(rare) < max(_FEWEST_WRITTEN_VIGNETTES, len(rows_by_wording) / 2):
        return set()
    answers = long.cells["answer"][np.concatenate(list(rare.values()))]
    options, is_ordered = _scale(answers)
    return set(rare) if parts.is_numeric(answers) or (is_ordered and len(options) <= _SHORT_SCALE) else set()


def _merged_wordings(long: LongTable, rows_by_wording: list[Ints], context: list[str]) -> list[tuple[Column, Ints]]:
    """Return a column for each wording, with its rows. Wordings that differ only in the order of options are merged."""
    answers = long.cells["answer"]

    @cache
    def table_scale() -> tuple[tuple[str, ...], bool]:
        lone = lone_answers(answers, long.person)
        return _scale(answers.relabel(lambda label: "" if label in lone else label).in_one_spelling())

    columns: dict[object, Column] = {}
    rows_by_question: dict[object, list[Ints]] = {}
    for rows in rows_by_wording:
        text = long.cells["question"].at(rows[0])
        column = Column(text, text, answers[rows], use=QUESTION)
        column.context = {name: value for name in context if (value := long.cells[name].at(rows[0]))}
        if listed := long.options_at(rows[0]):
            with about(f"row {long.rows[rows[0]]}"):
                column.options = _listed_options(text, listed, column.cells)
            column.ordered = True
        elif len(seen := {fold(label) for label in column.cells.counts if label not in BLANKS}) < 2:
            options, is_ordered = table_scale()
            if seen <= set(map(fold, options)) and 2 <= len(options) <= _SHORT_SCALE:
                # One answer shows no options, but the table is evidently on one short scale.
                column.options, column.ordered = options, is_ordered
        key = text, frozenset(map(fold, column.options)), tuple(column.context.items())
        columns.setdefault(key, column)
        rows_by_question.setdefault(key, []).append(rows)
    merged = [(column, np.concatenate(rows_by_question[key])) for key, column in columns.items()]
    for column, rows in merged:
        if len(rows) > len(column.cells):
            column.cells = answers[rows]
    return merged


def _listed_options(text: str, cell: str, answers: Cells) -> tuple[str, ...]:
    """Return the options in an `options` cell. Raise an error if a bar inside an answer was taken for a separator."""
    for answer in answers.counts:
        if "|" in answer and fold(answer) in fold(cell):
            raise NarrivaError(
                f'the answer "{answer}" contains "|", which separates the options in "options". Write a bar that is '
                'part of an option as "\\|" there, and as a plain "|" in "answer".'
            )
    return Question.of(text, cell).options


def _as_options(long: LongTable, column: Column, rows: Ints) -> Cells:
    """Return the column's cells, which are from these rows, spelled as its options. Raise an error if one is none."""
    answers = column.cells
    question = Question(column.text, column.options) if column.options else None

    def option(label: str) -> str:
        if question is None or (label in BLANKS and fold(label) not in question.scale):
            return "" if label in BLANKS else label
        try:
            return question.options[question.place(label)]
        except NarrivaError as error:
            raise NarrivaError(f"row {long.rows[rows[answers.among([label])][0]]}: {error}") from error

    return answers.relabel(option).in_one_spelling()


def _one_for_each_person(long: LongTable, column: Column, rows: Ints) -> Cells:
    """Return a cell for each respondent, from a column that has a cell for each of these rows."""
    rows = rows[column.cells.given]
    given = column.cells.codes[column.cells.given]
    people = long.person[rows]
    codes = np.full(long.people, BLANK, dtype=given.dtype)
    codes[people] = given
    overwritten = rows[codes[people] != given]
    if overwritten.size:
        respondent = long.cells["respondent"].at(overwritten[0])
        raise NarrivaError(
            f'row {long.rows[overwritten[0]]}: {respondent} has two different answers to "{column.text}". If they '
            "are on different vignettes, name what tells them apart in a codebook: `layout: {factors: [...]}`."
        )
    return Cells(codes, column.cells.labels)


def _scale(answers: Cells) -> tuple[tuple[str, ...], bool]:
    """Return the options that the answers show, and whether they are ordered."""
    labels = {fold(label): whole(label) for label in list(answers.counts)[: 4 * _SHORT_SCALE] if label not in BLANKS}
    return in_order(labels.values())
