"""Takes the questions' wording from a separate table of codes and texts."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from narriva.errors import NarrivaError
from narriva.surveys.column import TICK, Column, Doubt, Export, column_lines
from narriva.surveys.formats.markup import unmarked
from narriva.surveys.inference.derived import DERIVED
from narriva.surveys.inference.names import IDENTIFYING, plain
from narriva.surveys.tables import read_table
from narriva.text import fold, whole

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
_TEXT_HEADINGS = (
    "question text", "item text", "wording", "text", "question", "variable label", "field label", "label",
    "description",
)  # fmt: skip
_DICTIONARY = re.compile(r"code.?book|dictionary|xls.?form|variables|questions|wording", re.I)
_REDCAP_CHOICES = "choices calculations or slider labels"
_REDCAP_IDENTIFIER = "identifier"
_REDCAP_FIELD_TYPE = "field type"


def dictionaries_beside(path: Path, *, any_workbook: bool) -> list[str]:
    """Return the names of the tables beside a survey file that may hold its wording."""
    tables = [other for other in path.parent.glob("*") if other.suffix.lower() in TABLE_SUFFIXES]
    return sorted(
        table.name
        for table in tables
        if table.stem != path.stem and (_DICTIONARY.search(table.stem) or (any_workbook and ".xls" in table.suffix))
    )


def apply_wording(export: Export, path: Path) -> None:
    """Give each column that the table names its text. This comes before inference, which reads the wording."""
    table = read_table(path)
    # The first row counts as data too, since such a table may have no header.
    table_columns = [(name, *cells.strings()) for name, cells in zip(table.names, table.columns, strict=True)]
    known = {fold(heading) for column in export.columns for heading in (column.name, column.text, column.stem)} - {""}
    codes = max(table_columns, key=lambda cells: len(known.intersection(map(fold, cells))))
    others = [cells for cells in table_columns if cells is not codes]
    if not others or known.isdisjoint(map(fold, codes)):
        raise NarrivaError(f"{path} needs one column with the names of the survey's columns, and one with their texts.")
    texts = _text_column(others)
    rows: dict[str, int] = {}
    ambiguous = set()
    for row, (code, text) in enumerate(zip(codes, texts, strict=True)):
        if code and text and texts[rows.setdefault(code, row)] != text:
            ambiguous.add(fold(code))
    rows = {fold(code): row for code, row in rows.items()} | rows
    for column in export.columns:
        codes_to_try = (column.name, fold(column.name), fold(column.text))
        if fold(column.name) in ambiguous or fold(column.text) in ambiguous:
            reason = f"{path.name} gives it two different texts, and neither was taken. Give the right one."
            export.doubts.append(Doubt(column.name, reason, column_lines({column.name: {"text": column.text}})))
        elif code := next((code for code in codes_to_try if code in rows), ""):
            _reword(column, texts[rows[code]])
            _apply_redcap_field(column, {plain(cells[0]): cells[rows[code]] for cells in others})
        elif column.kind == TICK and column.stem in rows:
            row = rows[column.stem]
            _reword_box(column, texts[row], _choices({plain(cells[0]): cells[row] for cells in others}))
    export.wording_table = path.resolve()


def _reword(column: Column, text: str) -> None:
    column.text = unmarked(text) or column.text
    if not column.text.startswith(column.stem):
        column.stem = ""


def _reword_box(column: Column, question: str, choices: Mapping[str, str]) -> None:
    """Word one option of a select-all, such as `apps___2` or `apps/maps`, from the row of its question."""
    code = column.name.removeprefix(column.stem).lstrip("_/")
    column.stem = unmarked(question) or column.stem
    column.text = f"{column.stem} - {choices.get(code, code)}"


def _apply_redcap_field(column: Column, field: Mapping[str, str]) -> None:
    """Apply what a row of REDCap's data dictionary says besides the wording. `field` holds its cells by heading."""
    if column.use or _REDCAP_CHOICES not in field:
        return
    choices = _choices(field)
    if field.get(_REDCAP_IDENTIFIER) == "y":
        column.leave_out(IDENTIFYING)
    elif field.get(_REDCAP_FIELD_TYPE) in ("calc", "checkbox"):
        # REDCap exports no column under the bare name of a checkbox field, so somebody summed its boxes.
        column.leave_out(DERIVED)
    elif choices and all(whole(code) in choices for code in column.cells.counts):
        column.cells = column.cells.relabel(lambda code: choices[whole(code)])
        column.options = tuple(dict.fromkeys(choices.values()))


def _choices(field: Mapping[str, str]) -> dict[str, str]:
    """Return each code's label, from a REDCap field's "1, Never | 2, Sometimes"."""
    if field.get(_REDCAP_FIELD_TYPE) == "yesno":
        return {"1": "Yes", "0": "No"}
    pairs = re.findall(r"(?:^|\|) ?(-?\w+) ?, ?([^|]+)", field.get(_REDCAP_CHOICES, ""))
    return {code: unmarked(label).strip() or code for code, label in pairs}


def _text_column(table_columns: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """Return the column that is headed as wording, or else the one with the most different text."""
    by_heading = {plain(cells[0]): cells for cells in table_columns}
    # An XLSForm in several languages has "label::English" and so on.
    for cells in table_columns:
        if cells[0].startswith("label::"):
            by_heading.setdefault("label", cells)
    for heading in _TEXT_HEADINGS:
        if heading in by_heading:
            return by_heading[heading]
    return max(table_columns, key=lambda cells: sum(map(len, set(cells))))
