"""Lays out questions for a prompt, stating shared options, wording and context once."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, groupby, takewhile
from string import ascii_uppercase
from typing import NamedTuple, TypeVar

from narriva.surveys.question import Answer, Question
from narriva.text import fold

Item = TypeVar("Item")
_SHORTEST_SHARED = 4
"""Words."""
_SMALLEST_SAVING = 30
"""Letters. A heading that saves fewer only makes the questions harder to read."""
_ARTICLES = ("the", "a", "an", "your")


class Guess(NamedTuple):
    answer: Answer
    predicted: int

    @property
    def missed(self) -> bool:
        return self.predicted != self.answer.choice


class _Line(NamedTuple):
    words: tuple[str, ...]
    context: tuple[str, ...]
    before: str
    after: str


def letter(place: int) -> str:
    return (letter(place // 26 - 1) if place >= 26 else "") + ascii_uppercase[place % 26]


def arrangement(questions: Sequence[Question]) -> list[int]:
    """An order that puts alike questions side by side, whatever order they came in."""

    def place(index: int) -> tuple[object, ...]:
        question = questions[index]
        return question.options, question.stem, _unspoken(question), question.text, question.context

    return sorted(range(len(questions)), key=place)


def numbered(questions: Sequence[Question]) -> str:
    return _layout((question, f"{number}. ", "") for number, question in enumerate(questions, 1))


def answered(answers: Sequence[Answer]) -> str:
    order = arrangement([answer.question for answer in answers])
    return _layout((answers[index].question, "", f" => {letter(answers[index].choice)}") for index in order)


def guessed(guesses: Sequence[Guess]) -> str:
    ordered = [guesses[index] for index in arrangement([guess.answer.question for guess in guesses])]
    return _layout(
        (g.answer.question, "", f" => {letter(g.answer.choice)}, predicted {letter(g.predicted)}") for g in ordered
    )


def _layout(entries: Iterable[tuple[Question, str, str]]) -> str:
    lines = []
    for options, group in _runs(entries, lambda entry: entry[0].options):
        lines.append("Options: " + " | ".join(f"{letter(place)}) {option}" for place, option in enumerate(options)))
        lines += _nest([_Line(tuple(q.text.split()), _unspoken(q), before, after) for q, before, after in group], "")
    return "\n".join(lines)


@lru_cache(maxsize=20_000)
def _unspoken(question: Question) -> tuple[str, ...]:
    """The context that the wording does not already give."""
    return tuple(f"{name}: {value}" for name, value in question.context if fold(value) not in fold(question.text))


def _nest(lines: list[_Line], indent: str) -> Iterator[str]:
    """Neighbours that open alike, or else that share their context, go indented under what they have in common."""
    openings = [_opening(line.words) or line.context for line in lines]
    uses = Counter(openings)
    keys = [opening if uses[opening] > 1 else line.context for line, opening in zip(lines, openings, strict=True)]
    for _, group in _runs(zip(keys, lines, strict=True), lambda pair: pair[0]):
        own = [line for _, line in group]
        yield from _under_heading(own, indent) if len(own) > 1 else [_single(own[0], indent)]


@lru_cache(maxsize=20_000)
def _opening(words: tuple[str, ...]) -> tuple[str, ...]:
    """The first few words, and on to the end of any quotation that they start."""
    end = next((end for end in _breaks(words[:-1]) if end >= _SHORTEST_SHARED), 0)
    return words[:end]


def _under_heading(lines: list[_Line], indent: str) -> Iterator[str]:
    columns = zip(*(line.words[:-1] for line in lines), strict=False)
    shared = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
    end = max((end for end in _breaks(shared) if end >= _SHORTEST_SHARED), default=0)
    context = tuple(entry for entry in lines[0].context if all(entry in line.context for line in lines))
    heading = f"{' '.join(shared[:end])}{' …' * bool(end)}{_bracketed(context)}".strip()
    if len(heading) * (len(lines) - 1) < _SMALLEST_SAVING:
        yield from (_single(line, indent) for line in lines)
        return
    yield indent + heading
    rests = [
        line._replace(words=line.words[end:], context=tuple(entry for entry in line.context if entry not in context))
        for line in lines
    ]
    yield from _nest(rests, indent + " ")


def _breaks(words: Sequence[str]) -> Iterator[int]:
    """The places between words that lie outside quotation marks and follow no article."""
    marks = accumulate(word.count('"') for word in words)
    return (end for end, seen in enumerate(marks, 1) if seen % 2 == 0 and words[end - 1] not in _ARTICLES)


def _single(line: _Line, indent: str) -> str:
    return f"{indent}{line.before}{' '.join(line.words)}{_bracketed(line.context)}{line.after}"


def _bracketed(context: tuple[str, ...]) -> str:
    return f" [{'; '.join(context)}]" if context else ""


def _runs(
    items: Iterable[Item], key: Callable[[Item], tuple[str, ...]]
) -> Iterator[tuple[tuple[str, ...], list[Item]]]:
    return ((value, list(group)) for value, group in groupby(items, key))
