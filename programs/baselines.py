"""Predictions with no persona in between, from either engine."""

from collections.abc import Sequence

from narriva.arrays import Floats
from narriva.programs.program import PersonaProgram
from narriva.programs.questionnaire import answered
from narriva.surveys.question import Answer, Question

_NOBODY = "Nothing is known about this person. Answer as a typical respondent would."


def from_answers(program: PersonaProgram, answers: Sequence[Answer], questions: Sequence[Question]) -> list[Floats]:
    if program.is_embedded and (engine := program.state.engine):
        return engine.predict_from_answers(answers, questions)
    history = f"Their earlier answers:\n{answered(answers)}"
    return list(program.predict(program.brief, history, questions, "raw-examples").probabilities)


def from_nothing(program: PersonaProgram, questions: Sequence[Question]) -> list[Floats]:
    """What a language model expects of anybody."""
    return list(program.predict(program.brief, _NOBODY, questions, "no-persona").probabilities)
