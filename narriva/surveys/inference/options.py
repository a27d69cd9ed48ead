"""Works out a column's options from its answers, or finds that it has none."""

import re
from collections import Counter
from collections.abc import Mapping

from narriva.surveys.column import FREE_TEXT, JOIN, QUESTION, SELECT_ALL, SLIDER, Column
from narriva.surveys.inference import names, numbers
from narriva.surveys.inference.joined import JOINED, likely_separator, split_labels
from narriva.surveys.inference.scales import in_order, looks_ordered, never_offered
from narriva.surveys.inference.ticks import find_ticks
from narriva.surveys.inference.write_ins import MANY_OPTIONS, RARE, find_write_ins, is_stock_answer, ticks_per_option
from narriva.surveys.labels import is_no_answer, is_off_scale, number
from narriva.surveys.question import MAX_OPTIONS
from narriva.text import fold, whole

_AGE = re.compile(r"(f |respondent s |what is your |your )?age( in years)?|how old are you\b.*")
_ASKS_FOR_TEXT = re.compile(
    r"\b(comments?|describe|explain|specify|elaborate|feedback|why|anything else|own words|names?|job title|institution"
    r"|employer|organi[sz]ation|company|university|school|city)\b",
    re.I,
)
_NOTHING_TO_ADD = re.compile(r"\W*(no|none|nope|nothing|n/?a|nein|keine|nichts|non|rien|nada|[暂没]?[无有])?\W*")
_FEWEST_FOR_A_LEVEL = 3
_LONGEST_SCALE = 7
_TOO_MANY = 2000
_MOST_TYPED = 0.35
"""The share of answers that may be one of a kind in a closed question."""


def is_age(column: Column) -> bool:
    return any(_AGE.fullmatch(names.plain(heading)) for heading in (column.name, column.text))


def holds_levels(column: Column, *, is_piped: bool) -> bool:
    """Return whether an attribute's numbers say what was shown, so that bins would merge different vignettes."""
    counts = column.cells.counts
    name = names.plain(column.name)
    if is_age(column) or not (is_piped or names.is_factor(name) or "id" in name.split()):
        return False
    are_shared = 0 < len(counts) <= min(MAX_OPTIONS, sum(counts.values()) / _FEWEST_FOR_A_LEVEL)
    return are_shared and all(number(label) is not None for label in counts)


def find_options(column: Column, common: set[str], *, write_ins: bool) -> None:
    """Give the column its options, or leave it out if it has none. `common` holds labels known to be options."""
    if column.options:
        if column.ordered is None:
            column.ordered = column.kind != SELECT_ALL and looks_ordered(column.options)
    elif len(counts := column.cells.counts) > max(_TOO_MANY, sum(counts.values()) / 2):
        column.leave_out(names.telling_values(counts) or f"{FREE_TEXT} or a measurement")
    else:
        column.cells = column.cells.relabel(_spellings(column.cells.counts).__getitem__)
        if not _from_numbers(column):
            _from_words(column, common, write_ins)
    if len(column.options) > MAX_OPTIONS:
        column.leave_out(f"more than {MAX_OPTIONS} options")
    column.use = column.use or QUESTION


def take_as_options(column: Column) -> None:
    """Make every different answer an option, whatever it looks like."""
    column.options, column.ordered = in_order(column.cells.counts)


def split_at(column: Column, separator: str) -> None:
    """Make the column a select-all whose cells join their answers with `separator`."""
    if column.kind == SELECT_ALL:
        return
    parts = split_labels(column, separator)
    chosen = ticks_per_option(column.cells.counts, parts)
    rare = find_write_ins(chosen, (), expected=True)
    column.kind = SELECT_ALL
    column.separator = separator
    _set_options(column, parts, [label for label in chosen if label not in rare], rare)


