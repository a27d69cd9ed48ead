"""Opens delimited text, workbooks and Parquet, and finds the row where the table starts."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import filterfalse, islice
from pathlib import Path
from typing import TextIO, cast

import pandas as pd

from narriva.errors import NarrivaError
from narriva.text import MAX_BYTES, read_text, tidy

MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_CELL = 20_000
SURVEYMONKEY_SUBHEADINGS = ("Response", "Open-Ended Response")
"""What SurveyMonkey's second header row says under a question that has no items."""
_SAMPLE_ROWS = 50
_MOST_CELLS_AT_ONCE = 30_000_000
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_NOT_TABLES = {
    ".zip": "is an archive. Unpack it, and name the survey file inside",
    ".qsf": "defines a questionnaire but holds no answers. Name the export, and keep this file beside it",
    ".json": "is JSON, not a table. Export the survey as CSV",
    ".pdf": "is a document, not a table. Export the survey as CSV",
    ".html": "is a web page, not a table. Export the survey as CSV",
}


def read_file(path: Path) -> pd.DataFrame:
    """Return the cells as they were saved, named by the first header row and indexed by their row in the file."""
    suffix = path.suffix.lower()
    if suffix in _NOT_TABLES:
        raise NarrivaError(f"{path} {_NOT_TABLES[suffix]}.")
    if suffix in _WORKBOOKS:
        return _workbook(path)
    if suffix == ".parquet":
        return _parquet(path)
    return _delimited(path)


def check_size(name: object, rows: int, columns: int) -> None:
    """Raise an error if a table has too many rows or columns."""
    for count, limit, unit in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise NarrivaError(f"{name} has {count:,} {unit}; the limit is {limit:,}.")


@contextmanager
def opening(path: Path, kind: str) -> Iterator[None]:
    """Refuse a file that is too large, and turn any library's error about a damaged file into a `NarrivaError`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise NarrivaError(f"{path} is larger than the limit of {MAX_BYTES / 1e9:.0f} GB.")
        yield
    except NarrivaError:
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or tidy(str(error))[:200].rstrip(".")
        raise NarrivaError(f"{path} cannot be read as {kind}: {cause}.") from error


def _workbook(path: Path) -> pd.DataFrame:
    """Read the sheet with the most cells."""
    with opening(path, "a workbook"):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                    raise NarrivaError(f"{path} unpacks to more than the limit of {MAX_BYTES / 1e9:.0f} GB.")
        sheets = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="calamine")
    table = max(sheets.values(), key=lambda sheet: sheet.size)
    check_size(path, *table.shape)
    rows = table.head(_SAMPLE_ROWS).astype(str).to_numpy().tolist()
    start = _header_row(path, rows)
    return table.set_axis(table.index + 1).iloc[start + 1 :].set_axis(rows[start], axis=1)


def _parquet(path: Path) -> pd.DataFrame:
    from pyarrow import parquet

    with opening(path, "Parquet"):
        stored = parquet.read_metadata(path)
        check_size(path, stored.num_rows, stored.num_columns)
        return numbered(pd.read_parquet(path))


def numbered(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with its rows numbered from 1. A named index becomes a column."""
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    if named:
        table = table.reset_index(named)
    return table.set_axis(range(1, len(table) + 1))


def _delimited(path: Path) -> pd.DataFrame:
    # Excel may name the separator on a first line. It is blanked, not removed, so that rows keep their numbers.
    text = read_text(path)
    if named := re.match(r"sep=.\s*\n", text):
        text = "\n" + text[named.end() :]
    try:
        samples = {separator: _sample(text, separator) for separator in ",;\t"}
        separator = max(samples, key=lambda separator: _regularity(samples[separator]))
        rows = samples[separator]
        start = _header_row(path, rows)
        width = max(map(len, rows))
        lines = text.count("\n")
        check_size(path, lines, width)
        table = _parse_as_categories(text, separator, lines, width)
    except (csv.Error, pd.errors.ParserError) as error:
        raise NarrivaError(f"{path} is not a well-formed table: {tidy(str(error))}.") from error
    header = rows[start]
    table.index += 1
    table = table.iloc[start + 1 :].set_axis(header + [""] * (width - len(header)), axis=1)
    too_long = table.iloc[:, len(header) :].astype(str).ne("").any(axis=1)
    if too_long.any():
        raise NarrivaError(f"{path}: row {too_long.idxmax()} has more cells than the header. Check its quotes.")
    for name, column in table.items():
        _check_no_garbled_twins(path, str(name), column)
    return table


