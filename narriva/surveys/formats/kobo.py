"""Declares KoboToolbox. A select-all has a column of joined options, a column for each option, or both."""

from collections import defaultdict
from collections.abc import Container

from narriva.surveys.column import JOIN, Column, Export
from narriva.surveys.formats.tool import Tool
from narriva.surveys.inference.grids import mark_as_tick
from narriva.surveys.inference.names import IDENTIFYING, INTERVIEW, TIME

_BOX_VALUES = {"0", "1", "0.0", "1.0", "True", "False"}


def _refine(export: Export) -> None:
    undecided = export.used_as("")
    by_heading = {column.text: column for column in undecided}
    columns_by_stem: dict[str, list[Column]] = defaultdict(list)
    for column in undecided:
        _split_at_spaces(column)
        columns_by_stem[_stem(column.text, by_heading)].append(column)
    for stem, columns in columns_by_stem.items():
        # A group of questions is headed in the same way, but holds other answers than 0 and 1.
        are_boxes = all(set(column.cells.counts) <= _BOX_VALUES for column in columns)
        if not stem or not are_boxes or (len(columns) == 1 and stem not in by_heading):
            continue
        for column in columns:
            mark_as_tick(column, stem, option=column.text.removeprefix(f"{stem}/"))
        if stem in by_heading:
            by_heading[stem].leave_out("repeats the columns of its options")


def _stem(heading: str, headings: Container[str]) -> str:
    """Return what comes before the option in "question/option". Either part may hold a slash of its own."""
    openings = [heading[:place] for place, letter in enumerate(heading) if letter == "/"]
    return next((opening for opening in openings if opening in headings), heading.rpartition("/")[0])


def _split_at_spaces(column: Column) -> None:
    """Split the cells of a select-all, if each word of its longer cells is also somebody's whole answer."""
    labels = column.cells.counts
    if all(word in labels for label in labels for word in label.split()):
        column.cells = column.cells.relabel(lambda label: label.replace(" ", JOIN))


KOBO = Tool(
    name="KoboToolbox",
    signs=("_uuid", "_submission_time", "_validation_status", "_submitted_by", "__version__", "meta/instanceID"),
    series_sign=r"\w+(/\w+)+",
    id="_id|KEY",
    bookkeeping={
        TIME: "start|end|today|_submission_time",
        IDENTIFYING: (
            "_submitted_by|username|deviceid|subscriberid|simserial|phonenumber"
            "|_.*_(latitude|longitude|altitude|precision)"
        ),
        INTERVIEW: (
            r"_(uuid|validation_status|status|notes|tags|index|duration|xform_id\w*|parent_\w+|submission_\w+)"
            r"|_+version_*\d*|(meta|formhub)/.*|audit(_URL)?"
        ),
    },
    blanks=("n/a",),
    refine=_refine,
)
