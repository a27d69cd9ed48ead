"""A question, and one person's answer to it."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from narriva.arrays import Ints
from narriva.errors import NarrivaError, hint
from narriva.surveys.labels import is_off_scale
from narriva.text import fold, tidy

MAX_OPTIONS = 100
DOMAINS = BEHAVIOUR, ATTITUDE, DEMOGRAPHIC = "behaviour", "attitude", "demographic"


@dataclass(frozen=True)
class Question:
    text: str
    options: tuple[str, ...]
    context: tuple[tuple[str, str], ...] = ()
    ordered: bool = False
    id: str = ""
    stem: str = ""
    """The opening that a grid's items share."""
    scenario: str = ""
    """Questions with one scenario are hidden together by a scenario split."""
    bundle: str = ""
    """Questions with one bundle give each other away, so that no split parts them."""
    screener: bool = False
    """It gates so much of the survey that it is never hidden."""
    domain: str = field(default="", compare=False)
    sensitive: str = field(default="", compare=False)
    """The special category, such as health, that an answer would reveal."""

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
        """Worked out once, and the same in every process."""
        return zlib.crc32(repr((self.text, self.options, self.context)).encode())

    @classmethod
    def of(cls, text: str, options: str | Iterable[str], context: Mapping[str, str] | None = None) -> "Question":
        """A question as a user types it. Options are a list, or one string joined by `|`."""
        labels = options.split("|") if isinstance(options, str) else options
        pairs = ((tidy(name), tidy(str(value))) for name, value in (context or {}).items())
        return cls(tidy(text), tuple(tidy(str(label)) for label in labels), tuple(pair for pair in pairs if pair[1]))

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Question":
        return cls(**{**stored, "options": tuple(stored["options"]), "context": tuple(map(tuple, stored["context"]))})

    def to_dict(self) -> dict[str, Any]:
        return {own.name: getattr(self, own.name) for own in fields(self)}

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """The options, folded for comparison."""
        return tuple(map(fold, self.options))

    @cached_property
    def scale(self) -> frozenset[str]:
        return frozenset(self.labels)

    @cached_property
    def folded_context(self) -> dict[str, str]:
        return {fold(name): fold(value) for name, value in self.context}

    @cached_property
    def key(self) -> tuple[str, frozenset[str]]:
        """Equal for two askings of one question, whatever the order of its options."""
        return fold(self.text), self.scale

    @property
    def item(self) -> str:
        item = self.text.removeprefix(self.stem).strip(" -")
        return item[1:-1].strip() if self.stem and item.startswith("[") and item.endswith("]") else item

    @property
    def is_scale(self) -> bool:
        """Whether the distance between any two options means something. With a "Not sure" it does not."""
        return self.ordered and not any(map(is_off_scale, self.options))

    def place(self, label: str) -> int:
        if label in self.options:
            return self.options.index(label)
        if fold(label) not in self.scale:
            raise NarrivaError(f'"{label}" is not an option of "{self.text}".{hint(label, self.options)}')
        return self.labels.index(fold(label))


def number_labels(questions: Iterable[Question | tuple[str, ...]]) -> tuple[list[str], Ints]:
    """The distinct folded labels, and for each option of each question its place among them."""
    scales = (own.labels if isinstance(own, Question) else own for own in questions)
    names, places = np.unique([label for scale in scales for label in scale], return_inverse=True)
    return names.tolist(), places


class Answer(NamedTuple):
    question: Question
    choice: int

    @property
    def label(self) -> str:
        return self.question.options[self.choice]

    @property
    def line(self) -> str:
        """As a raw history has it in the paper."""
        return f"{self.question.text} {self.label}\n"


class Known:
    """Finds the question of a survey that a newly typed one repeats."""

    def __init__(self, questions: Iterable[Question]) -> None:
        self.questions = tuple(questions)
        self._exact = {question: index for index, question in enumerate(self.questions)}
        self._worded: dict[tuple[str, frozenset[str]], list[int]] = {}
        for index, question in enumerate(self.questions):
            self._worded.setdefault(question.key, []).append(index)

    def find(self, question: Question) -> int | None:
        """Context that the asker left out does not matter; context that differs makes the question new."""
        if (index := self._exact.get(question)) is not None:
            return index
        given = question.folded_context
        matches = [
            index
            for index in self._worded.get(question.key, ())
            if all(given.get(name, value) == value for name, value in self.questions[index].folded_context.items())
        ]
        return matches[0] if len(matches) == 1 else None
