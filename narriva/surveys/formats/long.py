"""Reads a long table: one row for each answer."""

import numpy as np
import pandas as pd

from narriva.arrays import Ints
from narriva.errors import NarrivaError, about
from narriva.surveys.cells import BLANK, Cells
from narriva.surveys.column import ATTRIBUTE, EXCLUDED, ID, LONG, QUESTION, Column, Export
from narriva.surveys.inference import names
from narriva.surveys.inference.scales import in_order
from narriva.surveys.labels import BLANKS
from narriva.surveys.question import Question
from narriva.surveys.survey import check_slots
from narriva.surveys.tables import Table
from narriva.text import fold, whole

RESERVED = ("respondent", "question", "answer", "options")
_SHORT_SCALE = 7


def reserved_names(table: pd.DataFrame) -> pd.DataFrame:
    """The table with the reserved columns named in lower case."""
    return table.rename(columns=lambda name: name.casefold() if name.casefold() in RESERVED else name)


def require(table: pd.DataFrame, *names: str) -> None:
    for name in names:
        if name not in table:
            raise NarrivaError(f'there is no "{name}" column; found {", ".join(table.columns)}.')
        if (blank := table[name] == "").any():
            raise NarrivaError(f'row {blank.idxmax()} has no "{name}".')


def recognises(table: Table) -> bool:
    return "question" in map(str.casefold, table.names)


def read(given: Table) -> Export:
    table = reserved_names(given.frame())
    if "answer" not in table:
        raise NarrivaError('it has a "question" column, as a long table does, but no "answer" column.')
    require(table, "respondent", "question")
    person = pd.factorize(table["respondent"])[0]
    wording = _groups(table, ["question", "options"] if "options" in table else ["question"])
    extra = [name for name in table.columns if name not in RESERVED]
    excluded = {name: reason for name in extra if (reason := _unwanted(table[name]))}
    personal = [name for name in extra if name not in excluded and _constant(table[name], person)]
    others = [name for name in extra if name not in excluded and name not in personal]
    context = [name for name in others if _constant(table[name], wording)]
    varying = [name for name in others if name not in context]
    if uneven := next(filter(names.is_weight, varying), None):
        raise NarrivaError(f'"{uneven}" is not the same on all of a respondent\'s rows.')
    factors = _factors(table, person, wording, varying)
    excluded |= {name: "neither constant per question nor per respondent" for name in varying if name not in factors}
    item = _groups(table.assign(question=wording), ["question", *factors])

    people = table.iloc[_firsts(person)]
    columns = [Column("respondent", "respondent", Cells.of(people["respondent"]), ID, "the respondent's id")]
    columns += [
        Column(name, name, Cells.of(people[name]), ATTRIBUTE, "a fact about the respondent") for name in personal
    ]
    columns += [Column(name, name, Cells.of(people[name]), EXCLUDED, reason) for name, reason in excluded.items()]
    columns += _questions(table, person, item, context + factors)
    return Export(LONG, columns, people.index.to_numpy(), write_ins=True)


def _unwanted(column: pd.Series) -> str | None:
    name = str(column.name)
    if names.is_personal(name):
        return names.IDENTIFYING
    values = [value for value in column.cat.categories if len(value.split()) <= 2]
    reason = names.bookkeeping(name)
    return names.telling_values(values) or (reason if reason and "interview" not in reason else None)


def _firsts(group: Ints) -> Ints:
    """The first row of each group, where groups are numbered as they appear."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(group), prepend=-1))


def _groups(table: pd.DataFrame, names: list[str]) -> Ints:
    return table.groupby(names, sort=False, observed=True).ngroup().to_numpy()


def _constant(column: pd.Series, group: Ints) -> bool:
    codes = column.cat.codes.to_numpy()
    return bool((codes[_firsts(group)][group] == codes).all())


def _factors(table: pd.DataFrame, person: Ints, wording: Ints, varying: list[str]) -> list[str]:
    """Where people answer one wording several times, the columns with few values that tell the askings apart."""
    if not varying or not pd.DataFrame({"person": person, "wording": wording}).duplicated().any():
        return []
    alone = person.max() == 0
    return [name for name in varying if (alone or table[name].nunique() <= len(table) / 2)]


def _questions(table: pd.DataFrame, person: Ints, item: Ints, context: list[str]) -> list[Column]:
    """A column for each question. Askings that differ only in spelling or in the order of their options are one."""
    people, answers = int(person.max()) + 1, Cells.of(table["answer"])
    check_slots(people, int(item.max()) + 1)
    everywhere = _scale(answers)
    askings: dict[object, tuple[Column, list[Ints]]] = {}
    groups = np.split(item.argsort(kind="stable"), np.bincount(item).cumsum()[:-1])
    for first, rows in zip(table.iloc[_firsts(item)].to_dict("records"), groups, strict=True):
        column = Column(first["question"], first["question"], answers, QUESTION)
        column.context = {name: first[name] for name in context if first[name]}
        if first.get("options"):
            with about(f"row {table.index[rows[0]]}"):
                column.options, column.ordered = Question.of(column.text, first["options"]).options, True
        elif len(_scale(answers[rows])[0]) < 2 <= len(everywhere[0]) <= _SHORT_SCALE:
            # One answer shows no options, but the table is evidently on one short scale.
            column.options, column.ordered = everywhere
        key = fold(column.text), frozenset(map(fold, column.options)), tuple(column.context.items())
        askings.setdefault(key, (column, []))[1].append(rows)
    for column, parts in askings.values():
        column.cells = _answers(table, column, np.concatenate(parts), person, people)
    return [column for column, _ in askings.values()]


def _answers(table: pd.DataFrame, column: Column, rows: Ints, person: Ints, people: int) -> Cells:
    own = column.cells[rows]
    question = Question(column.text, column.options) if column.options else None

    def option(label: str) -> str:
        if question is None or (label in BLANKS and fold(label) not in question.scale):
            return "" if label in BLANKS else label
        try:
            return question.options[question.place(label)]
        except NarrivaError as error:
            raise NarrivaError(f"row {table.index[rows[own.among([label])][0]]}: {error}") from error

    cells = own.relabel(option)
    rows, given = rows[cells.given], cells.codes[cells.given]
    codes = np.full(people, BLANK, dtype=given.dtype)
    codes[person[rows]] = given
    if (clash := rows[codes[person[rows]] != given]).size:
        row = table.iloc[clash[0]]
        raise NarrivaError(f'row {row.name}: {row["respondent"]} has two different answers to "{row["question"]}".')
    return Cells(codes, cells.labels)


def _scale(answers: Cells) -> tuple[tuple[str, ...], bool]:
    labels = {fold(label): whole(label) for label in list(answers.counts)[: 4 * _SHORT_SCALE] if label not in BLANKS}
    return in_order(labels.values())
