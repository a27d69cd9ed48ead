"""A question, and one person's answer to it."""

import re
import zlib
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from narriva.arrays import Ints
from narriva.errors import NarrivaError, hint
from narriva.flows.fields import DATA, RECIPIENT, fields_of
from narriva.flows.meanings import Meaning, is_bare_yes_or_no, meaning_of
from narriva.surveys.labels import is_off_scale
from narriva.text import fold, tidy

MAX_OPTIONS = 100
FEWEST_ASKED = 5
"""A wording that fewer people met is shown to no question model, since it may hold something that one of them said."""
_MOST_BARS = 5
BEHAVIOUR = "behaviour"
ATTITUDE = "attitude"
KNOWLEDGE = "knowledge"
DEMOGRAPHIC = "demographic"
DOMAINS = (BEHAVIOUR, ATTITUDE, KNOWLEDGE, DEMOGRAPHIC)
_ASKS_FOR_A_FACT = re.compile(
    r"\W*(do|did|have|had|are|were) you (?!.*\b(want|agree|consent|allow|willing|happy|ok|let)\b)"
)
_YES_MAY_MEAN_NO = re.compile(r"\b(mind|object|ban(ned)?|concern(ed)?|worr(y|ied)|refuse|block|prevent|oppose)\b")


@dataclass(frozen=True)
class Question:
    """A closed question: its wording, its options, and its context as (name, value) pairs."""

    text: str
    options: tuple[str, ...]
    context: tuple[tuple[str, str], ...] = ()
    ordered: bool = False
    id: str = ""
    stem: str = ""
    """The opening that a grid's items share."""
    scenario: str = ""
    """A split by scenario holds out the questions that share this value together."""
    bundle: str = ""
    """Questions that share this value give each other's answers away, so every split keeps them together."""
    screener: bool = False
    """Whether its answer decides so much of what else is asked that it is never held out."""
    domain: str = field(default="", compare=False)
    sensitive: str = field(default="", compare=False)
    """The special category, such as health, that an answer would reveal."""
    stated_class: str = field(default="", compare=False)
    """The class of its data, where a codebook corrects it."""
    stated_meanings: tuple[str, ...] = field(default=(), compare=False)
    """A `Meaning` or "" for each option, where a codebook corrects any."""

    def __post_init__(self) -> None:
        if not self.text:
            raise NarrivaError("A question has no wording.")
        if not 2 <= len(self.options) <= MAX_OPTIONS:
            raise NarrivaError(
                f'The question "{self.text}" has {len(self.options)} options; it needs 2 to {MAX_OPTIONS}, '
                'joined by "|" in a table.'
            )
        if len(self.scale) < len(self.options) or "" in self.scale:
            raise NarrivaError(f'The question "{self.text}" has an empty or repeated option.')

    def __hash__(self) -> int:
        return self._hash

    @cached_property
    def _hash(self) -> int:
        """A cached hash that, unlike Python's hash of a string, is the same in every process."""
        return zlib.crc32(repr((self.text, self.options, self.context)).encode())

    @classmethod
    def of(cls, text: str, options: str | Iterable[str], context: Mapping[str, str] | None = None) -> "Question":
        """Return a question from what a user typed. Options are a list, or one string joined by `|`."""
        labels = split_options(options) if isinstance(options, str) else options
        pairs = [(tidy(name), tidy(str(value))) for name, value in (context or {}).items()]
        return cls(
            text=tidy(text),
            options=tuple(tidy(str(label)) for label in labels),
            context=tuple((name, value) for name, value in pairs if value),
        )

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Question":
        tuples = {name: tuple(stored.get(name, ())) for name in ("options", "stated_meanings")}
        return cls(**{**stored, **tuples, "context": tuple(map(tuple, stored["context"]))})

    def to_dict(self) -> dict[str, Any]:
        return {attribute.name: getattr(self, attribute.name) for attribute in fields(self)}

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The options, folded for comparison."""
        return tuple(map(fold, self.options))

    @cached_property
    def scale(self) -> frozenset[str]:
        """The set of folded options, which is equal for questions that offer the same options in any order."""
        return frozenset(self.labels)

    @cached_property
    def folded_context(self) -> dict[str, str]:
        return {fold(name): fold(value) for name, value in self.context}

    @cached_property
    def fields(self) -> dict[str, str]:
        """The context, with the flow's parts under the names `data`, `recipient` and `purpose`."""
        return fields_of(self.context)

    @cached_property
    def meanings(self) -> tuple[Meaning | None, ...]:
        """What each option would mean as an answer to a request for permission."""
        if self.stated_meanings:
            return tuple(Meaning(meaning) if meaning else None for meaning in self.stated_meanings)
        return tuple(map(meaning_of, self.options))

    @cached_property
    def is_permission(self) -> bool:
        """Whether the options say whether to share. A plain yes or no to "Do you own a phone?" does not."""
        if not any(meaning and meaning != Meaning.ASK for meaning in self.meanings):
            return False
        if DATA in self.fields or RECIPIENT in self.fields:
            return True
        if "how often" in fold(self.text):
            return False
        asks_something_else = _ASKS_FOR_A_FACT.match(fold(self.text)) or _YES_MAY_MEAN_NO.search(fold(self.text))
        if asks_something_else and any(map(is_bare_yes_or_no, self.options)):
            return False
        return all(meaning or is_off_scale(option) for option, meaning in zip(self.options, self.meanings, strict=True))

    def option_meaning(self, meaning: Meaning) -> str | None:
        """Return the first option that has this meaning, or None."""
        return self.options[self.meanings.index(meaning)] if meaning in self.meanings else None

    @cached_property
    def key(self) -> tuple[str, frozenset[str]]:
        """The folded wording and options, which identify a question whatever the order of its options."""
        return fold(self.text), self.scale

    @property
    def item(self) -> str:
        """The wording without its grid's stem, and without the brackets that some tools put around an item."""
        item = self.text.removeprefix(self.stem).strip(" -")
        if self.stem and item.startswith("[") and item.endswith("]"):
            return item[1:-1].strip()
        return item

    @property
    def is_scale(self) -> bool:
        """Whether the distance between any two options means something. With a "Not sure" it does not."""
        return self.ordered and not any(map(is_off_scale, self.options))

    def place(self, label: str) -> int:
        """Return the index of the option with this label, ignoring case and spacing."""
        if label in self.options:
            return self.options.index(label)
        if fold(label) not in self.scale:
            raise NarrivaError(f'"{label}" is not an option of "{self.text}".{hint(label, self.options)}')
        return self.labels.index(fold(label))


