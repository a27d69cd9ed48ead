"""Reads a table that has a row for each person and scenario, so that a person's id is repeated."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from narriva.arrays import Ints
from narriva.errors import NarrivaError
from narriva.surveys.cells import BLANK, Cells
from narriva.surveys.column import EXCLUDED, ID, Column, Export
from narriva.surveys.groups import first_rows, group_numbers, is_constant_within
from narriva.surveys.inference import consent, names
from narriva.surveys.labels import BLANKS
from narriva.surveys.layouts import parts
from narriva.surveys.layouts.layout import Layout
from narriva.surveys.layouts.parts import Part
from narriva.surveys.layouts.rating import as_rating, named_column
from narriva.surveys.vignettes import WORDING

_LEAST_ROWS_EACH = 1.5
_MOST_UNEVEN = 1.5
"""How many times as common as its rarest value a column's commonest may be, for it to look randomised."""
_OF_A_PROFILE = re.compile(r"\b(age|gender|sex|race|income|education)$")
_CONDITION = re.compile(r"(condition|treatment|arm)\b")


def repeated_id(export: Export) -> Column | None:
    """Return the column of people's ids if some are repeated, and no other column shows that each row is a person."""
    ids = [column for column in export.columns if column.use == ID or parts.names_a_person(column.name)]
    repeated = []
    for column in ids:
        counts = {label: count for label, count in column.cells.counts.items() if label not in BLANKS}
        is_mostly_given = 2 * sum(counts.values()) > len(export.rows)
        if len(counts) == len(export.rows):
            # A column called only "id" may number the rows.
            if names.plain(column.name) != "id":
                return None
        elif is_mostly_given and 1 < len(counts) < sum(counts.values()):
            repeated.append(column)
    # "Subject" is as often a topic, or whom the data are about.
    repeated = [
        column
        for column in repeated
        if names.plain(column.name) not in ("subject", "person") or all(map(_has_a_digit, column.cells.counts))
    ]
    return max(repeated, key=lambda column: len(column.cells.counts), default=None)


def guess(export: Export, respondent: Column) -> tuple[Layout, list[str]] | None:
    """Return the layout that the columns suggest, with those whose part is unclear; or None if there is none."""
    if len(export.rows) < _LEAST_ROWS_EACH * len(respondent.cells.counts) or respondent.cells.among(BLANKS).any():
        return None
    person = group_numbers([respondent.cells.codes], len(export.rows))
    part_by_column = {
        column: parts.part_of(column.name, column.text, column.cells)
        for column in export.columns
        if column.use != EXCLUDED and _per_person(column.cells, person) is None and not _is_unwanted(column)
    }
    possible = {
        column.name: column.cells for column, part in part_by_column.items() if part in (Part.FACTOR, Part.UNCLEAR)
    }
    positions = [name for name in parts.positions(possible) if not _is_a_drawn_scenario(name, possible[name], person)]
    positions += _counters(part_by_column, person)
    part_by_column = {column: part for column, part in part_by_column.items() if column.name not in positions}
    factors = [column for column, part in part_by_column.items() if part == Part.FACTOR]
    ratings = [column for column, part in part_by_column.items() if part == Part.RATING]
    unclear = [column for column, part in part_by_column.items() if part == Part.UNCLEAR]
    # An age that changes between a person's rows is that of somebody in the vignette.
    factors += [column for column in unclear if _OF_A_PROFILE.search(names.plain(column.name)) and _is_even(column)]
    unclear = [column for column in unclear if column not in factors]
    scenarios = [column.cells.codes for column in factors if parts.names_a_scenario(column.name)]
    scenario = group_numbers(scenarios, len(person))
    if scenarios and 2 * (scenario.max() + 1) <= len(person):
        # What is the same for everybody in a scenario describes it, and what is not is an answer.
        for column in unclear:
            (factors if is_constant_within(column.cells.codes, scenario) else ratings).append(column)
        unclear = []
    elif factors and not ratings and len(unclear) == 1:
        ratings, unclear = unclear, []
    has_a_rating = bool(ratings)
    for column in unclear:
        could_be_codes = has_a_rating and _is_even(column)
        (factors if could_be_codes else ratings).append(column)
    if not ratings or not factors:
        return None
    for column in export.columns:
        if _CONDITION.match(names.plain(column.name)) and column not in part_by_column and _is_even(column, ratio=3):
            factors.append(column)
    layout = Layout(respondent.name, tuple(column.name for column in ratings), tuple(column.name for column in factors))
    return layout, [column.name for column in unclear]


