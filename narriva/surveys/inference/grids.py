"""Finds the columns that belong together: the items of a grid, and the parts of a select-all or a ranking."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from narriva.arrays import Flags
from narriva.surveys.cells import BLANK, Cells
from narriva.surveys.column import QUESTION, RANKING, SELECT_ALL, SLIDER, TICK, Column, Export
from narriva.surveys.inference.scales import in_order
from narriva.surveys.inference.ticks import ALL_THAT_APPLY
from narriva.text import fold

YES_NO = ("Yes", "No")
_ITEM_START = re.compile(r" - | ?\[(?=.*\]$)|(?<=[?.:…])-(?=\S)|/(?=[^/]+$)(?<=\?/)|(?<=[、\uff1f\uff1a])[(—]")
_UNTICKED = ("0", "false", "unchecked", "not selected", "not quoted", "not mentioned", "not checked")
_TICKED = ("1", "x", "y", "yes", "true", "checked", "selected", "quoted", "mentioned")
_OTHER = "[other]"
_UNUSED_STEPS = 2
"""How many steps of a grid's scale even its most varied item may lack."""
_RANKS_LOOKED_AT = 500


def find_stems(columns: list[Column]) -> None:
    """Give each column as its stem the longest opening, up to where an item starts, that another column shares."""
    openings_by_column = [
        [column.text[: cut.start()] for cut in _ITEM_START.finditer(column.text) if cut.start()] for column in columns
    ]
    uses = Counter(opening for openings in openings_by_column for opening in openings)
    for column, openings in zip(columns, openings_by_column, strict=True):
        shared = [opening for opening in openings if uses[opening] > 1]
        if shared and not column.stem:
            column.stem = shared[-1]


def mark_as_tick(column: Column, stem: str, option: str = "") -> None:
    """Record that the column is one option of the select-all `stem`."""
    column.kind = TICK
    column.stem = stem
    # A short name stays as it is, so that it is not taken for wording.
    if option and " " in stem:
        column.text = f"{stem} - {option}"


def who_is_ticked(column: Column) -> Flags:
    """Return a mask of the rows in which a select-all's column for one option is ticked."""
    return column.cells.among(_ticked_labels(column))


def find_tick_columns(export: Export) -> None:
    """Make Yes or No of each select-all that has a column for each option. Who ticked another has "No" for a blank."""
    for stem, grid in _grids(export.used_as("")).items():
        ticks = [column for column in grid if _is_tick(column)]
        if not _is_select_all(stem, grid, ticks):
            continue
        asked = np.any([column.cells.given for column in ticks], axis=0)
        for column in ticks:
            # "Yes" is option 0 and "No" is option 1.
            column.cells = Cells(np.where(asked, ~who_is_ticked(column), BLANK).astype(np.int8), YES_NO)
            column.options = YES_NO
            column.ordered = False
            column.kind = TICK
            column.together = stem


def complete_grids(export: Export, inferred: list[Column]) -> None:
    """Give a grid's items the same options, and mark the grids that are one ranking or one select-all.

    `inferred` are the columns whose options come from their answers alone.
    """
    single = [column for column in inferred if column.use == QUESTION and column.kind not in (SELECT_ALL, SLIDER)]
    for grid in _grids(single, by_wording=True).values():
        _share_options(grid)
    # LimeSurvey ends a select-all with a column for typed answers.
    stems_with_other = {
        column.text[: -len(_OTHER)].strip() for column in export.columns if column.text.lower().endswith(_OTHER)
    }
    for stem, grid in _grids(export.used_as(QUESTION)).items():
        is_binary = all(len(column.options) == 2 for column in grid)
        if _is_ranking(grid) or (is_binary and (stem in stems_with_other or ALL_THAT_APPLY.search(stem))):
            for column in grid:
                column.kind = column.kind or (TICK if is_binary else RANKING)
                column.together = stem


def _share_options(grid: list[Column]) -> None:
    """Give every item the options of all, unless they are too many to be one scale."""
    spellings: dict[str, str] = {}
    for column in grid:
        for label in column.options:
            spellings.setdefault(fold(label), label)
    options, ordered = in_order(dict.fromkeys(spellings.values()))
    widest = max(len(column.options) for column in grid)
    if len(options) > widest + (_UNUSED_STEPS if ordered else 0):
        return
    for column in grid:
        column.cells = column.cells.relabel(lambda label: spellings[fold(label)])
        column.options = options
        column.ordered = ordered


def _grids(columns: Iterable[Column], *, by_wording: bool = False) -> dict[str, list[Column]]:
    """Group the columns by stem. With `by_wording`, those without one are grouped by their whole wording."""
    grids: dict[str, list[Column]] = defaultdict(list)
    for column in columns:
        if column.stem:
            grids[column.stem].append(column)
        elif by_wording and column.text:
            grids[column.text].append(column)
    return grids


def _is_select_all(stem: str, grid: list[Column], ticks: list[Column]) -> bool:
    """Return whether `ticks`, the columns of the grid that could be boxes to tick, are a select-all."""
    if not ticks:
        return False
    if ALL_THAT_APPLY.search(stem) or any(column.kind == TICK for column in ticks):
        return True
    labels = [label for column in ticks for label in column.cells.counts]
    # Columns of 0 and 1 may as well be separate questions.
    unticked_is_blank = all(fold(label) not in _UNTICKED for label in labels)
    has_words = any(len(label) > 1 for label in labels)
    return len(ticks) > max(1, len(grid) / 2) and (unticked_is_blank or has_words)


def _ticked_labels(column: Column) -> list[str]:
    return [label for label in column.cells.counts if fold(label) not in _UNTICKED]


def _is_tick(column: Column) -> bool:
    ticks = [fold(label) for label in _ticked_labels(column)]
    if column.kind == TICK or not ticks:
        return True
    return len(ticks) == 1 and (ticks[0] in _TICKED or ticks[0] in fold(column.text.removeprefix(column.stem)))


def _is_ranking(grid: list[Column]) -> bool:
    """Return whether hardly anybody gives two of the grid's items the same answer."""
    if len(grid) < 3 or len({column.options for column in grid}) > 1 or len(grid[0].options) < 3:
        return False
    places = np.sort([column.cells[:_RANKS_LOOKED_AT].places(column.options) for column in grid], axis=0)
    several = (places >= 0).sum(axis=0) > 1
    tied = ((places[1:] == places[:-1]) & (places[1:] >= 0)).any(axis=0)
    return bool(several.sum() >= 5 and tied[several].mean() < 0.05)