def _check_no_garbled_twins(path: Path, name: str, column: pd.Series) -> None:
    """Raise an error if a column has an answer both intact and garbled, which would count as two options."""
    labels = column.cat.categories
    for label in filterfalse(str.isascii, labels.tolist()):
        garbled = label.encode().decode("cp1252", errors="replace")
        if garbled in labels and column.eq(label).any() and column.eq(garbled).any():
            raise NarrivaError(
                f'{path} mixes two encodings: in "{name}", row {column.eq(label).idxmax()} has "{label}" and row '
                f'{column.eq(garbled).idxmax()} has "{garbled}". Retype the odd one, and save the file as UTF-8.'
            )


class _TextStream(io.TextIOBase):
    """Reads a text and then an ending, piece by piece. `StringIO` would first copy the text at four times its size."""

    def __init__(self, text: str, ending: str) -> None:
        self._text = text
        self._ending = ending
        self._position = 0

    def read(self, size: int | None = -1, /) -> str:
        if size is None or size < 0:
            size = len(self._text) + len(self._ending)
        piece = self._text[self._position : self._position + size]
        self._position += len(piece)
        room = size - len(piece)
        piece += self._ending[:room]
        self._ending = self._ending[room:]
        return piece


def _parse_as_categories(text: str, separator: str, lines: int, width: int) -> pd.DataFrame:
    """Return every row of the text, headers included, as `width` categorical columns."""
    # pandas makes numbers of a column that holds nothing else, so that "007" becomes 7. A last row of text stops it.
    row_of_text = separator.join("x" for _ in range(width))
    table = pd.read_csv(
        cast(TextIO, _TextStream(text, ending=row_of_text if text.endswith("\n") else f"\n{row_of_text}")),
        sep=separator,
        names=range(width),
        dtype="category",
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
        # Reading in chunks saves memory, but joining their categories doubles the time.
        low_memory=lines * width > _MOST_CELLS_AT_ONCE,
    )
    return table.iloc[:-1]


def _sample(text: str, separator: str) -> list[list[str]]:
    """Return the first rows of the text, as this separator would split them."""
    rows: list[list[str]] = []
    lines = io.StringIO(text[:5_000_000], newline="")
    try:
        rows.extend(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), _SAMPLE_ROWS))
    except csv.Error:
        # With the wrong separator, a long row is one cell past the module's limit.
        return rows or [[text[: MAX_CELL + 1]]]
    return rows


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """Return how many rows share the commonest width, and that width. The true separator scores highest."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _header_row(path: Path, rows: Sequence[Sequence[str]]) -> int:
    """Return the index of the header row. A title or a note above it fills far fewer cells than a table's row."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise NarrivaError(f"{path} is empty.")
    first = next(place for place, count in enumerate(filled) if count > max(filled) / 2 or count == max(filled))
    if first and filled[first - 1] > 1:
        for wording, subheading in zip(rows[first - 1], rows[first], strict=False):
            if wording.strip() and subheading in SURVEYMONKEY_SUBHEADINGS:
                return first - 1
    # A header that words each grid once is mostly blank too, but it names the id column, which the next leaves blank.
    for above in range(max(first - 2, 0), first):
        id_column = next((place for place, cell in enumerate(rows[above]) if cell.strip()), 0)
        blank_below_id = not "".join(rows[above + 1][: id_column + 1]).strip()
        if filled[above] > 1 and filled[above + 1] and blank_below_id:
            return above
    return first
