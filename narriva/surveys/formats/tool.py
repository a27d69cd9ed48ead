"""The declaration of a survey tool that exports a wide table, and the one reader that applies it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import islice

from narriva.surveys.cells import Cells
from narriva.surveys.column import ID, JOIN, RANKING, Column, Export
from narriva.surveys.formats import plain
from narriva.surveys.formats.markup import unmarked
from narriva.surveys.tables import Table
from narriva.text import whole

_LABELS_LOOKED_AT = 200
_SHORTEST_SERIES = 3


@dataclass(frozen=True)
class Tool:
    """What sets one tool's exports apart from a plain table. A pattern must match a whole heading, in any case."""

    name: str
    signs: tuple[str, ...]
    """Patterns for the headings that give the tool away."""
    signs_needed: int = 2
    signs_within: int | None = None
    """How many of the first columns may hold the signs. None means all."""
    series_sign: str = ""
    """A pattern for how the tool heads a series of answers. Three are enough, if its own columns were deleted."""
    cell_signs: tuple[str, ...] = ()
    """Texts that no other tool writes in a cell. One is enough, even if the tool's own columns were deleted."""
    id: str = ""
    """A pattern for the heading of the respondent's id."""
    bookkeeping: Mapping[str, str] = field(default_factory=dict)
    """For each reason to leave a column out, a pattern for such columns."""
    numbering: str = ""
    """A pattern for the code or number that the tool puts before each wording."""
    blanks: tuple[str, ...] = ()
    """What the tool writes for no answer."""
    blank_codes: tuple[str, ...] = ()
    """Negative codes for no answer. On a scale that runs through -1 and 0, they are answers."""
    separator: str = ""
    """What joins the ticked options in a cell."""
    ends_with_separator: bool = False
    """Whether the separator follows the last option too. A column in which it does not is then no list."""
    rank_separator: str = ""
    """What joins the items of a ranking, if that is not `separator`."""
    write_ins: bool = False
    """Whether typed answers stand in one column with the options."""
    refine: Callable[[Export], None] | None = None
    """Applies what the fields above cannot say."""

    def recognises(self, table: Table) -> bool:
        headings = table.names[: self.signs_within]
        signs_seen = sum(any(_matches(sign, heading) for heading in headings) for sign in self.signs)
        if signs_seen >= self.signs_needed:
            return True
        if sum(_matches(self.series_sign, heading) for heading in table.names) >= _SHORTEST_SERIES:
            return True
        return any(_contains(cells, sign) for sign in self.cell_signs for cells in table.columns)

    def read(self, table: Table) -> Export:
        export = plain.unassigned(table)
        export.format = self.name
        export.write_ins = self.write_ins
        for column in export.columns:
            column.text = unmarked(column.text)
            if _matches(self.id, column.name) and not export.used_as(ID):
                column.use_as_id()
            elif reason := self._reason_to_leave_out(column.name):
                column.leave_out(reason)
            else:
                self._read_answers(column)
        self._remove_numbering(export.used_as(""))
        if self.refine:
            self.refine(export)
        return export

    def _reason_to_leave_out(self, heading: str) -> str | None:
        return next((reason for reason, pattern in self.bookkeeping.items() if _matches(pattern, heading)), None)

    def _read_answers(self, column: Column) -> None:
        """Blank what stands for no answer, and mark where the options in a cell part."""
        is_bipolar = "-1" in column.cells.counts and "0" in column.cells.counts
        blanks = self.blanks if is_bipolar else self.blanks + self.blank_codes
        column.cells = column.cells.relabel(lambda label: "" if whole(label) in blanks else label)
        if self._is_list(column.cells):
            column.cells = _split(column.cells, self.separator)
        elif self.rank_separator and _contains(column.cells, self.rank_separator):
            column.cells = _split(column.cells, self.rank_separator)
            column.kind = RANKING

    def _is_list(self, cells: Cells) -> bool:
        if not self.separator or not _contains(cells, self.separator):
            return False
        return not self.ends_with_separator or all(label.endswith(self.separator) for label in cells.counts)

    def _remove_numbering(self, columns: list[Column]) -> None:
        """Take the numbering off the wordings, if most have it. Otherwise it is part of what was asked."""
        if not self.numbering:
            return
        numbered = [column for column in columns if re.match(self.numbering, column.text)]
        if len(numbered) > len(columns) / 2:
            for column in numbered:
                column.text = re.sub(self.numbering, "", column.text, count=1)


def _matches(pattern: str, heading: str) -> bool:
    return bool(pattern and re.fullmatch(pattern, heading, re.I))


def _contains(cells: Cells, text: str) -> bool:
    return any(text in label for label in islice(cells.labels, _LABELS_LOOKED_AT))


def _split(cells: Cells, separator: str) -> Cells:
    return cells.relabel(lambda label: JOIN.join(part.strip() for part in label.split(separator) if part.strip()))
