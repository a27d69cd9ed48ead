"""Respondents, questions, answers and weights."""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from narriva.arrays import Flags, Floats, Ints, Runs
from narriva.errors import NarrivaError, hint
from narriva.seeds import digest
from narriva.surveys.inference.scales import in_order
from narriva.surveys.inference.sensitivity import reasons_to_withhold
from narriva.surveys.question import Answer, Question
from narriva.surveys.sliders import SliderNumbers

MISSING = -1
MAX_ANSWER_SLOTS = 500_000_000


@dataclass(frozen=True, eq=False)
class Survey:
    """Who answered what. It never changes: a method that selects from it returns a new survey."""

    respondents: tuple[str, ...]
    questions: tuple[Question, ...]
    answers: Ints
    """The index of the chosen option, or MISSING, shape (respondents, questions)."""
    weights: Floats | None = None
    attributes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Facts about respondents, which never reach a persona or a prompt."""
    excluded: Mapping[str, str] = field(default_factory=dict)
    """Why each unused column of the file was left out."""
    origin: Mapping[str, Any] = field(default_factory=dict)
    """How the file was read: its format, its weight column, the rows dropped, and any recodes."""
    flags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Who may not have answered with care, by reason. They stay in the survey."""
    identities: tuple[str, ...] = ()
    """What tells each respondent apart in any version of the file, if their name does not. See `identity.py`."""
    numbers: SliderNumbers = field(default_factory=SliderNumbers)
    """The numbers behind the bins of sliders. They decide no persona, and so are not in the fingerprint."""

    @classmethod
    def of_one(cls, answers: Sequence[Answer]) -> "Survey":
        """Return a survey of one person. If they answered a question twice, the later answer counts."""
        latest = dict(answers)
        return cls(("",), tuple(latest), np.array([list(latest.values())], dtype=np.int8))

    def __repr__(self) -> str:
        return f"Survey({len(self.respondents)} respondents, {len(self.questions)} questions)"

    @cached_property
    def cells(self) -> Runs:
        """The layout of arrays that have one entry, a cell, for each option of each question."""
        return Runs([len(question.options) for question in self.questions])

    @cached_property
    def counts(self) -> Floats:
        """How many people chose each option, unweighted, shape (cells,)."""
        columns = zip(self.answers.T, self.cells.sizes, strict=True)
        counts = [np.bincount(column[column >= 0], minlength=size) for column, size in columns]
        return np.concatenate(counts).astype(float)

    @cached_property
    def indicators(self) -> Any:
        """The answers in one-hot form, as a sparse array of shape (respondents, cells)."""
        from scipy import sparse

        rows, columns = np.nonzero(self.answers >= 0)
        chosen = rows, self.cells.starts[columns] + self.answers[rows, columns]
        return sparse.csr_array((np.ones(len(rows)), chosen), shape=(len(self.respondents), len(self.cells)))

    @property
    def weighting(self) -> Floats:
        """The weights, or ones if the survey has none, shape (respondents,)."""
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
        """Each respondent's row in `answers`."""
        return {respondent: row for row, respondent in enumerate(self.respondents)}

    @property
    def data_classes(self) -> Mapping[str, str]:
        """A codebook's classes, by folded name, for data that no question asks about."""
        return dict(self.origin.get("data_classes", {}))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the respondents, questions, answers, weights and any `data_classes`."""
        arrays = [self.answers.astype("i1"), np.asarray([] if self.weights is None else self.weights, "<f8")]
        hashes = [hashlib.sha256(array.tobytes()).hexdigest() for array in arrays]
        if self.data_classes:
            hashes.append(digest(sorted(self.data_classes.items())))
        return digest(self.respondents, [_identity(question) for question in self.questions], hashes)

    @cached_property
    def withheld(self) -> list[str]:
        """For each question, why it is kept from a remote model, or ""."""
        return reasons_to_withhold(self.questions, self.origin)

    def groups(self, attribute: str) -> list[str]:
        """Return the attribute's values in the order of its scale, or else of the alphabet."""
        values = set(self.attributes[attribute]) - {""}
        stated = [value for value in self.origin.get("group_orders", {}).get(attribute, ()) if value in values]
        return [*stated, *in_order(sorted(values.difference(stated)))[0]]

    def history(self, respondent: str) -> list[Answer]:
        """Return the respondent's answers, in the order of the questions."""
        if respondent not in self.rows:
            raise NarrivaError(f'There is no respondent "{respondent}".{hint(respondent, self.respondents)}')
        choices = self.answers[self.rows[respondent]]
        columns = np.flatnonzero(choices >= 0)
        questions = [self.questions[column] for column in columns.tolist()]
        return list(map(Answer, questions, choices[columns].tolist()))

    def asked(self, respondent: str) -> list[Question]:
        """Return the questions that the respondent answered."""
        return [self.questions[column] for column in np.flatnonzero(self.answers[self.rows[respondent]] >= 0)]

    def examples(self, respondent: str, *, sensitive: bool = False) -> list[Any]:
        """One respondent's answers as `dspy.Example`s. They may go to any model, so sensitive ones only on request."""
        history = self.history(respondent)
        if not sensitive:
            columns = np.flatnonzero(self.answers[self.rows[respondent]] >= 0)
            history = [answer for answer, column in zip(history, columns, strict=True) if not self.withheld[column]]
        return [answer.example(respondent) for answer in history]

    def only(self, keep: Flags) -> "Survey":
        """Return the survey with the answers outside `keep` missing. `keep` broadcasts to (respondents, questions)."""
        answers = np.where(keep, self.answers, MISSING).astype(np.int8)
        return replace(self, answers=answers, numbers=self.numbers.beside(answers))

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
        """Return the survey with only the questions in the mask `keep`, shape (questions,)."""
        return self.with_columns(np.flatnonzero(keep))

    def with_columns(self, columns: Ints) -> "Survey":
        """Return the survey with only the questions in `columns`, in that order."""
        questions = tuple(self.questions[column] for column in columns)
        return replace(
            self, questions=questions, answers=self.answers[:, columns], numbers=self.numbers.asking(columns)
        )

    def without_sensitive(self) -> "Survey":
        """Return the survey without the questions that are kept from a remote model. `excluded` lists them."""
        withheld = {
            question.id: f"answers on {reason} go to a remote model only with --sensitive"
            for question, reason in zip(self.questions, self.withheld, strict=True)
            if reason
        }
        survey = self.asking([not reason for reason in self.withheld])
        return replace(survey, excluded={**self.excluded, **withheld})

    def forgetting(self, rows: Sequence[int]) -> "Survey":
        """Return the survey with nothing left of the respondents in `rows`. The others keep their places.

        A question that only they answered goes too, since its wording may hold something that they typed.
        """
        stays = ~np.isin(np.arange(len(self.respondents)), rows)
        survey, gone = self.only(stays[:, None]), {self.respondents[row] for row in rows}
        questions = list(self.questions)
        for column in np.flatnonzero(survey.unanswered & ~self.unanswered):
            blank_options = tuple(map(str, range(len(questions[column].options))))
            questions[column] = Question(f"(forgotten {column + 1})", blank_options)
        return replace(
            survey,
            respondents=tuple(
                f"(forgotten {row})" if name in gone else name for row, name in enumerate(self.respondents, 1)
            ),
            questions=tuple(questions),
            weights=None if self.weights is None else self.weights * stays,
            attributes={name: tuple(np.where(stays, values, "").tolist()) for name, values in self.attributes.items()},
            flags={why: tuple(name for name in names if name not in gone) for why, names in self.flags.items()},
        )

    def sample(self, size: int, rng: np.random.Generator) -> "Survey":
        """Return a survey of at most `size` respondents, drawn at random from those who answered anything."""
        return self.taking(np.sort(rng.permutation(np.flatnonzero(self.responded))[:size]))

    def taking(self, rows: Ints) -> "Survey":
        """Return a survey of only the respondents in `rows`, with their answers and weights alone."""
        weights = None if self.weights is None else self.weights[rows]
        return Survey(tuple(self.respondents[row] for row in rows), self.questions, self.answers[rows], weights)


def is_forgotten(name: str) -> bool:
    """Whether this is the name of the blank row that a forgotten person leaves."""
    return bool(re.fullmatch(r"\(forgotten \d+\)", name))


def _identity(question: Question) -> dict[str, Any]:
    """Return the question's fields that go into a fingerprint."""
    left_out = ["domain", "sensitive"]
    # Stored fingerprints have these fields only where they are set.
    left_out += [name for name in ("screener", "stated_class", "stated_meanings") if not getattr(question, name)]
    return {name: value for name, value in question.to_dict().items() if name not in left_out}


def check_slots(respondents: int, questions: int) -> None:
    """Raise an error if the array of answers would be too large."""
    if respondents * questions > MAX_ANSWER_SLOTS:
        raise NarrivaError(
            f"{respondents:,} respondents by {questions:,} questions is past the limit of {MAX_ANSWER_SLOTS:,}."
        )
