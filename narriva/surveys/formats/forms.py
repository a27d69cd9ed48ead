"""Reads LimeSurvey and Google Forms, which put the wording in one header row, with a grid's item in brackets."""

import re
from itertools import dropwhile

from narriva.surveys.column import FREE_TEXT, Column, Export
from narriva.surveys.formats.markup import unmarked
from narriva.surveys.formats.plain import headings
from narriva.surveys.inference.names import plain
from narriva.surveys.tables import Table

_LIMESURVEY = {"date submitted", "submitdate", "last page", "lastpage", "start language", "startlanguage"}
_TIMESTAMP = ("timestamp", "zeitstempel", "horodateur", "marca temporal", "carimbo de data hora", "tijdstempel")
_CODE = re.compile(r"(\w+(?:\[\w+\])*)\. +(?=\S)")
_EXPRESSION = re.compile(r"\{[^\s{}][^{}]*\}")
_TYPED = re.compile(r"\[(other|comment|other ?comment|\w+comment)\]$", re.I)


def recognises(table: Table) -> bool:
    return _is_limesurvey(table) or plain(table.names[0]) in _TIMESTAMP


def read(table: Table) -> Export:
    columns = [
        Column(name, unmarked(text), cells)
        for name, text, cells in zip(table.names, headings(table.names), table.columns, strict=True)
    ]
    if not _is_limesurvey(table):
        columns[0].leave_out("a time or a timer")
        return Export("Google Forms", columns, table.rows, write_ins=True)
    # One way to export gives "code. wording".
    has_codes = all(_CODE.match(column.text) for column in columns)
    for column in columns:
        if has_codes:
            column.text = _CODE.sub("", column.text, count=1)
        _interpret(column)
    # LimeSurvey puts its timers last, starting with the total.
    for column in dropwhile(lambda column: plain(column.text) not in ("interviewtime", "total time"), columns):
        column.leave_out("a time or a timer")
    return Export("LimeSurvey", columns, table.rows)


def _is_limesurvey(table: Table) -> bool:
    return len({plain(name.partition(". ")[0]) for name in table.names[:8]} & _LIMESURVEY) >= 2


def _interpret(column: Column) -> None:
    """Leave out a LimeSurvey column that holds no closed answers, and blank the answers that were not shown."""
    if _EXPRESSION.fullmatch(column.text):
        column.leave_out("an equation, not an answer")
    elif _TYPED.search(column.text):
        column.leave_out(FREE_TEXT)
    elif piped := _EXPRESSION.search(column.text):
        column.leave_out(f'its piped text "{piped[0]}" cannot be resolved')
    elif set(column.cells.counts) <= {"Yes", "No", "N/A"}:
        # Beside Yes and No, this is how LimeSurvey writes "not shown".
        column.cells = column.cells.relabel(lambda label: "" if label == "N/A" else label)
