"""Reads a long table: one row for each answer."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from narriva.arrays import Ints
from narriva.errors import NarrivaError, about
from narriva.surveys.cells import BLANK, Cells
from narriva.surveys.column import ATTRIBUTE, EXCLUDED, LONG, QUESTION, Column, Export
from narriva.surveys.inference import names
from narriva.surveys.inference.scales import in_order
from narriva.surveys.inference.write_ins import FEWEST_PEOPLE, is_stock_answer
from narriva.surveys.labels import BLANKS
from narriva.surveys.question import Question
from narriva.surveys.survey import check_slots
from narriva.surveys.tables import Table
from narriva.text import fold, whole

RESERVED = ("respondent", "question", "answer", "options")
_SHORT_SCALE = 7


class _ExtraColumns(NamedTuple):
    """The names of the columns that are not reserved, sorted by what they describe."""

    attributes: list[str]
    """Constant for each respondent."""
    context: list[str]
    """Constant for each wording."""
    factors: list[str]
    """Context that tells repeats of one wording apart."""
    excluded: dict[str, str]
    """With the reason for each."""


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


def read(table: Table) -> Export:
    frame = reserved_names(table.frame())
    if "answer" not in frame:
        raise NarrivaError('it has a "question" column, as a long table does, but no "answer" column.')
    require(frame, "respondent", "question")
    # `person`, `wording` and `item` each give every row a number. An item is a wording with its factors' values.
    person = pd.factorize(frame["respondent"])[0]
    wording = _groups(frame, ["question", "options"] if "options" in frame else ["question"])
    extra = _sort_extra_columns(frame, person, wording)
    item = _groups(frame.assign(question=wording), ["question", *extra.factors])

    people = frame.iloc[_first_rows(person)]
    columns = _respondent_columns(people, extra) + _questions(frame, person, item, extra.context + extra.factors)
    return Export(LONG, columns, people.index.to_numpy(), write_ins=True)


def _sort_extra_columns(table: pd.DataFrame, person: Ints, wording: Ints) -> _ExtraColumns:
    extra = _ExtraColumns(attributes=[], context=[], factors=[], excluded={})
    varying = []
    for name in table.columns:
        if name in RESERVED:
            continue
        if reason := _reason_to_exclude(table[name]):
            extra.excluded[name] = reason
        elif _is_constant_within(table[name], person):
            extra.attributes.append(name)
        elif _is_constant_within(table[name], wording):
            extra.context.append(name)
        elif names.is_weight(name):
            raise NarrivaError(f'"{name}" is not the same on all of a respondent\'s rows.')
        else:
            varying.append(name)
    extra.factors.extend(_factors(table, person, wording, varying))
    for name in varying:
        if name not in extra.factors:
            extra.excluded[name] = "neither constant per question nor per respondent"
    return extra


def _respondent_columns(people: pd.DataFrame, extra: _ExtraColumns) -> list[Column]:
    """Return the columns that are no questions. `people` holds each respondent's first row."""
    respondent = Column("respondent", "respondent", Cells.of(people["respondent"]))
    respondent.use_as_id()
    columns = [respondent]
    for name in extra.attributes:
        columns.append(Column(name, name, Cells.of(people[name]), use=ATTRIBUTE, reason="a fact about the respondent"))
    for name, reason in extra.excluded.items():
        columns.append(Column(name, name, Cells.of(people[name]), use=EXCLUDED, reason=reason))
    return columns


def _reason_to_exclude(column: pd.Series) -> str | None:
    name = str(column.name)
    if names.is_personal(name):
        return names.IDENTIFYING
    if names.asks_for_a_person(name) and all(names.is_full_name(value) for value in column.cat.categories if value):
        return names.IDENTIFYING
    short_values = [value for value in column.cat.categories if len(value.split()) <= 2]
    if reason := names.telling_values(short_values):
        return reason
    reason = names.bookkeeping(name)
    return reason if reason and "interview" not in reason else None


def _first_rows(group: Ints) -> Ints:
    """The first row of each group, where groups are numbered as they appear."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(group), prepend=-1))


def _groups(table: pd.DataFrame, names: list[str]) -> Ints:
    """Number the combinations of values in these columns as they appear, and return each row's number."""
    return table.groupby(names, sort=False, observed=True).ngroup().to_numpy()


def _is_constant_within(column: pd.Series, group: Ints) -> bool:
    codes = column.cat.codes.to_numpy()
    return bool((codes[_first_rows(group)][group] == codes).all())


