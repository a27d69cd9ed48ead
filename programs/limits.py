"""Keeps a persona short and general. Scoring on generation answers would otherwise reward a list of them."""

import re
from collections.abc import Sequence
from functools import lru_cache

from narriva.surveys.question import Answer
from narriva.text import words

_RUN = 5
"""Words in a row that count as taken from a question."""
_MOST_TAKEN = 0.4
_FEWEST_LISTED = 6
_LISTED_LETTER = re.compile(r"(?:=>|->|→|[=:]|\b\d+[.)])\s*[A-H]\b(?![\w'’-]| [a-z])")


def shorten(text: str, length: int) -> str:
    """At most `length` letters, ending on a whole sentence where there is one."""
    if len(text) <= length:
        return text
    ends = [match.end() for match in re.finditer(r"[.!?][\"”)]?(?=\s)|\S(?=\n)", text[: length + 1])]
    return text[: ends[-1]] if ends and ends[-1] > length / 2 else text[:length].rsplit(" ", 1)[0]


def is_copy(persona: str, answers: Sequence[Answer]) -> bool:
    """Whether the text mostly repeats the questions, or lists answers one by one."""
    if len(_LISTED_LETTER.findall(persona)) >= _FEWEST_LISTED:
        return True
    text = f" {' '.join(words(persona))} "
    labels = {
        " ".join(words(option)) for option in {option for answer in answers for option in answer.question.options}
    }
    named = 0
    for label in sorted(filter(None, labels), key=len, reverse=True):
        text, count = re.subn(f"(?<= ){label}(?= )", "", text)
        named += count * (" " in label)
    own = text.split()
    asked = _asked(tuple(answer.question.text for answer in answers))
    taken = {place + step for place, run in enumerate(_runs(own)) if run in asked for step in range(_RUN)}
    # A list in the model's own words still has to name an option every few words.
    listed = named >= 2 * _FEWEST_LISTED and len(own) < 4 * named
    return listed or (len(taken) > _MOST_TAKEN * len(own) and len(taken) >= 3 * _RUN)


@lru_cache(maxsize=128)
def _asked(wordings: tuple[str, ...]) -> frozenset[tuple[str, ...]]:
    return frozenset().union(*map(_runs_of, wordings))


@lru_cache(maxsize=20_000)
def _runs_of(wording: str) -> frozenset[tuple[str, ...]]:
    return frozenset(_runs(words(wording)))


def _runs(sequence: list[str]) -> list[tuple[str, ...]]:
    return list(zip(*(sequence[step:] for step in range(_RUN)), strict=False))
