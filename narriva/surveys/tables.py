"""Turns a delimited file or a DataFrame into a table of tidy text, and writes one back."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from narriva.errors import NarrivaError
from narriva.text import read_text, tidy

Source = str | Path | pd.DataFrame
MAX_COLUMNS = 5_000
MAX_CELL = 20_000
_SAMPLE_ROWS = 50
_FORMULA = re.compile(r"[=@]|[-+](?![-+\d.,| ]*$)")


def source_name(source: Source) -> str:
    return "The table" if isinstance(source, pd.DataFrame) else str(source)


def read_table(source: Source) -> pd.DataFrame:
    """Categorical columns of tidy text, with "" for a blank, indexed by row number. Empty rows are dropped."""
    return read_both(source)[0]


def read_both(source: Source) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The tidy table, and the same cells as they were given."""
    raw = source.set_axis(range(1, len(source) + 1)) if isinstance(source, pd.DataFrame) else _parse(Path(source))
    columns: dict[str, pd.Series] = {}
    places = []
    for place, header in enumerate(raw.columns):
        name, column = tidy(str(header)), _tidy_column(raw.iloc[:, place])
        if not name and (column == "").all():
            continue
        name = name or f"column {place + 1}"
        if name in columns:
            raise NarrivaError(f'{source_name(source)} has two columns named "{name}". Rename one.')
        if max(map(len, column.cat.categories), default=0) > MAX_CELL:
            raise NarrivaError(f'{source_name(source)}: a cell of "{name}" is past the limit of {MAX_CELL:,} letters.')
        columns[name] = column
        places.append(place)
    table = pd.DataFrame(columns)
    table = table[(table != "").any(axis=1) & (table != list(columns)).any(axis=1)] if columns else table
    if table.empty:
        raise NarrivaError(f"{source_name(source)} has no rows of data.")
    return table, raw.iloc[:, places].loc[table.index].set_axis(table.columns, axis=1)


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write CSV in which a spreadsheet runs nothing: text that would start a formula gets an apostrophe."""

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    table.astype(object).map(inert).rename(columns=inert).to_csv(path, index=False)


def _parse(path: Path) -> pd.DataFrame:
    text = read_text(path)
    text = re.sub(r"\Asep=.\s*\n", "\n", text)
    try:
        samples = {separator: _sample(text, separator) for separator in ",;\t"}
        separator = max(samples, key=lambda separator: _regularity(samples[separator]))
        rows = samples[separator]
        if not any(map(any, rows)):
            raise NarrivaError(f"{path} is empty.")
        start = _header_row(rows)
        if len(rows[start]) > MAX_COLUMNS:
            raise NarrivaError(f"{path} has {len(rows[start]):,} columns; the limit is {MAX_COLUMNS:,}.")
        names = range(max(map(len, rows)))
        table = pd.read_csv(
            io.StringIO(text), sep=separator, names=names, dtype="category", na_filter=False, skip_blank_lines=False,
            skipinitialspace=True,
        )  # fmt: skip
    except (csv.Error, pd.errors.ParserError) as error:
        raise NarrivaError(f"{path} is not a well-formed table: {tidy(str(error))}.") from error
    table.index += 1
    table = table.iloc[start + 1 :].set_axis(rows[start] + [""] * (len(names) - len(rows[start])), axis=1)
    spilled = table.iloc[:, len(rows[start]) :].astype(str).ne("").any(axis=1)
    if spilled.any():
        raise NarrivaError(f"{path}: row {spilled.idxmax()} has more cells than the header. Check its quotes.")
    return table


def _sample(text: str, separator: str) -> list[list[str]]:
    lines = io.StringIO(text[:5_000_000], newline="")
    return list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), _SAMPLE_ROWS))


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows share the commonest width, and that width. The true separator gives the most."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _header_row(rows: list[list[str]]) -> int:
    """A title or a note above the header fills far fewer cells than the rows of the table do."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    return next(place for place, count in enumerate(filled) if count > max(filled) / 2 or count == max(filled))


def _tidy_column(column: pd.Series) -> pd.Series:
    codes, values = pd.factorize(column)
    whole = (int(value) if isinstance(value, float) and value.is_integer() else value for value in values)
    merged, labels = pd.factorize(np.array([*(tidy(str(value)) for value in whole), ""], dtype=object))
    return pd.Series(pd.Categorical.from_codes(merged[codes], pd.Index(labels)), index=column.index)
