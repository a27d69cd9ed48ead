"""Declares SoSci Survey. A question has a code such as AB01, and its items are AB01_01, AB01_02 and so on."""

import re
from collections import defaultdict

from narriva.surveys.column import ATTRIBUTE, FREE_TEXT, TIMED_TRIAL, Column, Export
from narriva.surveys.formats.tool import Tool
from narriva.surveys.inference.grids import mark_as_tick
from narriva.surveys.inference.names import IDENTIFYING, INTERVIEW, TIME
from narriva.surveys.inference.roles import FACTOR
from narriva.surveys.question import DEMOGRAPHIC

_ITEM = re.compile(r"(\w{2}\d{2})_\d+")
_WAVE = r"([_.]([tw]?\d+|[xy]|pre|post))?"
"""What authors add to the names when they merge waves."""
_TICKS = {"1": "0", "2": "1"}
"""SoSci writes 1 for a box that is not ticked, and 2 for one that is."""
_SLIDER_ENDS = (1.0, 101.0)


def _refine(export: Export) -> None:
    items_by_question: dict[str, list[Column]] = defaultdict(list)
    for column in export.used_as(""):
        if match := _ITEM.fullmatch(column.name):
            items_by_question[match[1]].append(column)
    columns = export.by_name
    for column in export.used_as(""):
        # SD is the usual code of the section on sociodemographics. A wording, where there is one, knows better.
        if re.fullmatch(r"SD\d\d(_01)?", column.text) and f"{column.name[:4]}_02" not in columns:
            column.domain = DEMOGRAPHIC
        # A random generator counts the rounds of its urn in a column of its own.
        if f"{column.name}_CP" in columns:
            column.use = ATTRIBUTE
            column.reason = FACTOR
    for question, items in items_by_question.items():
        labels = {label for item in items for label in item.cells.counts}
        if all(_holds_reaction_times(columns.get(f"{item.name}a")) for item in items):
            for item in items:
                item.leave_out(TIMED_TRIAL)
        elif question in columns and labels <= _TICKS.keys():
            columns[question].leave_out("counts the ticks of a select-all")
            for item in items:
                item.cells = item.cells.relabel(_TICKS.__getitem__)
                mark_as_tick(item, stem=item.text.rpartition(": ")[0] or question)
        elif "101" in labels and all(label.isdecimal() and int(label) <= _SLIDER_ENDS[1] for label in labels):
            for item in items:
                item.bounds = _SLIDER_ENDS


def _holds_reaction_times(column: Column | None) -> bool:
    return column is not None and bool(column.cells.counts) and all(map(str.isdecimal, column.cells.counts))


SOSCI = Tool(
    name="SoSci Survey",
    signs=tuple(sign + _WAVE for sign in ("QUESTNNR", "LASTDATA", "MAXPAGE", "MISSREL", "TIME_SUM", "TIME001")),
    id="CASE",
    bookkeeping={
        TIME: r"(STARTED|LASTDATA|MAILSENT|TIME\d{3}|TIME_(SUM|RSI)|DEG_TIME)" + _WAVE,
        IDENTIFYING: r"(SERIAL|REF|IP_\w+)" + _WAVE,
        INTERVIEW: (
            r"(QUESTNNR|MODE|LANGUAGE|STATUS|FINISHED|Q_VIEWER|LASTPAGE|MAXPAGE|MISSING|MISSREL|DEG_MISS|DEGRADE"
            r"|BROWSER|REFERER|\w{2}\d{2}_CP)" + _WAVE
        ),
        FREE_TEXT: r"\w{2}\d{2}(s|_\d+a)",
    },
    blanks=("-9", "-8", "nicht beantwortet"),
    # These are the options beside a scale, such as "don't know".
    blank_codes=("-1", "-2", "-3"),
    refine=_refine,
)
