"""Works out a column's options from its answers, or finds that it has none."""

import re
from collections import Counter
from collections.abc import Mapping

from narriva.surveys.column import FREE_TEXT, JOIN, QUESTION, SELECT_ALL, SLIDER, Column
from narriva.surveys.inference import names, numbers
from narriva.surveys.inference.scales import in_order, looks_ordered
from narriva.surveys.inference.ticks import find_ticks
from narriva.surveys.labels import is_no_answer, is_off_scale, number
from narriva.surveys.question import MAX_OPTIONS
from narriva.text import fold, whole

RARE = "Other (rare or written in)"
_AGE = re.compile(r"(f |respondent s |what is your |your )?age( in years)?|how old are you\b.*")
_ASKS_FOR_TEXT = re.compile(
    r"\b(comments?|describe|explain|specify|elaborate|feedback|why|anything else|own words|names?|job title|institution"
    r"|employer|organi[sz]ation|company|university|school|city)\b",
    re.I,
)
_MANY = 15
_LONGEST_SCALE = 7
_LONGEST_POINT = 6
"""Words."""
_TOO_MANY = 2000
_MOST_TYPED = 0.35
"""The share of answers that may be one of a kind in a closed question."""


def is_age(column: Column) -> bool:
    return any(_AGE.fullmatch(names.plain(heading)) for heading in (column.name, column.text))


def find_options(column: Column, common: set[str], *, write_ins: bool) -> None:
    """Leaves the column as a question, or out. `common` labels are known to be options."""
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
    """Every different answer is an option, whatever it looks like."""
    column.options, column.ordered = in_order(column.cells.counts)


def _spellings(counts: Mapping[str, int]) -> dict[str, str]:
    """Each label's commonest spelling, or "" if it stands for no answer."""
    best: dict[str, str] = {}
    for label, _ in Counter(counts).most_common():
        best.setdefault(fold(label), whole(label))
    few = list(counts)[:_MANY]
    return {label: "" if is_no_answer(label, few) else best[fold(label)] for label in counts}


def _from_numbers(column: Column) -> bool:
    counts = column.cells.counts
    values = {label: value for label in counts if (value := number(label)) is not None}
    worded = [label for label in counts if label not in values]
    others = list(filter(is_off_scale, worded))
    # A few people type words where a number was asked for.
    typed = sum(counts[label] for label in worded if label not in others)
    if not values or (typed and (len(values) <= _MANY or typed > sum(counts.values()) / 10)):
        return False
    missing = numbers.no_answer_codes(values.values())
    found = {value for value in values.values() if value not in missing}
    ages = numbers.as_ages(found) if is_age(column) else None
    short = column.bounds is None or column.bounds[1] - column.bounds[0] <= 10
    scale = numbers.as_scale(found) if short else None
    if not (labels := ages or scale or numbers.as_bins(found, column.bounds)):
        column.leave_out("a typed number or a measurement, not a choice among options")
        return True
    named = {label: labels.get(value, "") for label, value in values.items()} | {label: label for label in others}
    column.cells = column.cells.relabel(lambda label: named.get(label, ""))
    column.options, column.ordered = (*dict.fromkeys(labels.values()), *others), True
    column.kind = column.kind or ("" if ages or scale else SLIDER)
    return True


def _from_words(column: Column, common: set[str], write_ins: bool) -> None:
    if parts := find_ticks(column.cells.counts, column.text):
        column.kind = SELECT_ALL
    else:
        parts = {label: [label] for label in column.cells.counts}
    chosen: Counter[str] = Counter()
    for label, count in column.cells.counts.items():
        chosen.update(dict.fromkeys(parts[label], count))
    rare = _rare(chosen, common, len(column.cells))
    if _is_typed(column, chosen, rare, write_ins):
        column.leave_out(names.telling_values(chosen) or FREE_TEXT)
        return
    # One short rarity is more likely an unpopular option.
    if not write_ins or (len(rare) == 1 and len(rare[0].split()) <= 2 and not names.telling_values(rare)):
        rare = []
    options = [label for label in chosen if label not in rare]
    if reason := names.telling_values(options):
        column.leave_out(reason)
        return
    column.options, ordered = in_order([*options, *[RARE] * bool(rare)])
    column.ordered = ordered and column.kind != SELECT_ALL
    column.cells = column.cells.relabel(
        lambda label: JOIN.join(dict.fromkeys(RARE if part in rare else part for part in parts[label]))
    )


def _rare(chosen: Counter[str], common: set[str], people: int) -> list[str]:
    """The labels that may have been typed: hardly anybody else gave them, and they fit no scale."""
    fewest = 3 if len(chosen) > _MANY else 2
    rare = [own for own in chosen if chosen[own] < fewest and fold(own) not in common and not is_off_scale(own)]
    if len(chosen) > _MANY or len(rare) > _LONGEST_SCALE:
        return rare
    short = [label for label in rare if len(label.split()) <= _LONGEST_POINT]
    usual = [label for label in chosen if label not in rare]
    a_pair = len(chosen) == 2 and people < 10 and all(len(label.split()) <= 2 for label in rare)
    if a_pair or in_order([*usual, *short])[1]:
        return [label for label in rare if label not in short]
    return [label for label in rare if label not in short or len(usual) < 2 or not in_order([*usual, label])[1]]


def _is_typed(column: Column, chosen: Counter[str], rare: list[str], write_ins: bool) -> bool:
    if sum(chosen[label] for label in rare) > _MOST_TYPED * chosen.total():
        return True
    mostly_rare = len(rare) > len(chosen) / 2
    if _ASKS_FOR_TEXT.search(column.text) and len(rare) > len(chosen) / 3 and len(rare) > 2:
        return True
    return mostly_rare and not write_ins and len(chosen) > 7
