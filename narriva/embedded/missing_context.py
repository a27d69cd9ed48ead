"""Fills in the context that a new question leaves out.

The survey's context values explain much of its answers, and a question with none of them is not an average one. So a
value that stands in the wording counts as given, and any other is unknown: it could be each of the survey's values.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice, product

from narriva.embedded.features import context_values, full_wording
from narriva.embedded.phrases import telling_words, without_determiner
from narriva.surveys.question import Question
from narriva.text import fold

_MOST_CONTEXTS = 40
_MOST_READINGS = 8
_SPACED_LETTER = r"[^\W\u0e00-\u0eff\u2e80-\ud7af]"
"""Thai, Chinese, Japanese and Korean put no space around a word."""
_Context = tuple[tuple[str, str], ...]


class MissingContext:
    """For the questions of one scale."""

    def __init__(self, known: Sequence[Question]) -> None:
        self._known = known
        varying = context_values(known)
        self._columns = {fold(column) for column in varying}
        self._values_by_phrase: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for column, values in varying.items():
            # A value such as "3" or "no" would be found in any wording.
            for value in (value for value in values if any(map(_has_letters, telling_words(value)))):
                for phrase in dict.fromkeys([fold(value), without_determiner(fold(value))]):
                    self._values_by_phrase[phrase].append((column, value))
        self._longest_first = sorted(self._values_by_phrase, key=len, reverse=True)
        self._contexts = cache(self._count_contexts)

    def completions(self, question: Question, nearest: Question) -> list[tuple[Question, float]]:
        """Return the question with each context that it may have, and the chance of each.

        It should have the columns of `nearest`, the known question that is worded most like it.
        """
        if not self._columns - question.folded_context.keys():
            return [(question, 1.0)]
        stated = self._stated(question)
        unknown = (nearest.folded_context.keys() & self._columns) - question.folded_context.keys()
        contexts = self._contexts(frozenset(unknown - set(map(fold, stated))))
        readings = list(islice(product(*stated.values()), _MOST_READINGS))
        return [
            (replace(question, context=(*question.context, *reading, *context)), chance / len(readings))
            for reading in readings
            for context, chance in contexts
        ]

    def _stated(self, question: Question) -> dict[str, list[tuple[str, str]]]:
        """By each column that the question lacks, the survey's values that stand in its wording."""
        wording = fold(full_wording(question))
        given = [value for column, value in question.folded_context.items() if column in self._columns]
        for value in sorted(given, key=len, reverse=True):
            wording, _ = _struck_out(value, wording)
        stated = defaultdict(list)
        for phrase in self._longest_first:
            # Striking out "location history" keeps "location" from being found in it.
            wording, is_there = _struck_out(phrase, wording)
            for column, value in self._values_by_phrase[phrase] if is_there else ():
                if fold(column) not in question.folded_context:
                    stated[column].append((column, value))
        return stated

    def _count_contexts(self, columns: frozenset[str]) -> list[tuple[_Context, float]]:
        """The commonest ways in which known questions fill these columns, with their shares."""
        filling = (question for question in self._known if columns <= question.folded_context.keys())
        commonest = Counter(_part(question.context, columns) for question in filling).most_common(_MOST_CONTEXTS)
        total = sum(count for _, count in commonest)
        return [(context, count / total) for context, count in commonest] or [((), 1.0)]


def _part(context: Iterable[tuple[str, str]], columns: frozenset[str]) -> _Context:
    return tuple((column, value) for column, value in context if fold(column) in columns)


def _has_letters(word: str) -> bool:
    return any(map(str.isalpha, word))


def _struck_out(phrase: str, text: str) -> tuple[str, bool]:
    """The text without the phrase wherever that stands as whole words, and whether it did."""
    if phrase not in text:
        return text, False
    rest, count = re.subn(rf"(?<!{_SPACED_LETTER}){re.escape(phrase)}(?!{_SPACED_LETTER})", "\n", text)
    return rest, count > 0
