"""Declares REDCap, whose exports hold either codes or labels. Each form's fields end with its status."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from narriva.arrays import Flags
from narriva.surveys.column import ATTRIBUTE, EXCLUDED, ID, TICK, Column, Doubt, Export, column_lines
from narriva.surveys.formats.tool import Tool
from narriva.surveys.inference.grids import mark_as_tick, who_is_ticked
from narriva.surveys.inference.names import IDENTIFYING, INTERVIEW, TIME
from narriva.surveys.inference.roles import FACTOR
from narriva.surveys.labels import BLANKS

_RECORD = "record[_ ]id|study[_ ]id"
_STATUS = r"[\w ]+[_ ]complete|Complete\?"
_OPENED = ("1", "2", "1.0", "2.0", "Unverified", "Complete")
_NOT_FINISHED = ("0", "0.0", "Incomplete")
_CODED_BOX = r"(\w+?)___(\w+)"
_LABELLED_BOX = r"(.*?) ?\(choice='?(.*?)'?\)"
_OCCASION = "redcap_(event_name|repeat_instrument|repeat_instance)|Event Name|Repeat (Instrument|Instance)"
_HIDDEN = (
    "Whoever ticked no box of this question counts as saying No, but branching logic may have hidden it from them. "
    "Leave it out if so, or say `use: question` if everybody saw it."
)
_NEAREST_GATES = 3
_CHANCE = 1e-4


def _refine(export: Export) -> None:
    first = export.columns[0]
    # The record's id comes first, under whatever name the project gave it.
    if not export.used_as(ID) and first.name.lower().endswith("id"):
        first.use_as_id()
    fields: list[Column] = []
    for column in export.used_as(""):
        if re.fullmatch(_OCCASION, column.text, re.I):
            column.use = ATTRIBUTE
            column.reason = FACTOR
        elif _is_status(column):
            column.leave_out(INTERVIEW)
            _read_form(fields, finished=column.cells.among(_OPENED))
            fields = []
        else:
            fields.append(column)
    _read_form(fields, finished=np.zeros(len(export.rows), dtype=bool))
    export.doubts.extend(_doubts_about_branching(export.used_as("")))


def _is_status(column: Column) -> bool:
    return bool(re.fullmatch(_STATUS, column.text, re.I)) and set(column.cells.counts) <= {*_OPENED, *_NOT_FINISHED}


def _read_form(fields: list[Column], finished: Flags) -> None:
    """Mark a form's checkboxes, and blank them for whoever never got to them: REDCap writes those as unticked.

    Somebody got to a question if they finished the form, or answered that question or a later one.
    """
    boxes_by_stem: dict[str, list[Column]] = defaultdict(list)
    for column in fields:
        if box := re.fullmatch(_CODED_BOX, column.text) or re.fullmatch(_LABELLED_BOX, column.text):
            mark_as_tick(column, stem=box[1] or "Select all that apply", option=box[2])
            boxes_by_stem[column.stem].append(column)
    reached = finished.copy()
    for column in reversed(fields):
        if column.stem not in boxes_by_stem:
            reached |= column.cells.given
            continue
        for box_column in boxes_by_stem[column.stem]:
            reached |= who_is_ticked(box_column)
        column.cells = column.cells.where(reached)


def _doubts_about_branching(fields: list[Column]) -> Iterator[Doubt]:
    """Yield a doubt for each group of checkboxes that branching logic may have hidden from some people."""
    earlier: list[Column] = []
    for stem, group in groupby(fields, lambda column: column.stem if column.kind == TICK else ""):
        columns = list(group)
        if stem and _may_be_hidden(columns, earlier[-_NEAREST_GATES:]):
            yield Doubt(columns[0].name, _HIDDEN, column_lines({column.name: {"use": EXCLUDED} for column in columns}))
        earlier += columns


def _may_be_hidden(boxes: list[Column], gates: list[Column]) -> bool:
    """Return whether most people ticked nothing, or all who gave one answer to a gate did, beyond chance."""
    reached = boxes[0].cells.given
    ticked = np.any([who_is_ticked(box) for box in boxes], axis=0)
    if 2 * ticked.sum() < reached.sum():
        return True
    share_without_ticks = 1 - ticked.sum() / max(reached.sum(), 1)
    for gate in gates:
        tickers = gate.cells[ticked].counts
        for label, people in gate.cells[reached].counts.items():
            if label not in tickers and share_without_ticks**people < _CHANCE:
                return True
    return False


REDCAP = Tool(
    name="REDCap",
    signs=(_RECORD, _STATUS, _CODED_BOX, _LABELLED_BOX, r"redcap_\w+", "Survey Timestamp"),
    series_sign=f"{_CODED_BOX}|{_LABELLED_BOX}",
    id=_RECORD,
    bookkeeping={
        TIME: r"\w+_timestamp|Survey Timestamp",
        IDENTIFYING: "redcap_survey_identifier|Survey Identifier",
        INTERVIEW: "redcap_data_access_group|Data Access Group",
    },
    blanks=BLANKS,
    refine=_refine,
)
