"""Reads Qualtrics exports: a row of tags, a row of wording and, in CSV, a row of import ids."""

import re
from collections import defaultdict
from pathlib import Path

from narriva.surveys.column import ATTRIBUTE, FREE_TEXT, ID, Column, Export
from narriva.surveys.formats.plain import has_wording_row
from narriva.surveys.formats.qsf import wording
from narriva.surveys.formats.qsf_join import Origin, find_questionnaire, join
from narriva.surveys.inference.names import bookkeeping, plain
from narriva.surveys.inference.roles import FACTOR
from narriva.surveys.tables import Table

_OWN_COLUMNS = {
    "start date", "end date", "response type", "recorded date", "response id", "response set", "ipaddress",
    "ip address", "distribution channel", "duration in seconds", "external data reference",
}  # fmt: skip
_STATUSES = {"1": "Survey Preview", "2": "Survey Test", "9": "Preview Spam", "17": "Offline Preview"}
_TYPED = re.compile(r"_TEXT\b|_TEXT_")
_TYPED_WORDING = re.compile(r" ?- ?(Text|TEXT)$")
_NOT_ANSWERS = {
    r"_DO(_|$)|^DO-": "a display order",
    r"_(FIRST_CLICK|LAST_CLICK|PAGE_SUBMIT|CLICK_COUNT)$": "a time or a timer",
    r"_(BROWSER|VERSION|OS|RESOLUTION|FLASH|JAVA|USERAGENT|Browser|Version|Operating System|Resolution)$": (
        "about the browser, not an answer"
    ),
    r"_(FILE_\w+|NPS_GROUP)$|\w(Topics|Sentiment\w*)$": "derived by Qualtrics, not an answer",
}


def recognises(table: Table) -> bool:
    if any("ImportId" in cell for cell in table.row(0)[:3] + table.row(1)[:3]):
        return True
    own = ({plain(cell) for cell in row[:20]} & _OWN_COLUMNS for row in (table.names, table.row(0)))
    return max(map(len, own)) >= 3 and "collector id" not in map(plain, table.names)


def read(table: Table, qsf: Path | None, path: Path | None) -> Export:
    """People delete header rows, so only the first is needed."""
    imports = next((place for place in (0, 1) if any("ImportId" in cell for cell in table.row(place))), None)
    skip = imports + 1 if imports is not None else int(_has_wording(table))
    texts = table.row(0) if skip and imports != 0 else table.names
    columns = [
        Column(name, wording(text) or name, cells[skip:])
        for name, text, cells in zip(table.names, texts, table.columns, strict=True)
    ]
    origins = [Origin.parse(cell) for cell in table.row(imports)] if imports is not None else [Origin()] * len(columns)
    export = Export("Qualtrics", columns, table.rows[skip:])
    questionnaire, origins = find_questionnaire(qsf, path, table.names, origins)
    for column, origin in zip(columns, origins, strict=True):
        interpret(column, origin.whole)
        embedded = not origin.question if origin.whole else texts is not table.names and column.text == column.name
        if not column.use and embedded and not re.match(r"Q\d", column.name):
            column.use, column.reason = ATTRIBUTE, FACTOR
            column.text = column.name if origin.whole else column.text
    if questionnaire:
        join(export, origins, questionnaire)
    else:
        _without_questionnaire(export, origins)
    return export


def interpret(column: Column, import_id: str = "") -> None:
    """What Qualtrics' own suffixes say. They outlive an export to SPSS."""
    name = import_id or column.name
    column.text = wording(re.sub(r" - Selected Choice\b", "", column.text))
    if name in ("_recordId", "responseId", "ResponseId") or column.text == "ResponseID":
        column.use, column.reason = ID, "the respondent's id"
    elif "status" in (import_id, column.text.casefold()) or column.text == "Response Type":
        column.cells = column.cells.relabel(lambda code: _STATUSES.get(code, code))
        column.leave_out(bookkeeping("status") or "")
    elif reason := next((reason for told, reason in _NOT_ANSWERS.items() if re.search(told, name)), None):
        column.leave_out(reason)
    elif _TYPED.search(name) or _TYPED.search(column.name) or _TYPED_WORDING.search(column.text):
        column.leave_out(FREE_TEXT)
    elif "-99" in column.cells.counts:
        column.cells = column.cells.relabel(lambda label: "" if label == "-99" else label)


def _has_wording(table: Table) -> bool:
    dates = [cell for name, cell in zip(table.names, table.row(0), strict=True) if "date" in plain(name).split()]
    if dates:
        return not any(map(str.isdigit, "".join(dates)))
    return bool({plain(cell) for cell in table.row(0)} & (_OWN_COLUMNS - {"ip address"})) or has_wording_row(table)


def _without_questionnaire(export: Export, origins: list[Origin]) -> None:
    """The header names a loop's first field, as the one part of the wording that differs between turns."""
    turns: dict[str, list[Column]] = defaultdict(list)
    typed = {column.text.rpartition(" - ")[0] for column in export.columns if column.reason == FREE_TEXT}
    for column, origin in zip(export.columns, origins, strict=True):
        if looped := re.fullmatch(r"\d+_(.+)", origin.whole or column.name):
            turns[looped[1]].append(column)
        if not column.use and column.text.rpartition(" - ")[0] in typed - {""} and " - Q" in column.text:
            column.leave_out(FREE_TEXT)
    for loop in turns.values():
        parts = [column.text.split(" - ") for column in loop]
        differing = [place for place, own in enumerate(zip(*parts, strict=False)) if len(set(own)) > 1]
        for column, own in zip(loop, parts, strict=True) if len(differing) == 1 else ():
            column.context["loop"] = value = own.pop(differing[0])
            column.text = " - ".join(own).replace("${1}", value)
    by_id = {origin.whole: column.name for column, origin in zip(export.columns, origins, strict=True)}
    for column in export.used_as(""):
        column.text = re.sub(r"(?<=\$\{)QID\d+(?=\})", lambda found: by_id.get(found[0], found[0]), column.text)
    answers = [label for column in export.used_as("") for label in list(column.cells.counts)[:20]]
    if answers and all(re.fullmatch(r"[-\d.,]+", label) for label in answers):
        export.notes.append("The answers are codes. Put the survey's QSF file beside the export to get their labels.")