def _spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Return each label's commonest spelling, or "" if it stands for no answer."""
    best: dict[str, str] = {}
    for label, _ in Counter(counts).most_common():
        best.setdefault(fold(label), whole(label))
    few = list(counts)[:MANY_OPTIONS]
    not_offered = never_offered(few)
    return {label: "" if is_no_answer(label, few) or label in not_offered else best[fold(label)] for label in counts}


def _from_numbers(column: Column) -> bool:
    """Read the answers as a scale, ages or a slider. Return False, and change nothing, if they are no numbers."""
    counts = column.cells.counts
    values = {label: value for label in counts if (value := number(label)) is not None}
    worded = [label for label in counts if label not in values]
    off_scale = [label for label in worded if is_off_scale(label) and (counts[label] > 2 or is_stock_answer(label))]
    # A few people type words where a number was asked for.
    typed = sum(counts[label] for label in worded if not is_off_scale(label))
    if not values or (typed and (len(values) <= MANY_OPTIONS or typed > sum(counts.values()) / 10)):
        return False
    missing = numbers.no_answer_codes(values.values())
    answers = {value for value in values.values() if value not in missing}
    ages = numbers.as_ages(answers) if is_age(column) else None
    short = column.bounds is None or column.bounds[1] - column.bounds[0] <= 10
    scale = numbers.as_scale(answers) if short else None
    if not (labels := ages or scale or numbers.as_bins(answers, column.bounds)):
        column.leave_out("a typed number or a measurement, not a choice among options")
        return True
    named = {label: labels.get(value, "") for label, value in values.items()} | {label: label for label in off_scale}
    if column.kind == SLIDER or not (ages or scale):
        column.numbers = numbers.numbers_in(column.cells)
    column.cells = column.cells.relabel(lambda label: named.get(label, ""))
    column.options, column.ordered = (*dict.fromkeys(labels.values()), *sorted(off_scale, key=fold)), True
    column.kind = column.kind or ("" if ages or scale else SLIDER)
    return True


def _from_words(column: Column, common: set[str], write_ins: bool) -> None:
    """Take the answers for options, with the write-ins pooled, or leave the column out if it is free text."""
    if parts := find_ticks(column.cells.counts, column.text):
        column.kind = SELECT_ALL
    elif likely_separator(column):
        column.leave_out(JOINED)
        return
    else:
        parts = {label: [label] for label in column.cells.counts}
    chosen = ticks_per_option(column.cells.counts, parts)
    rare = find_write_ins(chosen, common, expected=write_ins)
    if _is_typed(column, chosen, rare, write_ins):
        column.leave_out(names.telling_values(chosen) or FREE_TEXT)
        return
    options = [label for label in chosen if label not in rare]
    if reason := names.telling_values(options):
        column.leave_out(reason)
        return
    _set_options(column, parts, options, rare)


def _set_options(column: Column, parts: Mapping[str, list[str]], offered: list[str], rare: list[str]) -> None:
    """Order the options, and pool the rare answers. `parts` lists the answers in each cell's label."""
    options = [*offered, RARE] if rare else offered
    column.options, ordered = in_order(options)
    column.ordered = ordered and column.kind != SELECT_ALL
    column.cells = column.cells.relabel(
        lambda label: JOIN.join(dict.fromkeys(RARE if part in rare else part for part in parts[label]))
    )


def _is_typed(column: Column, chosen: Counter[str], rare: list[str], write_ins: bool) -> bool:
    """Return whether so many answers are rare that the whole column is free text."""
    if sum(chosen[label] for label in rare) > _MOST_TYPED * chosen.total():
        return True
    mostly_rare = len(rare) > len(chosen) / 2
    if mostly_rare and len(rare) > 2 and all(_NOTHING_TO_ADD.fullmatch(fold(label)) for label in chosen.keys() - rare):
        return True
    if names.plain(column.name).endswith(" specify") and column.text == column.name:
        return True
    if _ASKS_FOR_TEXT.search(column.text) and len(rare) > len(chosen) / 3 and len(rare) > 2:
        return True
    return mostly_rare and not write_ins and len(chosen) > _LONGEST_SCALE
