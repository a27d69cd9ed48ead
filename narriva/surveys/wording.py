"""Takes the questions' wording from a separate table of codes and texts."""

from collections.abc import Sequence
from pathlib import Path

from narriva.errors import NarrivaError
from narriva.surveys.column import Export
from narriva.surveys.formats.markup import unmarked
from narriva.surveys.inference.names import plain
from narriva.surveys.tables import read_table
from narriva.text import fold

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
_TEXT_HEADINGS = (
    "question text", "item text", "wording", "text", "question", "variable label", "label", "description",
)  # fmt: skip


def apply_wording(export: Export, path: Path) -> None:
    """Give each column that the table names its text. This comes before inference, which reads the wording."""
    table = read_table(path)
    # The first row counts as data too, since such a table may have no header.
    table_columns = [(name, *cells.strings()) for name, cells in zip(table.names, table.columns, strict=True)]
    known = {fold(heading) for column in export.columns for heading in (column.name, column.text)}
    codes = max(table_columns, key=lambda cells: len(known.intersection(map(fold, cells))))
    others = [cells for cells in table_columns if cells is not codes]
    if not others or known.isdisjoint(map(fold, codes)):
        raise NarrivaError(f"{path} needs one column with the names of the survey's columns, and one with their texts.")
    headings = {heading for column in export.columns for heading in (column.name, column.text)}
    texts: dict[str, str] = {}
    for code, text in zip(codes, _text_column(others), strict=True):
        if code and text and texts.setdefault(code, text) != text and code in headings:
            raise NarrivaError(f'{path} gives "{code}" two different texts. Keep one.')
    in_any_case = {fold(code): text for code, text in texts.items()}
    for column in export.columns:
        text = texts.get(column.name) or in_any_case.get(fold(column.name)) or in_any_case.get(fold(column.text), "")
        column.text = unmarked(text) or column.text
        if not column.text.startswith(column.stem):
            column.stem = ""
    export.wording_table = path.resolve()


def _text_column(table_columns: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """Return the column that is headed as wording, or else the one with the most different text."""
    by_heading = {plain(cells[0]): cells for cells in table_columns}
    for heading in _TEXT_HEADINGS:
        if heading in by_heading:
            return by_heading[heading]
    return max(table_columns, key=lambda cells: sum(map(len, set(cells))))
