"""Turns a file or a DataFrame into columns of tidy text."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from narriva.arrays import Flags, Ints
from narriva.errors import NarrivaError, about
from narriva.surveys.cells import Cells
from narriva.surveys.files import MAX_CELL, check_size, numbered, read_file
from narriva.surveys.question import join_options
from narriva.text import fold, tidy

Source = str | Path | pd.DataFrame
_ROWS_CHECKED_FOR_LISTS = 1000
_UNNAMED = re.compile(r"Unnamed: \d+")


@dataclass(frozen=True, eq=False)
class Table:
    """A file's cells as tidy text, before its format is known.

    `names` come from the first header row, and may be blank or repeated. Further header rows are still in `columns`.
    """

    names: list[str]
    columns: list[Cells]
    rows: Ints
    """Each row's number in the file."""
    raw: pd.DataFrame
    empty_rows: int = 0

    def row(self, place: int) -> list[str]:
        return [column.at(place) for column in self.columns]

    def without_footer(self) -> "Table":
        """Return the table without any notes below it. A row of totals is an error, since there may be other sums."""
        first_cell, *other_cells = self.row(len(self.rows) - 1)
        if self.columns[0].counts.get(first_cell) != 1 or len(self.rows) < 2:
            return self
        if fold(first_cell).rstrip(":") in ("total", "totals", "sum", "mean", "average"):
            raise NarrivaError(f'row {self.rows[-1]} is "{first_cell}", not a respondent. Delete it.')
        could_be_an_id = len(first_cell.split()) < 3 and any(map(str.isalnum, first_cell))
        if len(other_cells) < 2 or any(other_cells) or could_be_an_id:
            return self
        return replace(self, columns=[cells[:-1] for cells in self.columns], rows=self.rows[:-1]).without_footer()

    def frame(self) -> pd.DataFrame:
        """Categorical columns with "" for a blank, indexed by row number."""
        return pd.DataFrame({name: cells.series(self.rows) for name, cells in self.by_name().items()})

    def by_name(self) -> dict[str, Cells]:
        """Return the columns by name. Raise an error if two have the same."""
        names = [name or f"column {place}" for place, name in enumerate(self.names, 1)]
        for place, name in enumerate(names):
            if name in names[:place]:
                raise NarrivaError(f'it has two columns named "{name}". Rename one.')
        return dict(zip(names, self.columns, strict=True))


def source_name(source: Source) -> str:
    """Return what an error message calls the source."""
    return "The table" if isinstance(source, pd.DataFrame) else str(source)


def read_table(source: Source) -> Table:
    """Read a table, leaving out empty rows, repeats of the header, and columns that have neither name nor cells."""
    raw = numbered(source) if isinstance(source, pd.DataFrame) else read_file(Path(source))
    check_size(source_name(source), *raw.shape)
    names = [_column_name(header) for header in raw.columns]
    raw = _with_options_joined(raw, names)
    columns = [_cells(raw.iloc[:, place]) for place in range(len(names))]
    _check_cell_lengths(source, names, columns)

    used = [place for place, cells in enumerate(columns) if names[place] or cells.labels]
    if len(used) < len(columns):
        names = [names[place] for place in used]
        columns = [columns[place] for place in used]
        raw = raw.iloc[:, used]

    filled = np.zeros(len(raw), dtype=bool)
    for cells in columns:
        filled |= cells.given
    keep = filled & ~_repeated_headers(names, columns, len(raw))
    if not keep.any():
        raise NarrivaError(f"{source_name(source)} has no rows of data.")
    if not keep.all():
        columns = [cells[keep] for cells in columns]
    return Table(names, columns, rows=raw.index.to_numpy()[keep], raw=raw, empty_rows=int((~filled).sum()))


def read_both(source: Source) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read a table with one header row, and return it twice: as tidy text, and with its cells as they were given."""
    table = read_table(source)
    with about(source_name(source)):
        frame = table.frame()
    return frame, table.raw.loc[frame.index].set_axis(frame.columns, axis=1)


def _with_options_joined(raw: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Return a table of questions with each list in its column "options" written as a file would have it."""
    folded = [fold(name) for name in names]
    if "question" not in folded or "options" not in folded:
        return raw
    place = folded.index("options")
    column = raw.iloc[:, place]
    if column.dtype != object or not any(map(pd.api.types.is_list_like, column)):
        return raw
    cells = [join_options(list(map(str, cell))) if pd.api.types.is_list_like(cell) else cell for cell in column]
    joined = raw.copy(deep=False)
    joined.isetitem(place, np.array(cells, dtype=object))
    return joined


def _cells(column: pd.Series) -> Cells:
    if column.dtype == object and any(
        isinstance(cell, list | np.ndarray) for cell in column.head(_ROWS_CHECKED_FOR_LISTS)
    ):
        # Parquet and DataFrames hold a select-all as a list.
        column = column.map(lambda cell: ";".join(map(str, cell)) if isinstance(cell, list | np.ndarray) else cell)
    return Cells.of(column)


def _column_name(header: object) -> str:
    """Return the header as tidy text, or "" if pandas made it up for a blank."""
    name = tidy(str(header))
    return "" if _UNNAMED.fullmatch(name) else name


def _check_cell_lengths(source: Source, names: list[str], columns: list[Cells]) -> None:
    for name, cells in zip(names, columns, strict=True):
        if max(map(len, (name, *cells.labels))) > MAX_CELL:
            raise NarrivaError(
                f'{source_name(source)}: a cell of "{name[:80]}" is past the limit of {MAX_CELL:,} letters.'
            )


def _repeated_headers(names: list[str], columns: list[Cells], size: int) -> Flags:
    """Return a mask of the rows that repeat the header, as happens where files were joined."""
    is_header = np.ones(size, dtype=bool)
    for name, cells in zip(names, columns, strict=True):
        is_header &= cells.among([name])
        if not is_header.any():
            break
    return is_header
