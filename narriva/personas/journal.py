"""What a person has answered since the survey, and how their own edits outlive each rewrite of their statements."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from narriva.personas.statements import readings, render, sentences, without_comments
from narriva.personas.trait_lines import parse_trait_line, single_lines, without_traits
from narriva.surveys.question import Answer, Question

_OWN_WORDS_HEADING = "In my own words"
_ANSWER_LISTS = ("surveyed", "held_out", "recorded")


@dataclass
class Journal:
    surveyed: list[Answer] = field(default_factory=list)
    """Their generation answers, which have no order in time."""
    held_out: list[Answer] = field(default_factory=list)
    """Their other survey answers. These settle a request for the same flow, but never reach the persona."""
    withdrawn: list[Question] = field(default_factory=list)
    """The survey's questions whose answers they have taken back."""
    recorded: list[Answer] = field(default_factory=list)
    """Oldest first."""
    compiled: str = ""
    """The statements before any answer was recorded."""
    written: str = ""
    """The statements as the embedded engine last wrote them."""
    added: list[str] = field(default_factory=list)
    """The lines that the person wrote."""
    muted: list[str] = field(default_factory=list)
    """The scopes and traits on which the person changed or deleted a line.

    A trait is kept as a line that calls it typical, so that whatever renames it in statements renames it here too.
    """
    trials: list[tuple[float, ...] | None] = field(default_factory=list)
    """For each recorded answer, the `selective.Trial` that tells how it had been predicted, or None."""

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Journal":
        answers = {name: _answers_from(stored.get(name, ())) for name in _ANSWER_LISTS}
        withdrawn = [Question.from_dict(question) for question in stored.get("withdrawn", ())]
        # Release 0.2.0 left no gap for an answer without a trial.
        trials = [*stored["trials"], *[None] * (len(answers["recorded"]) - len(stored["trials"]))]
        return cls(**{**stored, **answers, "withdrawn": withdrawn, "trials": trials})

    def to_dict(self) -> dict[str, Any]:
        answers = {name: _answers_to(getattr(self, name)) for name in _ANSWER_LISTS}
        return vars(self) | answers | {"withdrawn": [question.to_dict() for question in self.withdrawn]}

    def add(self, answer: Answer, trial: tuple[float, ...] | None) -> None:
        self.recorded = [*self.recorded, answer]
        self.trials = [*self.trials, trial]

    def remove(self, place: int) -> None:
        """Drop one of the recorded answers."""
        self.recorded = self.recorded[:place] + self.recorded[place + 1 :]
        self.trials = self.trials[:place] + self.trials[place + 1 :]

    def without_withdrawn(self, answers: Iterable[Answer]) -> list[Answer]:
        return [answer for answer in answers if answer.question not in self.withdrawn]

    @property
    def statements(self) -> str:
        """What the engine wrote, with the person's edits."""
        if not self.added and not self.muted:
            return self.written
        lines = [(heading, without_traits(line, self._is_muted)) for heading, line in _with_headings(self.written)]
        kept = [(heading, line) for heading, line in lines if line]
        return render([*kept, *((_OWN_WORDS_HEADING, line) for line in self.added)])

    def _is_muted(self, line: str) -> bool:
        scope = _scope(line)
        return any(scope == (_scope(entry) if parse_trait_line(entry) else entry) for entry in self.muted)

    def take_edits(self, before: str, after: str) -> None:
        """Note the difference between two texts as the person's own doing."""
        # Traits that share a line are compared one by one, so that an edit to one leaves the others free to move.
        old, new = ([single for line in sentences(text) for single in single_lines(line)] for text in (before, after))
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
    if parsed := parse_trait_line(line):
        return f"Typical on: {parsed[0]}."
    return next((statement.scope for statement in readings(line)), line)
