"""What is kept about a person beside their persona, and how their own edits outlive each rewrite."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from narriva.personas.statements import readings, render, sentences, without_comments
from narriva.surveys.question import Answer, Question

_OWN_HEADING = "In my own words"


@dataclass
class Record:
    surveyed: list[Answer] = field(default_factory=list)
    """Their generation answers, which have no order in time."""
    recorded: list[Answer] = field(default_factory=list)
    """Oldest first."""
    written: str = ""
    """The embedded persona as the engine last wrote it."""
    added: list[str] = field(default_factory=list)
    muted: list[str] = field(default_factory=list)
    """The scopes in which the person changed or deleted a line."""
    trials: list[tuple[float, bool, bool]] = field(default_factory=list)
    """How each recorded answer had been predicted."""

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Record":
        def answers(name: str) -> list[Answer]:
            pairs = ((Question.from_dict(own["question"]), own["answer"]) for own in fields[name])
            return [Answer(question, question.place(label)) for question, label in pairs]

        return cls(**{**fields, "surveyed": answers("surveyed"), "recorded": answers("recorded")})

    def to_dict(self) -> dict[str, Any]:
        answers = {"surveyed": self.surveyed, "recorded": self.recorded}
        listed = {
            name: [{"answer": a.label, "question": a.question.to_dict()} for a in own] for name, own in answers.items()
        }
        return vars(self) | listed

    @property
    def statements(self) -> str:
        """What the engine wrote, with the person's edits."""
        if not self.added and not self.muted:
            return self.written
        kept = [(heading, line) for heading, line in _headed(self.written) if _scope(line) not in self.muted]
        return render([*kept, *((_OWN_HEADING, line) for line in self.added)])

    def take_edits(self, before: str, after: str) -> None:
        old, new = sentences(before), sentences(after)
        self.added = [line for line in self.added if line in new or line not in old]
        self.added += [line for line in new if line not in old and line not in self.added]
        self.muted = sorted({*self.muted, *(_scope(line) for line in set(old) ^ set(new))})


def _headed(text: str) -> Iterator[tuple[str, str]]:
    heading = ""
    for line in without_comments(text).splitlines():
        heading = line.lstrip("# ") if line.startswith("#") else heading
        yield from ((heading, sentence) for sentence in sentences(line))


def _scope(line: str) -> str:
    return next((statement.scope for statement in readings(line)), line)
