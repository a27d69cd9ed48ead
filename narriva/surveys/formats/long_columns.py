"""Opens the columns of a long table, and sorts those that are not reserved by what they describe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from narriva.arrays import Ints
from narriva.errors import NarrivaError, hint
from narriva.surveys.cells import Cells
from narriva.surveys.groups import group_numbers, is_constant_within
from narriva.surveys.inference import names
from narriva.surveys.layouts import parts
from narriva.surveys.layouts.parts import Part
from narriva.surveys.tables import Table

RESERVED = ("respondent", "question", "answer", "options")


@dataclass(frozen=True, eq=False)
class LongTable:
    """The columns by name, and each row's number in the file. Values that differ only in letter case are merged."""

    cells: Mapping[str, Cells]
    rows: Ints

    @classmethod
    def of(cls, table: Table) -> "LongTable":
        cells = {
            name.casefold() if name.casefold() in RESERVED else name: column for name, column in table.by_name().items()
        }
        if "answer" not in cells:
            raise NarrivaError(
                'it has a "question" column, as a long table does, but no "answer" column. Rename the column of '
                "answers, or name the `respondent`, `ratings` and `factors` under `layout` in a codebook."
            )
        if "respondent" not in cells:
            ids = [name for name in cells if parts.names_a_person(name)]
            if len(ids) != 1:
                raise NarrivaError(f'there is no "respondent" column; found {", ".join(cells)}.')
            cells["respondent"] = cells.pop(ids[0])
        for name in ("respondent", "question"):
            if not cells[name].given.all():
                raise NarrivaError(f'row {table.rows[~cells[name].given][0]} has no "{name}".')
        # Answers are merged question by question, since two questions may each spell an option their own way.
        for name in cells.keys() - {"respondent", "answer"}:
            cells[name] = cells[name].in_one_spelling()
        cells["respondent"] = _without_slips_of_case(cells["respondent"], cells["question"])
        return cls(cells, table.rows)

    @cached_property
    def person(self) -> Ints:
        """The number of each row's respondent."""
        return group_numbers([self.cells["respondent"].codes], len(self.rows))

    @cached_property
    def people(self) -> int:
        return int(self.person.max()) + 1

    @cached_property
    def wording(self) -> Ints:
        """The number of each row's question with its listed options."""
        codes = [self.cells[name].codes for name in ("question", "options") if name in self.cells]
        return group_numbers(codes, len(self.rows))

    def options_at(self, row: int) -> str:
        return self.cells["options"].at(row) if "options" in self.cells else ""


@dataclass
class ExtraColumns:
    attributes: list[str] = field(default_factory=list)
    """Constant for each respondent."""
    context: list[str] = field(default_factory=list)
    """Constant for each wording."""
    factors: list[str] = field(default_factory=list)
    """Context that tells the vignettes under one wording apart."""
    unclear: list[str] = field(default_factory=list)
    """The factors that could as well be further answers."""
    excluded: dict[str, str] = field(default_factory=dict)
    """With the reason for each."""


def sort_extra_columns(long: LongTable, stated_factors: Sequence[str] | None) -> ExtraColumns:
    others = [name for name in long.cells if name not in RESERVED]
    extra = ExtraColumns(factors=list(stated_factors or ()))
    for name in extra.factors:
        if name not in others:
            raise NarrivaError(f'`layout` has the factor "{name}", which is no such column.{hint(name, others)}')
    varying = []
    for name in others:
        cells = long.cells[name]
        if name in extra.factors:
            continue
        if reason := parts.reason_to_exclude(name, cells):
            extra.excluded[name] = reason
        elif is_constant_within(cells.codes, long.person):
            extra.attributes.append(name)
        elif is_constant_within(cells.codes, long.wording):
            if names.is_identifier(name):
                extra.excluded[name] = "only numbers the rows or questions"
            else:
                extra.context.append(name)
        elif names.is_weight(name):
            raise NarrivaError(f'"{name}" is not the same on all of a respondent\'s rows.')
        else:
            varying.append(name)
    if stated_factors is None and varying:
        extra.factors, extra.unclear = _factors(long, varying)
    for name in varying:
        if name not in extra.factors:
            extra.excluded[name] = "neither constant per question nor per respondent"
    return extra


def _factors(long: LongTable, varying: list[str]) -> tuple[list[str], list[str]]:
    """Return the columns that say what was shown, and those of them that could as well be answers."""
    pairs = group_numbers([long.person, long.wording], len(long.rows))
    if pairs.max() + 1 == len(pairs):
        # Nobody answers a wording twice, so only its name can show that a column is a factor.
        return [name for name in varying if parts.names_a_factor(name) and not parts.is_numeric(long.cells[name])], []
    factors = {
        name: long.cells[name]
        for name in varying
        if (long.people == 1 or parts.names_a_scenario(name) or 2 * len(long.cells[name].counts) <= len(long.rows))
        and not parts.names_a_rating(name)
    }
    for name in parts.positions(factors):
        del factors[name]
    return list(factors), [name for name, cells in factors.items() if parts.part_of(name, name, cells) != Part.FACTOR]


def _without_slips_of_case(ids: Cells, questions: Cells) -> Cells:
    """Return the ids, with one that a single row spells in another case corrected.

    Ids such as "aB3" and "Ab3" may be two people. So the row must fit among the rows of the usual spelling.
    """
    if len({label.casefold() for label in ids.labels}) == len(ids.labels):
        return ids
    usual = {label.casefold(): label for label, count in ids.counts.items() if count > 1}
    corrected = {}
    for label, count in ids.counts.items():
        if count == 1 and label.casefold() in usual:
            question = questions.codes[ids.among([label])]
            times_answered = np.sum(questions.codes[ids.among([usual[label.casefold()]])] == question)
            # Either they lack this answer, or it is a rating that they gave many times.
            if times_answered != 1:
                corrected[label] = usual[label.casefold()]
    return ids.relabel(lambda label: corrected.get(label, label))