def join_options(options: Iterable[str]) -> str:
    """The options as one cell of a table. A bar within an option gets a backslash."""
    return "|".join(option.replace("|", "\\|") for option in options)


def split_options(cell: str, known: Container[str] = ()) -> list[str]:
    """The options in a cell. A bar divides them, unless it has a backslash or lies within a `known` folded option."""
    pieces = [piece.replace("\\|", "|") for piece in re.split(r"(?<!\\)\|", cell)]
    options = []
    while pieces:
        sizes = range(min(len(pieces), _MOST_BARS + 1), 1, -1) if known else ()
        size = next((size for size in sizes if fold("|".join(pieces[:size])) in known), 1)
        options.append("|".join(pieces[:size]))
        del pieces[:size]
    return options


def options_with_bars(questions: Iterable[Question]) -> set[str]:
    """The folded options that `split_options` must know of, to read a cell that was typed without backslashes."""
    return {label for question in questions for label in question.labels if "|" in label}


def number_labels(questions: Iterable[Question | tuple[str, ...]]) -> tuple[list[str], Ints]:
    """Return the distinct folded labels, sorted, and each option's index in them, shape (options of all questions,)."""
    scales = (question.labels if isinstance(question, Question) else question for question in questions)
    names, places = np.unique([label for scale in scales for label in scale], return_inverse=True)
    return names.tolist(), places


class Answer(NamedTuple):
    """A question, and the index of the option that was chosen."""

    question: Question
    choice: int

    @property
    def label(self) -> str:
        return self.question.options[self.choice]

    @property
    def meaning(self) -> Meaning:
        """What it permits. Any answer that does not plainly say so permits nothing."""
        meaning = self.question.meanings[self.choice]
        return meaning if meaning and self.question.is_permission else Meaning.ASK

    @property
    def line(self) -> str:
        """The question and its answer on one line, in the form of the paper's raw history."""
        return f"{self.question.text} {self.label}\n"

    def example(self, respondent: str) -> Any:
        """The answer as a `dspy.Example`, with the inputs of a `PersonaProgram`."""
        import dspy

        question = self.question
        inputs = {"question": question.text, "options": list(question.options), "context": dict(question.context)}
        return dspy.Example(**inputs, answer=self.label, respondent=respondent).with_inputs(*inputs)


def _contexts_agree(asked: Question, known: Question) -> bool:
    return all(asked.folded_context.get(name, value) == value for name, value in known.folded_context.items())


def bare_wording(question: Question) -> str:
    """The folded wording without its final punctuation."""
    return fold(question.text).rstrip(" .?!:;,…。\uff1f\uff01؟")


class Known:
    """Finds the question of a survey that a newly typed one repeats."""

    def __init__(self, questions: Iterable[Question]) -> None:
        self.questions = tuple(questions)
        self._exact = {question: index for index, question in enumerate(self.questions)}
        self._by_key: dict[tuple[str, frozenset[str]], list[int]] = {}
        for index, question in enumerate(self.questions):
            self._by_key.setdefault((bare_wording(question), question.scale), []).append(index)

    def find(self, question: Question) -> int | None:
        """Return the index of the one survey question that matches, or None if none or several do.

        Case, final punctuation and context that the asker left out do not matter; context that differs makes the
        question new. Of the draws of one vignette, the first is returned.
        """
        if (index := self._exact.get(question)) is not None:
            return index
        alike = self._by_key.get((bare_wording(question), question.scale), ())
        same_wording = [index for index in alike if self.questions[index].key == question.key] or alike
        matches = [index for index in same_wording if _contexts_agree(question, self.questions[index])]
        is_one_question = len({self.questions[index].context for index in matches}) == 1
        return matches[0] if is_one_question else None
