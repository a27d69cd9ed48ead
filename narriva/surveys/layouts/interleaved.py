"""Reads a table that has two rows for each person: the wordings that they were shown, and then their answers."""

import re
from collections import Counter

import numpy as np

from narriva.surveys.column import Export

_FEWEST_ROWS = 6
_SENTENCE_START = re.compile(r"(?<=[.?!:\"”])\s+(?=\S)")


def recognises(export: Export) -> bool:
    """Return whether, in two or more columns, every other row holds one question, which the rows between never do."""
    if len(export.rows) < _FEWEST_ROWS or len(export.rows) % 2:
        return False
    asking = [column.cells for column in export.columns if column.cells.at(0).endswith("?")]
    alternating = [
        cells
        for cells in asking
        if (cells.codes[::2] == cells.codes[0]).all() and cells.codes[0] not in cells.codes[1::2]
    ]
    return len(alternating) >= 2


def arrange(export: Export) -> None:
    """Keep the rows of answers. Where people read different wordings, each wording is a scenario."""
    for column in export.columns:
        wordings, column.cells = column.cells[::2], column.cells[1::2]
        # A filler such as "x" stands in both rows of a person who was not asked.
        was_asked = np.array(wordings.strings()) != np.array(column.cells.strings())
        wordings, column.cells = wordings.where(was_asked), column.cells.where(was_asked)
        if len(wordings.counts) == 1:
            [column.text] = wordings.counts
        elif wordings.counts and not column.use:
            last_sentences = Counter(_SENTENCE_START.split(wording)[-1] for wording in wordings.counts)
            column.text = last_sentences.most_common(1)[0][0]
            column.context["scenario"] = "${scenario}"
            column.fills["scenario"] = wordings
    export.dropped["the wordings shown to the next row's respondent"] = len(export.rows) // 2
    export.rows = export.rows[1::2]
