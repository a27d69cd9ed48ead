"""Finds the id, the weight, and the columns that are personal or only bookkeeping."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from narriva.surveys.column import ATTRIBUTE, ID, WEIGHT, Column, Export
from narriva.surveys.inference import names
from narriva.surveys.inference.write_ins import FEWEST_PEOPLE, is_stock_answer
from narriva.surveys.labels import BLANKS, number
from narriva.text import fold

FACTOR = "a randomised factor or other embedded data: context, not an answer"
_SHORT_WORDING = 8
_SHORT_SCALE = 7
_LEAST_BODY_WEIGHT, _MOST_BODY_WEIGHT = 35, 400


def assign_roles(export: Export) -> None:
    """Choose the weight and the id, leave out what is no answer, and mark randomised factors."""
    undecided = [column for column in export.columns if column.use in ("", ATTRIBUTE)]
    if not export.used_as(WEIGHT):
        _choose_weight(export, [column for column in undecided if _is_weight(column)])
    if not export.used_as(ID) and (identifier := _identifier(undecided)):
        identifier.use_as_id()
    common = common_labels(export)
    for column in undecided:
        if column.use not in ("", ATTRIBUTE):
            continue
        if reason := _unwanted(column, common):
            column.leave_out(reason)
        elif not column.use and names.is_factor(column.name) and "?" not in column.text:
            column.use = ATTRIBUTE
            column.reason = FACTOR


def common_labels(export: Export) -> set[str]:
    """Return the folded labels that are surely options, since several columns with few labels have them."""
    uses: dict[str, dict[Column, str]] = defaultdict(dict)
    for column in export.columns:
        if len(column.cells.counts) <= _SHORT_SCALE:
            for label in column.cells.counts:
                uses[fold(label)][column] = label
    shared = {label for label, columns in uses.items() if len(columns) >= 3 and number(label) is None}
    if len(export.rows) < FEWEST_PEOPLE:
        return shared
    return {label for label in shared if is_stock_answer(label) or _several_people_gave(uses[label])}


def _several_people_gave(spellings: dict[Column, str]) -> bool:
    """Return whether a label is more than what one person typed in several columns."""
    if any(column.cells.counts[label] > 1 for column, label in spellings.items()):
        return True
    return bool(np.any([column.cells.among([label]) for column, label in spellings.items()], axis=0).sum() > 1)


def _choose_weight(export: Export, weights: list[Column]) -> None:
    """Use the weight that most respondents have, and of those the one with the shortest name."""
    if not weights:
        return
    chosen = max(weights, key=lambda column: (column.cells.given.sum(), -len(column.name)))
    for column in weights:
        column.leave_out("another weight; a codebook can choose it")
    chosen.use = WEIGHT
    chosen.reason = "the weight"
    if without := int(chosen.cells.among(BLANKS).sum()):
        export.notes.append(f"{without:,} respondents have no weight, and count for nothing in weighted scores.")


def _is_weight(column: Column) -> bool:
    """Return whether the column holds survey weights, and not what somebody weighs."""
    if names.names_a_unit_of_mass(column.name) or names.names_a_unit_of_mass(column.text):
        return False
    described = column.text != column.name and "?" not in column.text and "weight" in names.plain(column.text).split()
    labels = list(column.cells.counts)[:100]
    values = [value for label in labels if (value := number(label.replace(",", "."))) is not None]
    if not (names.is_weight(column.name) or (described and not column.options)) or 2 * len(values) <= len(labels):
        return False
    in_kilos = all(value.is_integer() and _LEAST_BODY_WEIGHT <= value <= _MOST_BODY_WEIGHT for value in values)
    return "?" not in column.text and not in_kilos


def _identifier(columns: list[Column]) -> Column | None:
    """Return the first id that tells everybody apart, preferring one that means nothing outside the file."""
    unique = [column for column in columns if len(column.cells.counts) == len(column.cells)]
    ids = [column for column in unique if names.is_identifier(column.name) or names.is_identifier(column.text)]
    ids += [column for column in unique if "mail" in names.plain(column.name) and names.is_personal(column.name)]
    return min(ids, key=lambda column: names.is_personal_id(column.name, column.cells.labels[:20]), default=None)


def _holds_names(labels: Collection[str]) -> bool:
    full_names = [label for label in labels if names.is_full_name(label) and not is_stock_answer(label)]
    return len(full_names) > 0.75 * len(labels)


def _unwanted(column: Column, common: set[str]) -> str | None:
    """Return the reason to leave out a column that is empty, bookkeeping or personal, or else None."""
    counts = column.cells.counts
    asked = column.text != column.name and len(column.text.split()) > _SHORT_WORDING
    if not counts and not column.stem and " - " not in column.text:
        return "empty"
    is_worded_scale = all(len(label) > 1 and number(label) is None and is_stock_answer(label) for label in counts)
    if names.asks_for_a_personal_code(column.text) and not is_worded_scale:
        return names.IDENTIFYING
    headings = [column.text] if asked or "?" in column.text else [column.name, column.text]
    # "Phone number" may head the answers to "Would you share this?", and "Response time" those to "What matters?"
    on_a_scale = len(counts) <= len(column.cells) / 2 and all(fold(label) in common for label in counts)
    for heading in headings:
        reason = names.bookkeeping(heading)
        if reason and not (reason == names.TIME and on_a_scale and len(counts) > 2):
            return reason
    on_a_scale |= " - " in column.text and len(counts) <= min(_SHORT_SCALE, len(column.cells) / 5)
    # A form for contact details is exported as a grid.
    if " - " in column.text:
        headings += column.text.split(" - ")
    if any(map(names.is_personal, headings)) and not (on_a_scale or column.options):
        return names.IDENTIFYING
    if any(map(names.asks_for_a_person, headings)) and _holds_names(counts):
        return names.IDENTIFYING
    return None
