"""Resolves, for each respondent, the text that was piped into a question, and makes randomised factors context."""

import numpy as np

from narriva.surveys.column import ATTRIBUTE, QUESTION, SELECT_ALL, Column, Export
from narriva.surveys.inference.names import plain
from narriva.surveys.inference.roles import FACTOR
from narriva.surveys.inference.sensitivity import sensitive_topic
from narriva.surveys.inference.write_ins import RARE

_FEWEST_FOR_A_CONDITION = 10


def resolve(column: Column, export: Export) -> str | None:
    """Fills in `${name}` from the column of that name. Returns the first name that has no safe source."""
    for name in (name for name in column.pipes() if name not in column.fills):
        source = export.by_name.get(name)
        # A source that was left out is typed text, or personal.
        if source is None or source.use not in (QUESTION, ATTRIBUTE) or source.kind == SELECT_ALL or source.pipes():
            return name
        # Whoever had a write-in piped in read a wording that must not be kept.
        column.fills[name] = source.cells.where(~source.cells.among([RARE]))
        if source.use == QUESTION:
            column.follows.add(name)
            column.sensitive = column.sensitive or source.sensitive
        elif not column.cleared:
            column.sensitive = column.sensitive or _topic_of_attribute(source)
    return next((name for name in column.pipes() if not column.fills[name].given[column.cells.given].any()), None)


def _topic_of_attribute(source: Column) -> str:
    """Return the topic of embedded data whose name and values both tell it, as a panel's record of religion does."""
    by_name = sensitive_topic(source.name, source.name, ())
    return by_name if by_name == sensitive_topic("", "", source.options) else ""


def resolve_all(export: Export) -> None:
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
    """A factor is context for each question that only one of its groups was asked. A form only shares questions out."""
    factors = [column for column in export.used_as(ATTRIBUTE) if column.reason == FACTOR and len(column.options) > 1]
    factors = [factor for factor in factors if plain(factor.name) != "form"]
    for column in export.used_as(QUESTION) if factors else ():
        answered = column.cells.given
        for factor in factors if answered.sum() >= _FEWEST_FOR_A_CONDITION else ():
            own = factor.cells[answered]
            if len(own.counts) == 1 and own.given.all() and factor.name not in column.fills:
                column.context.setdefault(factor.name, own.at(0))
