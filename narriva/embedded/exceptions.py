"""Finds a person's real exception: an answer that the rest of their persona makes very unlikely."""

from collections.abc import Sequence

import numpy as np

from narriva.embedded.engine import Engine
from narriva.personas.statements import Statement, render, sentences
from narriva.surveys.question import Answer

HEADING = "Exception"
_FEWEST_OTHER_LINES = 9
"""An exception gives one answer away, so it may be at most one line in ten."""
_UNLIKELY = 0.02


def has_room_for_exception(persona: str) -> bool:
    return f"## {HEADING}" not in persona and len(sentences(persona)) >= _FEWEST_OTHER_LINES


def exception(engine: Engine, persona: str, missed: Sequence[Answer]) -> str:
    """Return a statement of the least likely of the missed answers, or "" if none is unlikely enough."""
    answers = [answer for answer in missed if not answer.question.sensitive and not engine.is_new(answer.question)]
    if not answers:
        return ""
    predictions = engine.predict(persona, [answer.question for answer in answers])
    chances = [prediction[answer.choice] for prediction, answer in zip(predictions, answers, strict=True)]
    answer = answers[int(np.argmin(chances))]
    [row], _ = engine.rows_and_choices([answer])
    scope = engine.scopes.of_question(int(row)) if min(chances) < _UNLIKELY else None
    return str(Statement(scope.name, ((answer.label, 1),), 1)) if scope else ""


def with_exception(persona: str, statement: str) -> str:
    return f"{persona}\n{render([(HEADING, statement)])}"
