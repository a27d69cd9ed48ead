"""Finds the columns that belong together: the items of a grid, and the parts of a select-all or a ranking."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from narriva.surveys.cells import BLANK, Cells
from narriva.surveys.column import QUESTION, RANKING, SELECT_ALL, SLIDER, TICK, Column, Export
from narriva.surveys.inference.scales import in_order
from narriva.surveys.inference.ticks import ALL_THAT_APPLY
from narriva.text import fold

YES_NO = ("Yes", "No")
_ITEM_START = re.compile(r" - | ?\[(?=.*\]$)|(?<=[?.:…])-(?=\S)|/(?=[^/]+$)(?<=\?/)")
_UNTICKED = ("0", "false", "unchecked", "not selected", "not quoted", "not mentioned", "not checked")
_TICKED = ("1", "x", "y", "yes", "true", "checked", "selected", "quoted", "mentioned")
_RANKS_LOOKED_AT = 500


def find_stems(columns: list[Column]) -> None:
    """The longest opening, up to where an item starts, that another column shares."""
    openings = [[c.text[: cut.start()] for cut in _ITEM_START.finditer(c.text) if cut.start()] for c in columns]
    uses = Counter(opening for own in openings for opening in own)
    for column, own in zip(columns, openings, strict=True):
        column.stem = column.stem or next((opening for opening in reversed(own) if uses[opening] > 1), "")


def find_tick_columns(export: Export) -> None:
    """A select-all with a column for each option. A blank is "No" for anybody who ticked another."""
    for stem, grid in _grids(export.used_as("")).items():
        parts = [column for column in grid if _is_tick(column)]
        blanks_only = all(fold(label) not in _UNTICKED for column in parts for label in column.cells.counts)
        named = any(len(label) > 1 for column in parts for label in column.cells.counts)
        said = ALL_THAT_APPLY.search(stem) or any(column.kind == TICK for column in parts)
        if not parts or not (said or (len(parts) > max(1, len(grid) / 2) and (blanks_only or named))):
            continue
        asked = np.any([column.cells.given for column in parts], axis=0)
        for column in parts:
            ticked = column.cells.among([label for label in column.cells.counts if fold(label) not in _UNTICKED])
            column.cells = Cells(np.where(asked, ~ticked, BLANK).astype(np.int8), YES_NO)
            column.options, column.ordered, column.kind, column.together = YES_NO, False, TICK, stem


def complete_grids(export: Export, inferred: list[Column]) -> None:
    """The items of a grid share their options, also those that nobody chose for some item."""
    single = [column for column in inferred if column.use == QUESTION and column.kind not in (SELECT_ALL, SLIDER)]
    for grid in _grids(single, by_wording=True).values():
        labels = {fold(label): label for column in reversed(grid) for label in column.options}
        widest = max(len(column.options) for column in grid)
        options, ordered = in_order(dict.fromkeys(labels[fold(label)] for c in grid for label in c.options))
        for column in grid if len(options) <= widest + 2 * ordered else ():
            column.cells = column.cells.relabel(lambda label: labels[fold(label)])  # noqa: B023
            column.options, column.ordered = options, ordered
    others = {column.text[:-7].strip() for column in export.columns if column.text.lower().endswith("[other]")}
    for stem, grid in _grids(export.used_as(QUESTION)).items():
        binary = all(len(column.options) == 2 for column in grid)
        if _is_ranking(grid) or (binary and (stem in others or ALL_THAT_APPLY.search(stem))):
            for column in grid:
                column.kind, column.together = column.kind or (TICK if binary else RANKING), stem


def _grids(columns: Iterable[Column], *, by_wording: bool = False) -> dict[str, list[Column]]:
    grids: dict[str, list[Column]] = defaultdict(list)
    for column in columns:
        grids[column.stem or column.text * by_wording].append(column)
    grids.pop("", None)
    return grids


def _is_tick(column: Column) -> bool:
    ticks = [fold(label) for label in column.cells.counts if fold(label) not in _UNTICKED]
    if column.kind == TICK or not ticks:
        return True
    return len(ticks) == 1 and (ticks[0] in _TICKED or ticks[0] in fold(column.text.removeprefix(column.stem)))


def _is_ranking(grid: list[Column]) -> bool:
    """Nobody gives two of its items the same answer."""
    if len(grid) < 3 or len({column.options for column in grid}) > 1 or len(grid[0].options) < 3:
        return False
    places = np.sort([column.cells[:_RANKS_LOOKED_AT].places(column.options) for column in grid], axis=0)
    several = (places >= 0).sum(axis=0) > 1
    tied = ((places[1:] == places[:-1]) & (places[1:] >= 0)).any(axis=0)
    return bool(several.sum() >= 5 and tied[several].mean() < 0.05)
