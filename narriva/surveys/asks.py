"""Reads the questions to predict: a long table without answers."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from narriva.errors import NarrivaError, about
from narriva.surveys.formats.long import require
from narriva.surveys.question import Known, Question
from narriva.text import fold

_NOT_CONTEXT = ("respondent", "question", "options", "answer", "confidence", "probabilities", "because", "error")


def asked_questions(table: pd.DataFrame, survey_questions: Sequence[Question]) -> list[Question]:
    """A question for each row. One that the survey has gets its options and context from there, if left out.

    Only the survey's own context columns count as context, so that other columns never reach a prompt.
    """
    require(table, "respondent", "question")
    known, worded = Known(survey_questions), {fold(question.text): question for question in survey_questions}
    spelling = {fold(name): name for question in survey_questions for name, _ in question.context}
    context = [name for name in table.columns if fold(name) in spelling and name not in _NOT_CONTEXT]
    columns = ["question", *context, *["options"] * ("options" in table)]
    groups = table.groupby(columns, sort=False, observed=True).ngroup()
    questions = []
    for row, cells in table[~groups.duplicated()].to_dict("index").items():
        with about(f"row {row}"):
            same = worded.get(fold(cells["question"]))
            if not (options := cells.get("options") or (same and same.options)):
                raise NarrivaError(f'"{cells["question"]}" is not in the survey, so it needs "options", joined by "|".')
            asked = Question.of(cells["question"], options, {spelling[fold(name)]: cells[name] for name in context})
        index = known.find(asked)
        questions.append(asked if index is None else replace(known.questions[index], options=asked.options))
    return [questions[group] for group in groups]
