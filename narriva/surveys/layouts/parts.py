"""Tells what part a column plays in a vignette study: a rating, a factor, or neither."""

import re
from collections.abc import Mapping
from enum import Enum, auto

from narriva.surveys.cells import Cells
from narriva.surveys.groups import group_numbers, is_constant_within
from narriva.surveys.inference import names
from narriva.surveys.inference.write_ins import is_stock_answer
from narriva.surveys.labels import BLANKS, number

_PERSON = re.compile(
    r"(respondent|resp|response|participant|user|subject|subj|case|worker|person|prolific|m ?turk) ?(p?id|no|number"
    r"|code)|respondent|participant|subject|person|(p|u|uu|gu)?id"
)
_RATING = re.compile(
    r"\b(ratings?|rate|answers?|responses?|score|judge?ments?|decision|choice|chosen|accept\w*|appropriate\w*|comfort\w*"
    r"|concern\w*|confiden(ce|t)|willing\w*|likel(y|ihood)|agree\w*|trust\w*|allow\w*|eval\w*|dv|outcome)\b"
)
_SCENARIO = re.compile(r"(scenario|vignette|vig|situation|story|stimulus|flow|item)( ?(id|no|number|name|code|text))?")
_FACTOR = re.compile(
    r"(\w+ )?(factor|dim(ension)?|condition|treatment|context|data ?(type)?|info(rmation)?( type)?|attribute|sender"
    r"|recipient|receiver|purpose|device|retention|(transmission )?principle)( \w)?"
)
_POSITION = re.compile(r"((vignette|scenario|trial) )?(trial|round|position|order|sequence|slot|task|page)( \w+)?")
_SHORTEST_SENTENCE = 6


class Part(Enum):
    RATING = auto()
    FACTOR = auto()
    UNCLEAR = auto()
    """Numbers under a short name, which could be answers or the codes of a factor's levels."""
    TYPED = auto()


def names_a_person(name: str) -> bool:
    return bool(_PERSON.fullmatch(names.plain(name)))


def names_a_rating(name: str) -> bool:
    return bool(_RATING.search(names.plain(name))) and not re.search(r"\b(time|id|order)\b", names.plain(name))


def names_a_scenario(name: str) -> bool:
    return bool(_SCENARIO.fullmatch(names.plain(name)))


def names_a_factor(name: str) -> bool:
    return names_a_scenario(name) or (bool(_FACTOR.fullmatch(names.plain(name))) and not names_a_rating(name))


def is_numeric(cells: Cells) -> bool:
    """Return whether most of the values are numbers."""
    counts = {label: count for label, count in cells.counts.items() if label not in BLANKS}
    return 2 * sum(count for label, count in counts.items() if number(label) is not None) > sum(counts.values())


def is_even(cells: Cells, ratio: float) -> bool:
    """Return whether no level is more than `ratio` times as common as another, as when they are drawn at random."""
    counts = [count for label, count in cells.counts.items() if label not in BLANKS]
    return len(counts) > 1 and max(counts) <= ratio * min(counts)


def part_of(name: str, text: str, cells: Cells) -> Part:
    """Return the part of a column whose value changes from one vignette to the next."""
    if "?" in text or len(text.split()) >= _SHORTEST_SENTENCE or names_a_rating(name):
        return Part.RATING
    if names_a_factor(name):
        return Part.FACTOR
    if is_numeric(cells):
        return Part.UNCLEAR
    levels = [label for label in cells.counts if label not in BLANKS]
    if 2 * len(levels) > cells.given.sum():
        return Part.TYPED
    if 2 * sum(map(is_stock_answer, levels)) > len(levels):
        # "Yes" and "No" may be the levels of a factor, such as whether people were told.
        return Part.RATING if len(levels) > 2 else Part.UNCLEAR
    return Part.FACTOR


def reason_to_exclude(name: str, cells: Cells) -> str | None:
    """Return why a column is personal or only bookkeeping, or None if it may describe a vignette or a person."""
    if names.is_personal(name) and not names_a_scenario(name):
        return names.IDENTIFYING
    if names.asks_for_a_person(name) and all(map(names.is_full_name, cells.counts)):
        return names.IDENTIFYING
    if reason := names.telling_values(label for label in cells.counts if len(label.split()) <= 2):
        return reason
    reason = names.bookkeeping(name)
    return reason if reason and "interview" not in reason else None


def positions(factors: Mapping[str, Cells]) -> list[str]:
    """Return the supposed factors that only count the vignettes that a person saw, and say nothing of their content."""
    counters = [
        name
        for name, cells in factors.items()
        if (names_a_scenario(name) or _POSITION.fullmatch(names.plain(name))) and is_numeric(cells)
    ]
    others = [cells for name, cells in factors.items() if name not in counters]
    if not others:
        has_a_scenario = any(map(names_a_scenario, counters))
        return [name for name in counters if has_a_scenario and not names_a_scenario(name)]

    def decides_a_factor(name: str) -> bool:
        groups = group_numbers([factors[name].codes], len(factors[name]))
        return any(is_constant_within(cells.codes, groups) for cells in others)

    return [name for name in counters if not decides_a_factor(name)]
