"""Turns a file or a DataFrame into columns of tidy text, and writes a table back."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from narriva.arrays import Flags, Ints
from narriva.errors import NarrivaError, about
from narriva.surveys.cells import Cells
from narriva.surveys.files import MAX_CELL, check_size, numbered, read_file
from narriva.text import fold, tidy

Source = str | Path | pd.DataFrame
_FORMULA = re.compile(r"[=@]|[-+](?![-+\d.,| ]*$)")
_LOOKED_AT = 1000
_UNNAMED = re.compile(r"Unnamed: \d+")


@dataclass(frozen=True, eq=False)
class Table:
    """The first header row gives `names`, which may be blank or repeated. Any further ones are still in `columns`."""

    names: list[str]
    columns: list[Cells]
    rows: Ints
    """Each row's number in the file."""
    raw: pd.DataFrame
    empty_rows: int = 0

    def row(self, place: int) -> list[str]:
        return [column.at(place) for column in self.columns]

    def without_footer(self) -> "Table":
        """A note below the table is no respondent. Totals are refused, since they may not be the only sums there."""
        last, *rest = self.row(len(self.rows) - 1)
        if self.columns[0].counts.get(last) != 1 or len(self.rows) < 2:
            return self
        if fold(last).rstrip(":") in ("total", "totals", "sum", "mean", "average"):
            raise NarrivaError(f'row {self.rows[-1]} is "{last}", not a respondent. Delete it.')
        if len(rest) < 2 or any(rest) or (len(last.split()) < 3 and any(map(str.isalnum, last))):
            return self
        return replace(self, columns=[cells[:-1] for cells in self.columns], rows=self.rows[:-1]).without_footer()

    def frame(self) -> pd.DataFrame:
        """Categorical columns with "" for a blank, indexed by row number."""
        names = [name or f"column {place}" for place, name in enumerate(self.names, 1)]
        for name in (name for place, name in enumerate(names) if name in names[:place]):
            raise NarrivaError(f'it has two columns named "{name}". Rename one.')
        return pd.DataFrame({name: cells.series(self.rows) for name, cells in zip(names, self.columns, strict=True)})


def source_name(source: Source) -> str:
    return "The table" if isinstance(source, pd.DataFrame) else str(source)


def read_table(source: Source) -> Table:
    """Without empty rows, repeats of the header, or columns that have neither name nor cells."""
    raw = numbered(source) if isinstance(source, pd.DataFrame) else read_file(Path(source))
    check_size(source_name(source), *raw.shape)
    names = ["" if _UNNAMED.fullmatch(name) else name for name in (tidy(str(header)) for header in raw.columns)]
    columns = [_cells(raw.iloc[:, place]) for place in range(len(names))]
    for name, cells in zip(names, columns, strict=True):
        if max(map(len, (name, *cells.labels))) > MAX_CELL:
            raise NarrivaError(
                f'{source_name(source)}: a cell of "{name[:80]}" is past the limit of {MAX_CELL:,} letters.'
            )
    places = [place for place, cells in enumerate(columns) if names[place] or cells.labels]
    names, columns = [names[place] for place in places], [columns[place] for place in places]
    filled = np.any([np.zeros(len(raw), dtype=bool), *(cells.given for cells in columns)], axis=0)
    if not (keep := filled & ~_repeats(names, columns, len(raw))).any():
        raise NarrivaError(f"{source_name(source)} has no rows of data.")
    columns = columns if keep.all() else [cells[keep] for cells in columns]
    raw = raw if len(places) == raw.shape[1] else raw.iloc[:, places]
    return Table(names, columns, raw.index.to_numpy()[keep], raw, int((~filled).sum()))


def read_both(source: Source) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A table with one header row as tidy text, and the same cells as they were given."""
    table = read_table(source)
    with about(source_name(source)):
        frame = table.frame()
    return frame, table.raw.loc[frame.index].set_axis(frame.columns, axis=1)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write CSV in which a spreadsheet runs nothing: text that would start a formula gets an apostrophe."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    table.astype(object).map(inert).rename(columns=inert).to_csv(path, index=False)


def _cells(column: pd.Series) -> Cells:
    if column.dtype == object and any(isinstance(cell, list | np.ndarray) for cell in column.head(_LOOKED_AT)):
        # Parquet and DataFrames hold a select-all as a list.
        column = column.map(lambda cell: ";".join(map(str, cell)) if isinstance(cell, list | np.ndarray) else cell)
    return Cells.of(column)


def _repeats(names: list[str], columns: list[Cells], size: int) -> Flags:
    """The header again, where files were joined."""
    same = np.ones(size, dtype=bool)
    for name, cells in zip(names, columns, strict=True):
        if not (same := same & cells.among([name])).any():
            break
    return same
