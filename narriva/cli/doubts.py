"""Prints what the reader could only guess about a survey file."""

from collections import defaultdict
from textwrap import fill, indent

from narriva.cli.terminal import Result, print_text

_WIDTH = 116
_MOST_NAMES = 8
_MOST_ENTRIES = 3
_COLUMNS = "columns:\n"


def print_doubts(doubts: list[Result]) -> None:
    """Print one paragraph for each reason, with the columns that it concerns and the lines that settle it."""
    if not doubts:
        return
    doubts_by_reason = defaultdict(list)
    for doubt in doubts:
        doubts_by_reason[doubt["reason"]].append(doubt)
    print_text("\nDoubts. To settle one, correct its lines, save them in a file, and pass that with --codebook.")
    for reason, alike in doubts_by_reason.items():
        stops = " (stops compile)" if alike[0]["stops"] else ""
        print_text(f"\n  {_name_columns(alike)}{stops}")
        print_text(indent(fill(reason, _WIDTH - 4), "    "))
        if lines := _codebook_lines(alike):
            print_text(indent(lines, "      "))


def _name_columns(doubts: list[Result]) -> str:
    names = "; ".join((doubt["column"] or "The whole file")[:60] for doubt in doubts[:_MOST_NAMES])
    return f"{names} and {len(doubts) - _MOST_NAMES:,} more" if len(doubts) > _MOST_NAMES else names


def _codebook_lines(doubts: list[Result]) -> str:
    """Return the lines of the first few doubts, under one `columns:` where they all have it."""
    entries = list(dict.fromkeys(doubt["codebook"] for doubt in doubts if doubt["codebook"]))
    shown = entries[:_MOST_ENTRIES]
    if all(entry.startswith(_COLUMNS) for entry in shown):
        shown[1:] = [entry.removeprefix(_COLUMNS) for entry in shown[1:]]
    if len(entries) > _MOST_ENTRIES:
        shown.append(f"  # and {len(entries) - _MOST_ENTRIES:,} more: `inspect --write-codebook FILE` marks them all")
    return "\n".join(shown)
