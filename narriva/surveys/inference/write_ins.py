"""Tells the answers that somebody typed from the options that were offered."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from narriva.surveys.inference import names
from narriva.surveys.inference.scales import in_order
from narriva.surveys.labels import is_off_scale
from narriva.text import fold, words

RARE = "Other (rare or written in)"
MANY_OPTIONS = 15
FEWEST_PEOPLE = 10
"""Among fewer people than this, it is no surprise that only one chose an option."""
_VERY_FEW = 4
_SMALL_SHARE = 0.1
_LONGEST_SCALE = 7
_STOCK_WORDS = re.compile(
    r"\d+\w{0,2}|yes|no|not|nor|neither|maybe|true|false|none|all|both|other|others|please|specify|above|these|n|a|an|i"
    r"|m|t|d|s|am|me|it|is|the|of|or|and|to|at|in|for|than|this|that|do|don|does|doesn|can|cannot|would|have|only|but"
    r"|know|sure|unsure|opinion|say|answer|prefer|rather|apply|applicable|remember|depends|neutral|undecided|allow|deny"
    r"|ask|share|block|accept|reject|decline|first|next|each|every|times?|once|twice|never|rarely|seldom|sometimes"
    r"|occasionally|often|frequently|usually|always|almost|about|half|most|mostly|more|less|much|many|few|several|some"
    r"|little|lot|bit|great|deal|very|too|quite|fairly|somewhat|slightly|moderate|moderately|strongly|extremely"
    r"|completely|totally|definitely|probably|(dis)?agree|(un)?(likely|acceptable|comfortable|concerned|important)"
    r"|good|bad|poor|fair|excellent|better|worse|same|high|low|under|over|older|(minute|hour|day|week|month|year)s?"
    r"|daily|weekly|monthly|yearly|per|school|college|degree|diploma|graduate|male|female|man|woman|non|binary"
)


def is_stock_answer(label: str) -> bool:
    """Return whether the label has only the words of everyday options, so that it can tell nothing about anybody."""
    return not _unusual_words(label, ()) and not names.telling_values([label])


def find_write_ins(counts: Mapping[str, int], common: Collection[str], *, expected: bool) -> list[str]:
    """Return the labels that may have been typed: hardly anybody gave them, and they fit no scale.

    `common` holds folded labels that are known to be options. `expected` says whether the format mixes typed answers
    with options.
    """
    total = sum(counts.values())
    rare = [label for label in _rare_labels(counts, expected=expected) if fold(label) not in common]
    usual = [label for label in counts if label not in rare]
    known_words = {word for label in usual for word in words(label)}
    harmless = [label for label in rare if _adds_little(label, known_words)]
    offered = {label for label in harmless if is_off_scale(label)}
    if len(counts) <= MANY_OPTIONS and len(rare) <= _LONGEST_SCALE:
        offered |= set(filter(is_stock_answer, rare))
        is_a_pair = len(counts) == 2 and total < FEWEST_PEOPLE
        if is_a_pair or in_order([*usual, *harmless])[1]:
            offered |= set(harmless)
        elif len(usual) > 1:
            offered |= {label for label in harmless if in_order([*usual, label])[1]}
    return [label for label in rare if label not in offered]


def ticks_per_option(counts: Mapping[str, int], parts: Mapping[str, list[str]]) -> Counter[str]:
    """Return how many people gave each option, where `parts` lists the options in each cell's label."""
    ticks: Counter[str] = Counter()
    for label, count in counts.items():
        ticks.update(dict.fromkeys(parts[label], count))
    return ticks


def _rare_labels(counts: Mapping[str, int], *, expected: bool) -> list[str]:
    """Return the labels that one person gave, or two among many options, and the names that very few gave."""
    most_for_any = 2 if expected and len(counts) > MANY_OPTIONS else 1
    # Beside a popular "Google Chrome", "Microsoft Edge" is more likely an option than a person.
    options_look_like_names = any(count > _VERY_FEW and names.is_full_name(label) for label, count in counts.items())
    most_for_a_name = min(2 if options_look_like_names else _VERY_FEW, _SMALL_SHARE * sum(counts.values()))
    return [
        label
        for label, count in counts.items()
        if count <= most_for_any
        or (count <= most_for_a_name and names.mentions_a_person(label) and not is_stock_answer(label))
    ]


def _unusual_words(label: str, known_words: Collection[str]) -> list[str]:
    return [word for word in words(label) if word not in known_words and not _STOCK_WORDS.fullmatch(word)]


def _adds_little(label: str, known_words: Collection[str]) -> bool:
    """Return whether the label has at most one unusual word, and that is no name: "Sometimes Jo does" has one."""
    unusual_words = _unusual_words(label, known_words)
    capitalised = {word.casefold() for word in re.findall(r"\w+", label)[1:] if word.istitle()}
    return len(unusual_words) <= 1 and not capitalised.intersection(unusual_words) and not names.telling_values([label])