def arrange(export: Export, layout: Layout) -> None:
    """Leave one row for each person, and make ratings of the columns that the layout names."""
    respondent = named_column(export, layout.respondent)
    if not respondent.cells.given.all():
        raise NarrivaError(f'row {export.rows[~respondent.cells.given][0]} has no "{respondent.name}".')
    person = group_numbers([respondent.cells.codes], len(export.rows))
    firsts = first_rows(person)
    factors = {name: named_column(export, name).cells.relabel(_blank_if_missing) for name in layout.factors}
    for name in layout.ratings:
        column = named_column(export, name)
        text = f"${{{WORDING}}}" if WORDING in factors else column.text
        export.ratings.append(as_rating(replace(column, text=text, reason=""), person, factors))
    export.columns = [column for column in export.columns if column.name not in layout.ratings + layout.factors]
    for column in consent.consent_columns(export):
        if _per_person(column.cells, person) is None:
            raise NarrivaError(f'"{column.name}" looks like consent, but is not the same on all of a person\'s rows.')
    for column in export.columns:
        cells = _per_person(column.cells, person)
        if cells is None and names.is_weight(column.name):
            raise NarrivaError(f'"{column.name}" is not the same on all of a respondent\'s rows.')
        if column.use == ID or (cells is None and column.use != EXCLUDED):
            column.leave_out("differs between a person's rows, but is neither a rating nor a factor")
        column.cells = column.cells[firsts] if cells is None else cells
        column.fills = {name: fills[firsts] for name, fills in column.fills.items()}
    respondent.use_as_id()
    export.rows = export.rows[firsts]


def _is_a_drawn_scenario(name: str, cells: Cells, person: Ints) -> bool:
    """Return whether people share more scenarios than any of them saw, so that the numbers are no mere count."""
    return parts.names_a_scenario(name) and bool(np.bincount(person).max() < len(cells.counts) <= len(person) / 10)


def _counters(part_by_column: dict[Column, Part], person: Ints) -> list[str]:
    """Return the columns that count through everybody's rows alike, while the factors are drawn at random."""
    place = pd.Series(person).groupby(person).cumcount().to_numpy()
    fixed = [column for column in part_by_column if is_constant_within(column.cells.codes, place)]
    if all(column in fixed for column, part in part_by_column.items() if part == Part.FACTOR):
        return []
    return [column.name for column in fixed if part_by_column[column] == Part.UNCLEAR]


def _is_even(column: Column, ratio: float = _MOST_UNEVEN) -> bool:
    return parts.is_even(column.cells, ratio)


def _per_person(cells: Cells, person: Ints) -> Cells | None:
    """Return each person's one value, which is on all their rows or only on the first; or None if values differ."""
    firsts = first_rows(person)
    later_codes = np.delete(cells.relabel(_blank_if_missing).codes, firsts)
    if (later_codes == BLANK).all() or is_constant_within(cells.in_one_spelling().codes, person):
        return cells[firsts]
    return None


def _is_unwanted(column: Column) -> bool:
    if names.is_check(column.name) and "check" in column.name.casefold():
        return True
    is_asked = "?" in column.text or parts.names_a_rating(column.name)
    return not is_asked and bool(parts.reason_to_exclude(column.name, column.cells) or names.bookkeeping(column.name))


def _blank_if_missing(label: str) -> str:
    return "" if label in BLANKS else label


def _has_a_digit(label: str) -> bool:
    return any(map(str.isdigit, label))
