"""Respondents, questions, answers and weights."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from narriva.arrays import Flags, Floats, Ints, Runs
from narriva.errors import NarrivaError, hint
from narriva.seeds import digest
from narriva.surveys.question import Answer, Question

MISSING = -1
MAX_ANSWER_SLOTS = 500_000_000


@dataclass(frozen=True, eq=False)
class Survey:
    respondents: tuple[str, ...]
    questions: tuple[Question, ...]
    answers: Ints
    """Respondents by questions: the place of the chosen option, or MISSING."""
    weights: Floats | None = None
    attributes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Facts about respondents, which never reach a persona or a prompt."""
    excluded: Mapping[str, str] = field(default_factory=dict)
    """Why each unused column of the file was left out."""
    origin: Mapping[str, Any] = field(default_factory=dict)
    """How the file was read: its format, its weight column, the rows dropped, and any recodes."""
    flags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Who may not have answered with care, by reason. They stay in the survey."""

    @classmethod
    def of_one(cls, answers: Sequence[Answer]) -> "Survey":
        """One person's answers. Of two answers to one question, the later counts."""
        latest = dict(answers)
        return cls(("",), tuple(latest), np.array([list(latest.values())], dtype=np.int8))

    def __repr__(self) -> str:
        return f"Survey({len(self.respondents)} respondents, {len(self.questions)} questions)"

    @cached_property
    def cells(self) -> Runs:
        """One cell for each option of each question."""
        return Runs([len(question.options) for question in self.questions])

    @cached_property
    def counts(self) -> Floats:
        """How many people chose each cell."""
        columns = zip(self.answers.T, self.cells.sizes, strict=True)
        return np.concatenate([np.bincount(column[column >= 0], minlength=size) for column, size in columns]) * 1.0

    @cached_property
    def indicators(self) -> Any:
        """Respondents by cells, sparse: 1 for each option chosen."""
        from scipy import sparse

        rows, columns = np.nonzero(self.answers >= 0)
        chosen = rows, self.cells.starts[columns] + self.answers[rows, columns]
        return sparse.csr_array((np.ones(len(rows)), chosen), shape=(len(self.respondents), len(self.cells)))

    @property
    def weighting(self) -> Floats:
        return np.ones(len(self.respondents)) if self.weights is None else self.weights

    @cached_property
    def responded(self) -> Flags:
        """For each respondent, whether they have any answer."""
        return np.asarray((self.answers >= 0).any(axis=1))

    @cached_property
    def unanswered(self) -> Flags:
        """For each question, whether nobody has an answer to it."""
        return ~np.asarray((self.answers >= 0).any(axis=0))

    @cached_property
    def rows(self) -> dict[str, int]:
        return {respondent: row for row, respondent in enumerate(self.respondents)}

    @cached_property
    def fingerprint(self) -> str:
        arrays = [self.answers.astype("i1"), np.asarray([] if self.weights is None else self.weights, "<f8")]
        hashes = [hashlib.sha256(array.tobytes()).hexdigest() for array in arrays]
        return digest(self.respondents, [_identity(question) for question in self.questions], hashes)

    def history(self, respondent: str) -> list[Answer]:
        if respondent not in self.rows:
            raise NarrivaError(f'There is no respondent "{respondent}".{hint(respondent, self.respondents)}')
        own = self.answers[self.rows[respondent]]
        columns = np.flatnonzero(own >= 0)
        return list(map(Answer, map(self.questions.__getitem__, columns.tolist()), own[columns].tolist()))

    def asked(self, respondent: str) -> list[Question]:
        return [self.questions[column] for column in np.flatnonzero(self.answers[self.rows[respondent]] >= 0)]

    def examples(self, respondent: str, *, sensitive: bool = False) -> list[Any]:
        """One respondent's answers as `dspy.Example`s. They may go to any model, so sensitive ones only on request."""
        import dspy

        return [
            dspy.Example(
                question=answer.question.text,
                options=list(answer.question.options),
                context=dict(answer.question.context),
                answer=answer.label,
                respondent=respondent,
            ).with_inputs("question", "options", "context")
            for answer in self.history(respondent)
            if sensitive or not answer.question.sensitive
        ]

    def only(self, keep: Flags) -> "Survey":
        """The same survey with every other answer missing."""
        return replace(self, answers=np.where(keep, self.answers, MISSING).astype(np.int8))

    def of(self, respondents: Iterable[str]) -> "Survey":
        """The same survey with everybody else's answers missing."""
        keep = np.zeros((len(self.respondents), 1), dtype=bool)
        keep[[self.rows[name] for name in respondents]] = True
        return self.only(keep)

    def on(self, domain: str) -> "Survey":
        """The same survey with the answers in every other domain missing."""
        return self.only(np.array([question.domain == domain for question in self.questions], dtype=bool))

    def answered(self) -> "Survey":
        """The same survey without the questions that nobody answered."""
        return self.asking(~self.unanswered)

    def asking(self, keep: Flags | list[bool]) -> "Survey":
        """The same survey with only some of its questions."""
        columns = np.flatnonzero(keep)
        return replace(self, questions=tuple(self.questions[c] for c in columns), answers=self.answers[:, columns])

    def without_sensitive(self) -> "Survey":
        reason = "on the person's own {}: it goes to a remote model only with --sensitive"
        withheld = {q.id: reason.format(q.sensitive) for q in self.questions if q.sensitive}
        return replace(self.asking([not q.sensitive for q in self.questions]), excluded={**self.excluded, **withheld})

    def sample(self, size: int, rng: np.random.Generator) -> "Survey":
        """At most `size` of the respondents who answered anything."""
        return self.taking(np.sort(rng.permutation(np.flatnonzero(self.responded))[:size]))

    def taking(self, rows: Ints) -> "Survey":
        """Only these respondents, without their attributes."""
        weights = None if self.weights is None else self.weights[rows]
        return Survey(tuple(self.respondents[row] for row in rows), self.questions, self.answers[rows], weights)


def _identity(question: Question) -> dict[str, Any]:
    """What decides a persona, in the form that stored fingerprints have."""
    left_out = ("domain", "sensitive", *["screener"] * (not question.screener))
    return {name: value for name, value in question.to_dict().items() if name not in left_out}


def check_slots(respondents: int, questions: int) -> None:
    if respondents * questions > MAX_ANSWER_SLOTS:
        raise NarrivaError(
            f"{respondents:,} respondents by {questions:,} questions is past the limit of {MAX_ANSWER_SLOTS:,}."
        )
