"""Keeps a persona short and general. Scoring on generation answers would otherwise reward a list of them."""

import re
from collections.abc import Sequence
from functools import lru_cache

from narriva.surveys.question import Answer
from narriva.text import words

_QUOTE_LENGTH = 5
"""So many words in a row count as quoted from a question."""
_LARGEST_QUOTED_SHARE = 0.4
_FEWEST_LISTED = 6
_LISTED_LETTER = re.compile(r"(?:=>|->|→|[=:]|\b\d+[.)])\s*[A-H]\b(?![\w'’-]| [a-z])")
_SENTENCE_END = re.compile(r"[.!?][\"”)]?(?=\s)|\S(?=\n)")


def shorten(text: str, length: int) -> str:
    """At most `length` letters of the text, ending on a whole sentence where there is one."""
    if len(text) <= length:
        return text
    ends = [match.end() for match in _SENTENCE_END.finditer(text[: length + 1])]
    if ends and ends[-1] > length / 2:
        return text[: ends[-1]]
    return text[:length].rsplit(" ", 1)[0]


def is_copy(persona: str, answers: Sequence[Answer]) -> bool:
    """Whether the text mostly repeats the questions, or lists answers one by one."""
    if len(_LISTED_LETTER.findall(persona)) >= _FEWEST_LISTED:
        return True
    other_words, options_named = _without_options(persona, answers)
    # A list in the model's own words still has to name an option every few words.
    if options_named >= 2 * _FEWEST_LISTED and len(other_words) < 4 * options_named:
        return True
    quotable = _quotable_in_all(tuple(answer.question.text for answer in answers))
    quoted_places: set[int] = set()
    for start, ngram in enumerate(_ngrams(other_words)):
        if ngram in quotable:
            quoted_places.update(range(start, start + _QUOTE_LENGTH))
    return len(quoted_places) >= 3 * _QUOTE_LENGTH and len(quoted_places) > _LARGEST_QUOTED_SHARE * len(other_words)


def _without_options(persona: str, answers: Sequence[Answer]) -> tuple[list[str], int]:
    """The persona's words apart from the names of options, and how often it names an option of several words."""
    options = {option for answer in answers for option in answer.question.options}
    labels = {" ".join(words(option)) for option in options} - {""}
    text = f" {' '.join(words(persona))} "
    options_named = 0
    for label in sorted(labels, key=len, reverse=True):
        text, count = re.subn(f"(?<= ){label}(?= )", "", text)
        if " " in label:
            options_named += count
    return text.split(), options_named


@lru_cache(maxsize=128)
def _quotable_in_all(wordings: tuple[str, ...]) -> frozenset[tuple[str, ...]]:
    return frozenset().union(*map(_quotable_in, wordings))


@lru_cache(maxsize=20_000)
def _quotable_in(wording: str) -> frozenset[tuple[str, ...]]:
    return frozenset(_ngrams(words(wording)))


def _ngrams(sequence: list[str]) -> list[tuple[str, ...]]:
    return list(zip(*(sequence[offset:] for offset in range(_QUOTE_LENGTH)), strict=False))
