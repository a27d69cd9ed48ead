"""What a person has answered since the survey, and how their own edits outlive each rewrite of their statements."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from narriva.personas.statements import readings, render, sentences, without_comments
from narriva.surveys.question import Answer, Question

_OWN_WORDS_HEADING = "In my own words"


@dataclass
class Journal:
    surveyed: list[Answer] = field(default_factory=list)
    """Their generation answers, which have no order in time."""
    recorded: list[Answer] = field(default_factory=list)
    """Oldest first."""
    written: str = ""
    """The statements as the embedded engine last wrote them."""
    added: list[str] = field(default_factory=list)
    """The lines that the person wrote."""
    muted: list[str] = field(default_factory=list)
    """The scopes in which the person changed or deleted a line."""
    trials: list[tuple[float, bool, bool]] = field(default_factory=list)
    """How each recorded answer had been predicted."""

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Journal":
        answers = {name: _answers_from(stored[name]) for name in ("surveyed", "recorded")}
        return cls(**{**stored, **answers})

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"surveyed": _answers_to(self.surveyed), "recorded": _answers_to(self.recorded)}

    @property
    def statements(self) -> str:
        """What the engine wrote, with the person's edits."""
        if not self.added and not self.muted:
            return self.written
        kept = [(heading, line) for heading, line in _with_headings(self.written) if _scope(line) not in self.muted]
        return render([*kept, *((_OWN_WORDS_HEADING, line) for line in self.added)])

    def take_edits(self, before: str, after: str) -> None:
        """Note the difference between two texts as the person's own doing."""
        old, new = sentences(before), sentences(after)
        self.added = [line for line in self.added if line in new or line not in old]
        self.added += [line for line in new if line not in old and line not in self.added]
        self.muted = sorted({*self.muted, *(_scope(line) for line in set(old) ^ set(new))})


def _answers_from(entries: Iterable[Mapping[str, Any]]) -> list[Answer]:
    answers = []
    for entry in entries:
        question = Question.from_dict(entry["question"])
        answers.append(Answer(question, question.place(entry["answer"])))
    return answers


def _answers_to(answers: Iterable[Answer]) -> list[dict[str, Any]]:
    return [{"answer": answer.label, "question": answer.question.to_dict()} for answer in answers]


def _with_headings(text: str) -> Iterator[tuple[str, str]]:
    heading = ""
    for line in without_comments(text).splitlines():
        if line.startswith("#"):
            heading = line.lstrip("# ")
        for sentence in sentences(line):
            yield heading, sentence


def _scope(line: str) -> str:
    return next((statement.scope for statement in readings(line)), line)
