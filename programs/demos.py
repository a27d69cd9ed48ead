"""Turns a program's labelled examples, which DSPy's few-shot optimizers hand to a predictor, into its own fields."""

from collections.abc import Sequence
from typing import Any

from narriva.programs.layout import letter, numbered
from narriva.surveys.question import Question


def readable_demos(demos: Sequence[Any], persona: str, percentages: bool) -> list[Any]:
    """The demos, with the labelled examples among them joined into one, so that the persona is repeated only once."""
    labelled = [demo for demo in demos if _is_labelled(demo)]
    if not labelled:
        return list(demos)
    questions = tuple(Question.of(demo["question"], demo["options"], demo.get("context")) for demo in labelled)
    reply: dict[str, object] = {}
    for number, (question, demo) in enumerate(zip(questions, labelled, strict=True), 1):
        choice = question.place(str(demo["answer"]))
        if percentages:
            reply[str(number)] = [100 if place == choice else 0 for place in range(len(question.options))]
        else:
            reply[str(number)] = letter(choice)
    joined = {
        "questions": numbered(questions),
        "persona": persona,
        "probabilities" if percentages else "letters": reply,
    }
    return [*(demo for demo in demos if not _is_labelled(demo)), joined]


def _is_labelled(demo: Any) -> bool:
    return all(field in demo for field in ("question", "options", "answer"))