def _factors(table: pd.DataFrame, person: Ints, wording: Ints, varying: list[str]) -> list[str]:
    """Return the columns with few values that tell repeats apart, if anybody answers one wording more than once."""
    if not varying or not pd.DataFrame({"person": person, "wording": wording}).duplicated().any():
        return []
    one_person = person.max() == 0
    return [name for name in varying if (one_person or table[name].nunique() <= len(table) / 2)]


def _questions(table: pd.DataFrame, person: Ints, item: Ints, context: list[str]) -> list[Column]:
    """Return a column for each question. Items that differ only in spelling or in the order of options are merged."""
    people = int(person.max()) + 1
    answers = Cells.of(table["answer"])
    check_slots(people, int(item.max()) + 1)
    table_options, table_is_ordered = _scale(_without_write_ins(answers, person))
    columns: dict[object, Column] = {}
    rows_by_question: dict[object, list[Ints]] = {}
    rows_by_item = np.split(item.argsort(kind="stable"), np.bincount(item).cumsum()[:-1])
    for first_row, rows in zip(table.iloc[_first_rows(item)].to_dict("records"), rows_by_item, strict=True):
        column = Column(first_row["question"], first_row["question"], answers, use=QUESTION)
        column.context = {name: first_row[name] for name in context if first_row[name]}
        if first_row.get("options"):
            with about(f"row {table.index[rows[0]]}"):
                column.options = _listed_options(column.text, first_row["options"], answers[rows])
            column.ordered = True
        else:
            options_seen, _ = _scale(answers[rows])
            is_on_table_scale = set(map(fold, options_seen)) <= set(map(fold, table_options))
            if len(options_seen) < 2 and is_on_table_scale and 2 <= len(table_options) <= _SHORT_SCALE:
                # One answer shows no options, but the table is evidently on one short scale.
                column.options = table_options
                column.ordered = table_is_ordered
        key = fold(column.text), frozenset(map(fold, column.options)), tuple(column.context.items())
        columns.setdefault(key, column)
        rows_by_question.setdefault(key, []).append(rows)
    for question, column in columns.items():
        column.cells = _answers(table, column, np.concatenate(rows_by_question[question]), person, people)
    return list(columns.values())


def _listed_options(text: str, cell: str, answers: Cells) -> tuple[str, ...]:
    """Return the options in an `options` cell. Raise an error if a bar inside an answer was taken for a separator."""
    for answer in answers.counts:
        if "|" in answer and fold(answer) in fold(cell):
            raise NarrivaError(
                f'the answer "{answer}" contains "|", which separates the options in "options". Write a bar that is '
                'part of an option as "\\|" there, and as a plain "|" in "answer".'
            )
    return Question.of(text, cell).options


def _without_write_ins(answers: Cells, person: Ints) -> Cells:
    """Return the table's answers without those that only one of many people gave, in words of their own."""
    if person.max() + 1 < FEWEST_PEOPLE:
        return answers
    people_by_code = pd.Series(person).groupby(answers.codes).nunique()
    lone = [answers.labels[code] for code in people_by_code.index[people_by_code == 1] if code != BLANK]
    return answers.where(~answers.among({label for label in lone if not is_stock_answer(label)}))


def _answers(table: pd.DataFrame, column: Column, rows: Ints, person: Ints, people: int) -> Cells:
    """Return one cell for each respondent, from the rows of the table that answer this column's question."""
    answers = column.cells[rows]
    question = Question(column.text, column.options) if column.options else None

    def option(label: str) -> str:
        if question is None or (label in BLANKS and fold(label) not in question.scale):
            return "" if label in BLANKS else label
        try:
            return question.options[question.place(label)]
        except NarrivaError as error:
            raise NarrivaError(f"row {table.index[rows[answers.among([label])][0]]}: {error}") from error

    cells = answers.relabel(option)
    rows = rows[cells.given]
    given = cells.codes[cells.given]
    codes = np.full(people, BLANK, dtype=given.dtype)
    codes[person[rows]] = given
    overwritten = rows[codes[person[rows]] != given]
    if overwritten.size:
        row = table.iloc[overwritten[0]]
        raise NarrivaError(f'row {row.name}: {row["respondent"]} has two different answers to "{row["question"]}".')
    return Cells(codes, cells.labels)


def _scale(answers: Cells) -> tuple[tuple[str, ...], bool]:
    """Return the options that the answers show, and whether they are ordered."""
    labels = {fold(label): whole(label) for label in list(answers.counts)[: 4 * _SHORT_SCALE] if label not in BLANKS}
    return in_order(labels.values())
