"""Reads the questions to predict: a long table without answers."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from narriva.errors import NarrivaError, about
from narriva.surveys.formats.long import require
from narriva.surveys.question import Known, Question, options_with_bars, split_options
from narriva.text import fold

_NOT_CONTEXT = ("respondent", "question", "options", "answer", "confidence", "probabilities", "because", "error")
_ALWAYS_CONTEXT = ("scenario", "vignette", "data", "recipient", "purpose")


def asked_questions(table: pd.DataFrame, survey_questions: Sequence[Question]) -> list[Question]:
    """Return the question in each row. If the survey has it, missing options and context are taken from there.

    Only the survey's own context columns, and those with a usual name, count as context. No other reaches a prompt.
    """
    require(table, "respondent", "question")
    known = Known(survey_questions)
    options_by_text = {fold(question.text): question.options for question in survey_questions}
    with_bars = options_with_bars(survey_questions)
    spelling = {name: name for name in _ALWAYS_CONTEXT}
    spelling |= {fold(name): name for question in survey_questions for name, _ in question.context}
    context_columns = [name for name in table.columns if fold(name) in spelling and name not in _NOT_CONTEXT]
    key_columns = ["question", *context_columns]
    if "options" in table:
        key_columns.append("options")
    groups = table.groupby(key_columns, sort=False, observed=True).ngroup()
    questions = []
    for row, cells in table[~groups.duplicated()].to_dict("index").items():
        with about(f"row {row}"):
            options = options_by_text.get(fold(cells["question"]), ())
            if cells.get("options"):
                options = tuple(split_options(cells["options"], with_bars))
            if not options:
                raise NarrivaError(f'"{cells["question"]}" is not in the survey, so it needs "options", joined by "|".')
            context = {spelling[fold(name)]: cells[name] for name in context_columns}
            question = Question.of(cells["question"], options, context)
        index = known.find(question)
        if index is not None:
            question = replace(known.questions[index], options=question.options)
        questions.append(question)
    return [questions[group] for group in groups]
