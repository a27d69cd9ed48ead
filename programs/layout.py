"""Lays out questions for a prompt, stating shared options, wording and context once.

Options: A) Allow | B) Deny
May your doctor use your …
 1. photos?
 2. location? [purpose: adverts]
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, groupby, takewhile
from string import ascii_uppercase
from typing import NamedTuple

from narriva.programs.guess import Guess
from narriva.surveys.question import Answer, Question
from narriva.text import fold

_FEWEST_SHARED_WORDS = 4
_FEWEST_LETTERS_SAVED = 30
"""A heading that saves fewer only makes the questions harder to read."""
_ARTICLES = ("the", "a", "an", "your")


class _Entry(NamedTuple):
    question: Question
    prefix: str = ""
    suffix: str = ""


class _Line(NamedTuple):
    """What is left to say of an entry, below the headings above it."""

    words: tuple[str, ...]
    context: tuple[str, ...]
    prefix: str
    suffix: str


def letter(place: int) -> str:
    """The letter of an option: A to Z, then AA, AB and so on."""
    first = letter(place // 26 - 1) if place >= 26 else ""
    return first + ascii_uppercase[place % 26]


def prompt_order(questions: Sequence[Question]) -> list[int]:
    """The indexes of the questions in an order that puts like ones side by side, whatever order they came in."""

    def sort_key(index: int) -> tuple[object, ...]:
        question = questions[index]
        return question.options, question.stem, _extra_context(question), question.text, question.context

    return sorted(range(len(questions)), key=sort_key)


# The candidates of a stage share their questions, which are then laid out once.
@lru_cache(maxsize=256)
def numbered(questions: tuple[Question, ...]) -> str:
    return _lay_out(_Entry(question, prefix=f"{number}. ") for number, question in enumerate(questions, 1))


def labelled(questions: Sequence[Question], labels: Sequence[str], suffixes: Sequence[str]) -> str:
    """Each question between its label and its suffix, in the order given."""
    return _lay_out(map(_Entry, questions, (f"{label}. " for label in labels), suffixes))


def answered(answers: Sequence[Answer]) -> str:
    """Each question with the letter of its answer."""
    ordered = [answers[index] for index in prompt_order([answer.question for answer in answers])]
    return _lay_out(_Entry(question, suffix=f" => {letter(choice)}") for question, choice in ordered)


def guessed(guesses: Sequence[Guess]) -> str:
    """Each question with the letters of its answer and of the prediction."""
    ordered = [guesses[index] for index in prompt_order([guess.answer.question for guess in guesses])]
    return _lay_out(
        _Entry(answer.question, suffix=f" => {letter(answer.choice)}, predicted {letter(predicted)}")
        for answer, predicted in ordered
    )


def _lay_out(entries: Iterable[_Entry]) -> str:
    text = []
    for options, group in groupby(entries, lambda entry: entry.question.options):
        text.append("Options: " + " | ".join(f"{letter(place)}) {option}" for place, option in enumerate(options)))
        lines = [
            _Line(tuple(question.text.split()), _extra_context(question), prefix, suffix)
            for question, prefix, suffix in group
        ]
        text += _nest(lines, indent="")
    return "\n".join(text)


@lru_cache(maxsize=20_000)
def _extra_context(question: Question) -> tuple[str, ...]:
    """The context that the wording does not already give."""
    return tuple(f"{name}: {value}" for name, value in question.context if fold(value) not in fold(question.text))


def _nest(lines: list[_Line], indent: str) -> Iterator[str]:
    """Neighbours that open alike, or else that share their context, go indented under what they have in common."""
    uses = Counter(_opening(line.words) or line.context for line in lines)

    def shared_part(line: _Line) -> tuple[str, ...]:
        opening = _opening(line.words)
        return opening if opening and uses[opening] > 1 else line.context

    for _, group in groupby(lines, shared_part):
        neighbours = list(group)
        if len(neighbours) > 1:
            yield from _under_heading(neighbours, indent)
        else:
            yield _render(neighbours[0], indent)


@lru_cache(maxsize=20_000)
def _opening(words: tuple[str, ...]) -> tuple[str, ...]:
    """The first few words, and on to the end of any quotation that they start."""
    end = next((end for end in _breaks(words[:-1]) if end >= _FEWEST_SHARED_WORDS), 0)
    return words[:end]


def _under_heading(lines: list[_Line], indent: str) -> Iterator[str]:
    columns = zip(*(line.words[:-1] for line in lines), strict=False)
    shared_words = [column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns)]
    end = max((end for end in _breaks(shared_words) if end >= _FEWEST_SHARED_WORDS), default=0)
    shared_context = tuple(part for part in lines[0].context if all(part in line.context for line in lines))
    opening = f"{' '.join(shared_words[:end])} …" if end else ""
    heading = f"{opening}{_bracketed(shared_context)}".strip()
    if len(heading) * (len(lines) - 1) < _FEWEST_LETTERS_SAVED:
        yield from (_render(line, indent) for line in lines)
        return
    yield indent + heading
    remainders = []
    for line in lines:
        context = tuple(part for part in line.context if part not in shared_context)
        remainders.append(line._replace(words=line.words[end:], context=context))
    yield from _nest(remainders, indent + " ")


def _breaks(words: Sequence[str]) -> Iterator[int]:
    """The places between words that lie outside quotation marks and follow no article."""
    for end, quotation_marks in enumerate(accumulate(word.count('"') for word in words), 1):
        if quotation_marks % 2 == 0 and words[end - 1] not in _ARTICLES:
            yield end


def _render(line: _Line, indent: str) -> str:
    return f"{indent}{line.prefix}{' '.join(line.words)}{_bracketed(line.context)}{line.suffix}"


def _bracketed(context: tuple[str, ...]) -> str:
    return f" [{'; '.join(context)}]" if context else ""
