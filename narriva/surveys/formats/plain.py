"""Reads a plain wide table: one row for each respondent, one column for each question."""

import re

import pandas as pd

from narriva.surveys.cells import Cells
from narriva.surveys.column import Column, Export
from narriva.surveys.inference.names import is_identifier, plain
from narriva.surveys.labels import number
from narriva.surveys.tables import Table

_ID_NAMES = ("id", "respondent", "respondent id", "participant", "participant id")
_FEWEST_ROWS_TO_TELL = 8
_UNIT = re.compile(
    r"[(\[]?(in )?(%|[$€£]|years?|yrs|months|weeks|days|hours|h|min(utes)?|s(ec(onds)?)?|ms|kg|cm|km|usd|eur"
    r"|gbp|percent|count|points|text|(likert|scale)( .{1,10})?|\d+ ?(-|–|to|\.\.) ?\d+|y(es)?/no?|0/1)[)\]]?",
    re.I,
)


def recognises(table: Table) -> bool:
    return True


def read(table: Table) -> Export:
    export = unassigned(table)
    id_columns = [column for column in export.columns if plain(column.name) in _ID_NAMES]
    if id_columns:
        id_columns[0].use_as_id()
    return export


def unassigned(table: Table) -> Export:
    """Return the table's columns with their wording and any declared order, but with no use decided."""
    has_units = _has_units_row(table)
    has_wording = not has_units and has_wording_row(table)
    skip = 1 if has_units or has_wording else 0
    texts = table.row(0) if has_wording else headings(table.names)
    columns = [
        Column(name, text or name, cells[skip:])
        for name, text, cells in zip(table.names, texts, table.columns, strict=True)
    ]
    for column, dtype in zip(columns, table.raw.dtypes, strict=True):
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
            column.options = Cells.of(pd.Series(dtype.categories)).labels
            column.ordered = True
    export = Export("wide table", columns, table.rows[skip:], write_ins=True)
    if has_units:
        export.dropped["units under the header"] = 1
    return export


def headings(names: list[str]) -> list[str]:
    """Return the names without the `.1` that pandas and R add to a repeated heading."""
    bare = [re.sub(r" ?\.\d+$", "", name) for name in names]
    known = set(names)
    return [short if short in known else name for short, name in zip(bare, names, strict=True)]


def has_wording_row(table: Table) -> bool:
    """Return whether the first row holds the questions' wording, which, unlike an answer, occurs only once."""
    if len(table.rows) < _FEWEST_ROWS_TO_TELL:
        return False
    closed = [
        cells
        for name, cells in zip(table.names, table.columns, strict=True)
        if len(cells.counts) <= len(cells) / 2 and not is_identifier(name)
    ]
    worded = [cells for cells in closed if cells.counts.get(cells.at(0)) == 1 and number(cells.at(0)) is None]
    return len(worded) >= max(2, 0.9 * len(closed))


def _has_units_row(table: Table) -> bool:
    """Return whether the first row holds units, such as "years" or "1-5", that nobody gave as an answer."""
    if len(table.rows) < _FEWEST_ROWS_TO_TELL:
        return False
    filled = [cells for cells in table.columns if cells.at(0)]
    units = [cells for cells in filled if _UNIT.fullmatch(cells.at(0))]
    return 2 * len(units) > len(filled) and all(cells.counts[cells.at(0)] == 1 for cells in filled)
