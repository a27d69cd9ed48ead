"""Notices cells that seem to join several answers, although no rule for a select-all split them."""

from narriva.surveys.column import Column
from narriva.surveys.inference.ticks import ALL_THAT_APPLY

JOINED = "joined values that were not split"
_SEPARATORS = (";", "|", ",", "/", "+", "&", "#", "~", "^", "、", "\uff0c", "\uff1b", "┋", " - ", " ")
_MOST_LABELS = 2000
_EXPLAINED_SHARE = 0.8


def split_labels(column: Column, separator: str) -> dict[str, list[str]]:
    """Return the parts of each of the column's labels."""
    return {label: [part.strip() for part in label.split(separator) if part.strip()] for label in column.cells.counts}


def likely_separator(column: Column) -> str | None:
    """Return the separator under which most answers consist of parts that also stand alone, or None."""
    counts = column.cells.counts
    if len(counts) > _MOST_LABELS:
        return None
    fewest_joined = 1 if ALL_THAT_APPLY.search(column.text) else 2
    for separator in _SEPARATORS:
        parts = split_labels(column, separator)
        explained = [label for label in counts if all(part in counts for part in parts[label])]
        joined = [label for label in explained if len(set(parts[label])) > 1]
        people = sum(counts[label] for label in explained)
        if len(joined) >= fewest_joined and people >= _EXPLAINED_SHARE * sum(counts.values()):
            return separator
    return None
