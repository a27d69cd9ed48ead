"""Reads Qualtrics exports: a row of tags, a row of wording and, in CSV, a row of import ids."""

import re
from collections import defaultdict
from pathlib import Path

from narriva.surveys.column import ATTRIBUTE, FREE_TEXT, Column, Export
from narriva.surveys.formats.plain import has_wording_row
from narriva.surveys.formats.qsf import wording
from narriva.surveys.formats.qsf_join import Origin, find_questionnaire, join
from narriva.surveys.inference.names import INTERVIEW, TIME, plain
from narriva.surveys.inference.roles import FACTOR
from narriva.surveys.tables import Table

_METADATA_COLUMNS = {
    "start date", "end date", "response type", "recorded date", "response id", "response set", "ipaddress",
    "ip address", "distribution channel", "duration in seconds", "external data reference",
}  # fmt: skip
_STATUSES = {"1": "Survey Preview", "2": "Survey Test", "9": "Preview Spam", "17": "Offline Preview"}
_TYPED = re.compile(r"_TEXT\b|_TEXT_")
_TYPED_WORDING = re.compile(r" ?- ?(Text|TEXT)$")
_NOT_ANSWERS = {
    r"_DO(_|$)|^DO-": "a display order",
    r"_(FIRST_CLICK|LAST_CLICK|PAGE_SUBMIT|CLICK_COUNT)$": TIME,
    r"_(BROWSER|VERSION|OS|RESOLUTION|FLASH|JAVA|USERAGENT|Browser|Version|Operating System|Resolution)$": (
        "about the browser, not an answer"
    ),
    r"_(FILE_\w+|NPS_GROUP)$|\w(Topics|Sentiment\w*)$": "derived by Qualtrics, not an answer",
}


def recognises(table: Table) -> bool:
    if any("ImportId" in cell for cell in table.row(0)[:3] + table.row(1)[:3]):
        return True
    for name, cell in zip(table.names, table.row(1), strict=True):
        if name in ("ResponseId", "ResponseID") and cell.startswith("R_"):
            return True
    metadata_by_row = ({plain(cell) for cell in row[:20]} & _METADATA_COLUMNS for row in (table.names, table.row(0)))
    return max(map(len, metadata_by_row)) >= 3 and "collector id" not in map(plain, table.names)


def read(table: Table, qsf: Path | None, path: Path | None) -> Export:
    """Read an export with its QSF, if one fits. People delete header rows, so only the row of tags is needed."""
    import_row = _import_id_row(table)
    if import_row is None:
        has_wording = _has_wording(table)
        skip = 1 if has_wording else 0
        origins = [Origin()] * len(table.names)
    else:
        has_wording = import_row > 0
        skip = import_row + 1
        origins = [Origin.parse(cell) for cell in table.row(import_row)]
    texts = table.row(0) if has_wording else table.names
    columns = [
        Column(name, wording(text) or name, cells[skip:])
        for name, text, cells in zip(table.names, texts, table.columns, strict=True)
    ]
    export = Export("Qualtrics", columns, table.rows[skip:])
    questionnaire, origins = find_questionnaire(qsf, path, table.names, origins)
    for column, origin in zip(columns, origins, strict=True):
        interpret(column, origin.whole)
        if not column.use and _is_embedded_data(column, origin, has_wording=has_wording):
            column.use = ATTRIBUTE
            column.reason = FACTOR
            column.text = column.name
    if questionnaire:
        join(export, origins, questionnaire)
    else:
        _without_questionnaire(export, origins)
    return export


def interpret(column: Column, import_id: str = "") -> None:
    """Apply what Qualtrics' column names and suffixes say about a column. They survive an export to SPSS."""
    name = import_id or column.name
    column.text = wording(re.sub(r" - Selected Choice\b", "", column.text))
    if name in ("_recordId", "responseId", "ResponseId") or column.text == "ResponseID":
        column.use_as_id()
    elif "status" in (import_id, column.text.casefold()) or column.text == "Response Type":
        column.cells = column.cells.relabel(lambda code: _STATUSES.get(code, code))
        column.leave_out(INTERVIEW)
    elif reason := next((why for pattern, why in _NOT_ANSWERS.items() if re.search(pattern, name)), None):
        column.leave_out(reason)
    elif _TYPED.search(name) or _TYPED.search(column.name) or _TYPED_WORDING.search(column.text):
        column.leave_out(FREE_TEXT)
    elif "-99" in column.cells.counts:
        column.cells = column.cells.relabel(lambda label: "" if label == "-99" else label)


def _import_id_row(table: Table) -> int | None:
    for place in (0, 1):
        if any("ImportId" in cell for cell in table.row(place)):
            return place
    return None


def _is_embedded_data(column: Column, origin: Origin, *, has_wording: bool) -> bool:
    """Return whether the survey's flow set this column, so that it is no answer."""
    if re.match(r"Q\d", column.name):
        return False
    if origin.whole:
        return not origin.question
    return has_wording and column.text == column.name


def _has_wording(table: Table) -> bool:
    """Return whether a row of wording follows the tags, in an export without import ids."""
    dates = [cell for name, cell in zip(table.names, table.row(0), strict=True) if "date" in plain(name).split()]
    if dates:
        return not any(map(str.isdigit, "".join(dates)))
    return bool({plain(cell) for cell in table.row(0)} & (_METADATA_COLUMNS - {"ip address"})) or has_wording_row(table)


def _without_questionnaire(export: Export, origins: list[Origin]) -> None:
    """Work out from the headers alone some of what a QSF would tell."""
    _leave_out_form_fields(export)
    for turns in _loops(export, origins):
        _move_loop_field_to_context(turns)
    name_by_id = {origin.whole: column.name for column, origin in zip(export.columns, origins, strict=True)}
    undecided = export.used_as("")
    for column in undecided:
        column.text = re.sub(r"(?<=\$\{)QID\d+(?=\})", lambda match: name_by_id.get(match[0], match[0]), column.text)
    answers = [label for column in undecided for label in list(column.cells.counts)[:20]]
    if answers and all(re.fullmatch(r"[-\d.,]+", label) for label in answers):
        export.notes.append("The answers are codes. Put the survey's QSF file beside the export to get their labels.")


def _leave_out_form_fields(export: Export) -> None:
    """Leave out the columns that have a tag in their wording and share their stem with a column of free text."""
    free_text_stems = {column.text.rpartition(" - ")[0] for column in export.columns if column.reason == FREE_TEXT}
    for column in export.used_as(""):
        stem = column.text.rpartition(" - ")[0]
        if stem and stem in free_text_stems and " - Q" in column.text:
            column.leave_out(FREE_TEXT)


def _loops(export: Export, origins: list[Origin]) -> list[list[Column]]:
    """Return the columns of each looped question, one for each turn, such as `1_Q3` and `2_Q3`."""
    turns: dict[str, list[Column]] = defaultdict(list)
    for column, origin in zip(export.columns, origins, strict=True):
        if looped := re.fullmatch(r"\d+_(.+)", origin.whole or column.name):
            turns[looped[1]].append(column)
    return list(turns.values())


def _move_loop_field_to_context(turns: list[Column]) -> None:
    """Make context of the loop's first field, which is the one part of the header that differs between turns."""
    parts_by_turn = [column.text.split(" - ") for column in turns]
    differing = [place for place, texts in enumerate(zip(*parts_by_turn, strict=False)) if len(set(texts)) > 1]
    if len(differing) != 1:
        return
    for column, parts in zip(turns, parts_by_turn, strict=True):
        value = parts.pop(differing[0])
        column.context["loop"] = value
        column.text = " - ".join(parts).replace("${1}", value)
