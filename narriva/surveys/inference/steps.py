"""The order in which a file's columns are worked out."""

from collections import defaultdict

from narriva.surveys.column import ATTRIBUTE, FREE_TEXT, LONG, QUESTION, TICK, Column, Export
from narriva.surveys.inference import domains, grids, piping, rankings, ratings, rows
from narriva.surveys.inference.derived import leave_out_derived
from narriva.surveys.inference.gates import find_gates
from narriva.surveys.inference.options import find_options, holds_levels, is_age, take_as_options
from narriva.surveys.inference.roles import assign_roles, common_labels
from narriva.surveys.inference.sensitivity import sensitive_topic
from narriva.surveys.inference.write_ins import RARE
from narriva.surveys.labels import number
from narriva.surveys.question import DEMOGRAPHIC
from narriva.text import fold


def infer(export: Export) -> None:
    """Decide whatever the format's reader left open."""
    worded = export.used_as("")
    assign_roles(export)
    rows.drop_unusable_rows(export)
    rows.name_respondents(export)
    grids.find_stems(worded)
    rows.leave_out_consent_items(export)
    rankings.split_rankings(export)
    grids.find_tick_columns(export)
    common = common_labels(export)
    _find_all_options(export, common)
    for column in export.used_as(QUESTION):
        _label(column, common)
    if export.format != LONG:
        piping.resolve_all(export)
        piping.add_conditions(export)
        leave_out_derived(export.used_as(QUESTION))
        _tell_apart(export.used_as(QUESTION))
    find_gates(export.used_as(QUESTION))
    _mark_follow_ups(export)
    for rating in ratings.add_to_columns(export, common):
        _label(rating, common)
        ratings.correct_labels(rating)


def _mark_follow_ups(export: Export) -> None:
    """Make the follow-ups to a sensitive question sensitive too: that they were asked gives its answer away."""
    columns = export.by_name
    for column in export.used_as(QUESTION):
        for gate in sorted(column.follows & columns.keys()):
            column.sensitive = column.sensitive or columns[gate].sensitive


def _find_all_options(export: Export, common: set[str]) -> None:
    for column in export.columns:
        if column.reason == FREE_TEXT and is_age(column) and any(map(number, column.cells.counts)):
            column.use = column.reason = ""
    closed = [column for column in export.columns if column.use in ("", QUESTION, ATTRIBUTE)]
    inferred = [column for column in closed if not column.options]
    piped = {name for column in closed + export.ratings for name in column.pipes()}
    for column in closed:
        if column.use == ATTRIBUTE and not column.options and holds_levels(column, is_piped=column.name in piped):
            take_as_options(column)
        find_options(column, common, write_ins=export.write_ins)
    grids.complete_grids(export, inferred)
    for column in export.used_as(QUESTION):
        if not column.cells.counts:
            column.leave_out("empty")
        elif len(set(column.options) - {RARE}) < 2 and len(column.cells) > 1:
            column.leave_out(FREE_TEXT if RARE in column.options else "the same answer from everybody")


def _label(column: Column, common: set[str]) -> None:
    on_a_common_scale = all(fold(option) in common for option in column.options)
    domain = domains.domain(column.name, column.text, column.options, on_a_common_scale=on_a_common_scale)
    column.domain = column.domain or domain
    column.sensitive = column.sensitive or sensitive_topic(column.name, column.text, column.options)
    if column.kind == TICK and not column.sensitive:
        # A word such as "shares" in one box does not make a list of symptoms a view on sharing data.
        column.sensitive = sensitive_topic("", column.stem, column.options)
    counts = dict(zip(column.options, column.counts(), strict=True))
    column.passes = domains.right_answer(column.name, column.text, counts)
    if column.domain == DEMOGRAPHIC and domains.is_nominal(column.name, column.text, column.options):
        column.ordered = False


def _tell_apart(questions: list[Column]) -> None:
    """Number the columns that read the same. They followed different scenarios, which the file does not hold."""
    alike: dict[object, list[Column]] = defaultdict(list)
    for column in questions:
        alike[fold(column.text), tuple(column.context.items())].append(column)
    for group in (group for group in alike.values() if len(group) > 1):
        for place, column in enumerate(group, 1):
            column.text += f" ({place} of {len(group)})"
