"""Declares LimeSurvey, which puts the wording in one header row, with a grid's item in brackets."""

import re
from itertools import dropwhile

from narriva.surveys.column import FREE_TEXT, Column, Export
from narriva.surveys.formats.tool import Tool
from narriva.surveys.inference.names import TIME, plain

_EXPRESSION = re.compile(r"\{[^\s{}][^{}]*\}")


def _refine(export: Export) -> None:
    for column in export.used_as(""):
        _interpret(column)
    # LimeSurvey puts its timers last, starting with the total.
    for column in dropwhile(lambda column: plain(column.text) not in ("interviewtime", "total time"), export.columns):
        column.leave_out(TIME)


def _interpret(column: Column) -> None:
    """Leave out a column whose wording is computed, and blank the answers that were not shown."""
    if _EXPRESSION.fullmatch(column.text):
        column.leave_out("an equation, not an answer")
    elif piped := _EXPRESSION.search(column.text):
        column.leave_out(f'its piped text "{piped[0]}" cannot be resolved')
    elif set(column.cells.counts) <= {"Yes", "No", "N/A"}:
        # Beside Yes and No, this is how LimeSurvey writes "not shown".
        column.cells = column.cells.relabel(lambda label: "" if label == "N/A" else label)


# A heading is a code, a wording, or "code. wording".
LIMESURVEY = Tool(
    name="LimeSurvey",
    signs=(r"(date.submitted|submit.?date)(\. .*)?", r"last.?page(\. .*)?", r"start.?language(\. .*)?"),
    signs_within=8,
    bookkeeping={FREE_TEXT: r".*\[(other|comment|other ?comment|\w+comment)\]"},
    numbering=r"\w+(\[\w+\])*\. +(?=\S)",
    refine=_refine,
)
