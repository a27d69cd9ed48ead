"""Resolves, for each respondent, the text that was piped into a question, and makes randomised factors context."""

import numpy as np

from narriva.surveys.column import ATTRIBUTE, QUESTION, SELECT_ALL, Column, Export
from narriva.surveys.inference.names import plain
from narriva.surveys.inference.roles import FACTOR
from narriva.surveys.inference.sensitivity import sensitive_topic
from narriva.surveys.inference.write_ins import RARE

_FEWEST_FOR_A_CONDITION = 10


def resolve(column: Column, export: Export) -> str | None:
    """Fill in each `${name}` from the column of that name. Return the first name that has no safe source, or None."""
    if column.vignettes:
        return next((name for name in column.pipes() if name not in column.vignettes.factors), None)
    for name in column.pipes():
        if name in column.fills:
            continue
        source = export.by_name.get(name)
        if source is None or not _can_be_piped(source):
            return name
        # Whoever had a write-in piped in read a wording that must not be kept.
        column.fills[name] = source.cells.where(~source.cells.among([RARE]))
        if source.use == QUESTION:
            column.follows.add(name)
            column.sensitive = column.sensitive or source.sensitive
        elif not column.cleared:
            column.sensitive = column.sensitive or _topic_of_attribute(source)
    return next((name for name in column.pipes() if not column.fills[name].given[column.cells.given].any()), None)


def _can_be_piped(source: Column) -> bool:
    """Return whether the column has one plain value for each person. One that was left out is typed, or personal."""
    has_one_value = source.kind != SELECT_ALL and not source.vignettes
    return source.use in (QUESTION, ATTRIBUTE) and has_one_value and not source.pipes()


def _topic_of_attribute(source: Column) -> str:
    """Return the topic of embedded data whose name and values both tell it, as a panel's record of religion does."""
    by_name = sensitive_topic(source.name, source.name, ())
    return by_name if by_name == sensitive_topic("", "", source.options) else ""


def resolve_all(export: Export) -> None:
    """Resolve every question's piped text, and leave out the answers whose wording cannot be told."""
    for column in export.used_as(QUESTION):
        if name := resolve(column, export):
            column.leave_out(f'its piped text "{name}" cannot be resolved')
        elif column.fills:
            shown = np.all([cells.given for cells in column.fills.values()], axis=0)
            if lost := int((column.cells.given & ~shown).sum()):
                export.notes.append(
                    f'{lost:,} answers to "{column.name}" are left out: their piped text is blank or a write-in.'
                )
                column.cells = column.cells.where(shown)


def add_conditions(export: Export) -> None:
    """Make a factor context for each question that only one of its groups was asked."""
    for factor in export.used_as(ATTRIBUTE):
        # A form only shares the questions out, and changes nothing that people read.
        if factor.reason != FACTOR or len(factor.options) < 2 or plain(factor.name) == "form":
            continue
        for column in export.used_as(QUESTION):
            groups = factor.cells[column.cells.given]
            is_one_group = len(groups.counts) == 1 and groups.given.all()
            if is_one_group and len(groups) >= _FEWEST_FOR_A_CONDITION and factor.name not in column.fills:
                column.context.setdefault(factor.name, groups.at(0))
