"""Finds the id, the weight, and the columns that are personal or only bookkeeping."""

from collections import Counter

from narriva.surveys.column import ATTRIBUTE, ID, WEIGHT, Column, Export
from narriva.surveys.inference import names
from narriva.surveys.labels import BLANKS, number
from narriva.text import fold

FACTOR = "a randomised factor or other embedded data: context, not an answer"
_SHORT_WORDING = 8
_SHORT_SCALE = 7
_LEAST_BODY_WEIGHT, _MOST_BODY_WEIGHT = 35, 400


def assign_roles(export: Export) -> None:
    undecided = [column for column in export.columns if column.use in ("", ATTRIBUTE)]
    if not export.used_as(WEIGHT) and (weights := list(filter(_is_weight, undecided))):
        chosen = max(weights, key=lambda column: (column.cells.given.sum(), -len(column.name)))
        for column in weights:
            column.leave_out("another weight; a codebook can choose it")
        chosen.use, chosen.reason = WEIGHT, "the weight"
        if without := int(chosen.cells.among(BLANKS).sum()):
            export.notes.append(f"{without:,} respondents have no weight, and count for nothing in weighted scores.")
    if not export.used_as(ID) and (identifier := _identifier(undecided)):
        identifier.use, identifier.reason = ID, "the respondent's id"
    common = common_labels(export)
    for column in (column for column in undecided if column.use in ("", ATTRIBUTE)):
        if reason := _unwanted(column, common):
            column.leave_out(reason)
        elif not column.use and names.is_factor(column.name) and "?" not in column.text:
            column.use, column.reason = ATTRIBUTE, FACTOR


def common_labels(export: Export) -> set[str]:
    """The labels that several short columns share, which no write-in or name would."""
    short = (column.cells.counts for column in export.columns if len(column.cells.counts) <= _SHORT_SCALE)
    uses = Counter(label for counts in short for label in {fold(label) for label in counts})
    return {label for label, count in uses.items() if count >= 3 and number(label) is None}


def _is_weight(column: Column) -> bool:
    described = column.text != column.name and "?" not in column.text and "weight" in names.plain(column.text).split()
    labels = list(column.cells.counts)[:100]
    values = [value for label in labels if (value := number(label.replace(",", "."))) is not None]
    if not (names.is_weight(column.name) or (described and not column.options)) or 2 * len(values) <= len(labels):
        return False
    in_kilos = all(value.is_integer() and _LEAST_BODY_WEIGHT <= value <= _MOST_BODY_WEIGHT for value in values)
    return "?" not in column.text and not in_kilos


def _identifier(columns: list[Column]) -> Column | None:
    """The first id that tells everybody apart, and of those one that means nothing elsewhere."""
    unique = [column for column in columns if len(column.cells.counts) == len(column.cells)]
    found = [column for column in unique if names.is_identifier(column.name) or names.is_identifier(column.text)]
    found += [column for column in unique if "mail" in names.plain(column.name) and names.is_personal(column.name)]
    return min(found, key=lambda column: names.is_personal_id(column.name, column.cells.labels[:20]), default=None)


def _unwanted(column: Column, common: set[str]) -> str | None:
    counts, asked = column.cells.counts, column.text != column.name and len(column.text.split()) > _SHORT_WORDING
    if not counts and not column.stem and " - " not in column.text:
        return "empty"
    headings = [column.text] if asked or "?" in column.text else [column.name, column.text]
    if reason := next(filter(None, map(names.bookkeeping, headings)), None):
        return reason
    # "Phone number" may head the answers to "Would you share this?"
    on_a_scale = len(counts) <= len(column.cells) / 2 and all(fold(label) in common for label in counts)
    on_a_scale |= " - " in column.text and len(counts) <= min(_SHORT_SCALE, len(column.cells) / 5)
    # A form for contact details is exported as a grid.
    headings += column.text.split(" - ") if " - " in column.text else []
    if any(map(names.is_personal, headings)) and not (on_a_scale or column.options):
        return names.IDENTIFYING
    return None
