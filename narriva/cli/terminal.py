"""Prints text, tables and JSON."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

Result = Mapping[str, Any]
"""What a command prints with --json, or a part of that."""

MAX_COLUMNS = 4
"""How many columns of figures fit beside their labels. A wider table is printed in parts."""

_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def print_text(text: str, *, err: bool = False) -> None:
    """Print without control characters, so that survey and persona text cannot send commands to the terminal."""
    click.echo(_CONTROL_CHARACTERS.sub("", text), err=err)


def print_result(result: Result, as_json: bool, readable: str | Callable[[Result], None]) -> None:
    """Print the result as JSON or in its readable form, which is a text or a function that prints the result."""
    if as_json:
        click.echo(json.dumps(result, allow_nan=False))
    elif isinstance(readable, str):
        print_text(readable)
    else:
        readable(result)


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Print an indented table with left-aligned columns."""
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for row in (header, *rows):
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        print_text(("  " + "  ".join(cells)).rstrip())


def print_written_files(files: Sequence[str]) -> None:
    print_text(f"Wrote {', '.join(files)}.")
