"""Reads one respondent's answers from a trainset."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from narriva.errors import NarrivaError
from narriva.surveys.question import Answer, Question
from narriva.surveys.structure import structured

_NEEDED = ("question", "options", "answer")


class Trainset(NamedTuple):
    respondent: str
    answers: list[Answer]
    given: Sequence[Any]
    """What was passed in for each answer: a `dspy.Example`, or the `Answer` itself."""

    def examples(self) -> dict[int, Any]:
        """The `dspy.Example` that a metric is given, by the `id` of its answer, since two answers may be equal."""
        return {
            id(answer): answer.example(self.respondent) if isinstance(item, Answer) else item
            for answer, item in zip(self.answers, self.given, strict=True)
        }


def read_trainset(trainset: Sequence[Any], respondent: str | None) -> Trainset:
    """From `Survey.examples` or the like; or from `Survey.history`, which is quicker for many respondents."""
    if trainset and all(isinstance(item, Answer) for item in trainset):
        return Trainset(respondent or "", list(trainset), trainset)
    if not trainset or any(field not in example for example in trainset for field in _NEEDED):
        raise NarrivaError("`trainset` needs one or more examples, each with a question, options and an answer.")
    named = {str(example.get("respondent", "")) for example in trainset}
    if len(named) > 1:
        raise NarrivaError("`trainset` holds several respondents. Use narriva.compile for a whole survey.")
    asked = [Question.of(example["question"], example["options"], example.get("context")) for example in trainset]
    answers = [
        Answer(question, question.place(str(example["answer"])))
        for question, example in zip(structured(asked), trainset, strict=True)
    ]
    return Trainset(respondent or named.pop(), answers, trainset)
