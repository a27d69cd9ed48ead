"""Writes a table in the format that its file's name says."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from narriva.errors import NarrivaError
from narriva.outputs import Outputs
from narriva.surveys.binary_tables import BINARY_WRITERS

_FORMULA = re.compile(r"[=@]|[-+](?![-+\d.,| ]*$)")
_COMPRESSED = (".gz", ".bz2", ".xz")


def _write_text(table: pd.DataFrame, path: Path, separator: str = ",") -> None:
    """A spreadsheet runs nothing in this file: text that would start a formula gets an apostrophe."""

    def escaped(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    table.astype(object).map(escaped).rename(columns=escaped).to_csv(path, sep=separator, index=False)


def _write_json_lines(table: pd.DataFrame, path: Path) -> None:
    table.to_json(path, orient="records", lines=True, force_ascii=False)


TableWriter = Callable[[pd.DataFrame, Path], None]
TABLE_WRITERS: dict[str, TableWriter] = {
    "": _write_text,
    ".csv": _write_text,
    ".txt": _write_text,
    ".tsv": partial(_write_text, separator="\t"),
    ".jsonl": _write_json_lines,
    **BINARY_WRITERS,
}


def format_of(path: Path) -> str:
    """The suffix that names the file's format, which comes before any that names a compression."""
    name = Path(path.name.lower())
    return name.with_suffix("").suffix if name.suffix in _COMPRESSED else name.suffix


def table_writer(path: Path) -> TableWriter:
    """The writer for a file's name. Ask for it before the work, since it raises for a format that has none."""
    suffix = format_of(path)
    if suffix not in TABLE_WRITERS:
        formats = ", ".join(filter(None, TABLE_WRITERS))
        raise NarrivaError(f"Narriva writes no {suffix} file. End the name of {path} in one of {formats}.")
    if suffix in BINARY_WRITERS and path.suffix.lower() in _COMPRESSED:
        raise NarrivaError(f"Narriva does not compress a {suffix} file. Leave {path.suffix} out of {path}.")
    return TABLE_WRITERS[suffix]


def write_table(table: pd.DataFrame, path: Path, outputs: Outputs) -> None:
    with outputs.writing(path) as partial_file:
        table_writer(path)(table, partial_file)
