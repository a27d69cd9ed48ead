"""Reads SurveyMonkey: a question's wording stands above its first column, and the second row names each item."""

import re

from narriva.surveys.column import FREE_TEXT, Column, Export
from narriva.surveys.formats.markup import unmarked
from narriva.surveys.inference.names import plain
from narriva.surveys.tables import Table

_TYPED = re.compile(r"open-ended response|.*\(?please (specify|describe|explain)\)?:?|comments?:?", re.I)
_WHOLE_QUESTION = ("", "Response", "Open-Ended Response")


def recognises(table: Table) -> bool:
    second = table.row(0)
    marked = "Response" in second or "Open-Ended Response" in second
    return not second[0] and (marked or (plain(table.names[0]) == "respondent id" and any(second)))


def read(table: Table) -> Export:
    columns, stem = [], ""
    for heading, item, cells in zip(table.names, table.row(0), table.columns, strict=True):
        stem, whole = heading or stem, item in _WHOLE_QUESTION
        name = stem if whole else f"{stem} - {item}"
        column = Column(name, unmarked(name), cells[1:].relabel(unmarked), stem="" if whole else unmarked(stem))
        if _TYPED.fullmatch(item):
            column.leave_out(FREE_TEXT)
        elif piped := re.search(r"\{\{[^{}]*\}\}", name):
            column.leave_out(f'its piped text "{piped[0]}" cannot be resolved')
        columns.append(column)
    return Export("SurveyMonkey", columns, table.rows[1:])
