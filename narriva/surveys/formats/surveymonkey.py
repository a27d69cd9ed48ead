"""Reads SurveyMonkey: a question's wording stands above its first column, and the second row names each item."""

import re

from narriva.surveys.column import FREE_TEXT, Column, Export
from narriva.surveys.files import SURVEYMONKEY_SUBHEADINGS
from narriva.surveys.formats.markup import unmarked
from narriva.surveys.inference.names import plain
from narriva.surveys.tables import Table

_TYPED = re.compile(r"open-ended response|.*\(?please (specify|describe|explain)\)?:?|comments?:?", re.I)
_WHOLE_QUESTION = ("", *SURVEYMONKEY_SUBHEADINGS)


def recognises(table: Table) -> bool:
    second_header = table.row(0)
    for item, cells in zip(second_header, table.columns, strict=True):
        # Unlike an answer, a header occurs once.
        if item in SURVEYMONKEY_SUBHEADINGS and cells.counts[item] == 1:
            return True
    return plain(table.names[0]) == "respondent id" and not second_header[0] and any(second_header)


def read(table: Table) -> Export:
    columns = []
    stem = ""
    for heading, item, cells in zip(table.names, table.row(0), table.columns, strict=True):
        stem = heading or stem
        is_item = item not in _WHOLE_QUESTION
        name = f"{stem} - {item}" if is_item else stem
        column = Column(name, unmarked(name), cells[1:].relabel(unmarked), stem=unmarked(stem) if is_item else "")
        if _TYPED.fullmatch(item):
            column.leave_out(FREE_TEXT)
        elif piped := re.search(r"\{\{[^{}]*\}\}", name):
            column.leave_out(f'its piped text "{piped[0]}" cannot be resolved')
        columns.append(column)
    return Export("SurveyMonkey", columns, table.rows[1:])
