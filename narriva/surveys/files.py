"""Opens delimited text, workbooks and Parquet, and finds the row where the table starts."""

import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import pandas as pd
from pandas.api.types import union_categoricals

from narriva.errors import NarrivaError
from narriva.text import MAX_BYTES, read_text, tidy

MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_CELL = 20_000
_SAMPLE_ROWS = 50
_CELLS_AT_ONCE = 3_000_000
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_NOT_TABLES = {
    ".zip": "is an archive. Unpack it, and name the survey file inside",
    ".qsf": "defines a questionnaire but holds no answers. Name the export, and keep this file beside it",
    ".json": "is JSON, not a table. Export the survey as CSV",
    ".pdf": "is a document, not a table. Export the survey as CSV",
    ".html": "is a web page, not a table. Export the survey as CSV",
}


def read_file(path: Path) -> pd.DataFrame:
    """The cells as they were saved, under the first header row, and indexed by their row in the file."""
    suffix = path.suffix.lower()
    if suffix in _NOT_TABLES:
        raise NarrivaError(f"{path} {_NOT_TABLES[suffix]}.")
    return _workbook(path) if suffix in _WORKBOOKS else _parquet(path) if suffix == ".parquet" else _delimited(path)


def check_size(name: object, rows: int, columns: int) -> None:
    for count, limit, unit in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if count > limit:
            raise NarrivaError(f"{name} has {count:,} {unit}; the limit is {limit:,}.")


@contextmanager
def opening(path: Path, kind: str) -> Iterator[None]:
    """Each library has its own errors for a damaged file."""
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
    """The sheet with the most cells."""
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
    """With a named index as a column, and rows numbered from 1."""
    named = [name for name in table.index.names if name is not None and name not in table.columns]
    return (table.reset_index(named) if named else table).set_axis(range(1, len(table) + 1))


def _delimited(path: Path) -> pd.DataFrame:
    text = re.sub(r"\Asep=.\s*\n", "\n", read_text(path), count=1)
    try:
        samples = {separator: _sample(text, separator) for separator in ",;\t"}
        separator = max(samples, key=lambda separator: _regularity(samples[separator]))
        rows = samples[separator]
        start, width = _header_row(path, rows), max(map(len, rows))
        check_size(path, text.count("\n"), width)
        # pandas' own chunks are so small that joining their categories doubles the time.
        chunks = pd.read_csv(
            io.BytesIO(text.encode()), sep=separator, names=range(width), dtype="category", na_filter=False,
            skip_blank_lines=False, skipinitialspace=True, low_memory=False, chunksize=_CELLS_AT_ONCE // width,
        )  # fmt: skip
        parts = zip(*([column.array for _, column in chunk.items()] for chunk in chunks), strict=True)
        table = pd.DataFrame({place: union_categoricals(list(own)) for place, own in enumerate(parts)})
    except (csv.Error, pd.errors.ParserError) as error:
        raise NarrivaError(f"{path} is not a well-formed table: {tidy(str(error))}.") from error
    table.index += 1
    table = table.iloc[start + 1 :].set_axis(rows[start] + [""] * (width - len(rows[start])), axis=1)
    spilled = table.iloc[:, len(rows[start]) :].astype(str).ne("").any(axis=1)
    if spilled.any():
        raise NarrivaError(f"{path}: row {spilled.idxmax()} has more cells than the header. Check its quotes.")
    return table


def _sample(text: str, separator: str) -> list[list[str]]:
    rows: list[list[str]] = []
    lines = io.StringIO(text[:5_000_000], newline="")
    try:
        rows.extend(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), _SAMPLE_ROWS))
    except csv.Error:
        # With the wrong separator, a long row is one cell past the module's limit.
        return rows or [[text[: MAX_CELL + 1]]]
    return rows


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows share the commonest width, and that width. The true separator gives the most."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _header_row(path: Path, rows: Sequence[Sequence[str]]) -> int:
    """A title or a note above the header fills far fewer cells than the rows of the table do."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise NarrivaError(f"{path} is empty.")
    first = next(place for place, count in enumerate(filled) if count > max(filled) / 2 or count == max(filled))
    # A header that words each grid once is mostly blank too, but it names the id column, which the next leaves blank.
    for above in range(max(first - 2, 0), first):
        lead = next((place for place, cell in enumerate(rows[above]) if cell.strip()), 0)
        if filled[above] > 1 and filled[above + 1] and not "".join(rows[above + 1][: lead + 1]).strip():
            return above
    return first
