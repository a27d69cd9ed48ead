"""Changes the order of a survey's options, and nothing that anybody answered.

A panel from Narriva 0.2.0 may list options as they first appeared in its file, which tells the first rows' answers.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from narriva.surveys.inference.scales import in_order
from narriva.surveys.labels import is_off_scale
from narriva.surveys.question import Question
from narriva.surveys.survey import MISSING, Survey


def with_order(question: Question, labels: Sequence[str]) -> Question:
    """Return the question with its options in the order of these labels."""
    places = [question.place(label) for label in labels]
    meanings = tuple(question.stated_meanings[place] for place in places) if question.stated_meanings else ()
    return replace(question, options=tuple(question.options[place] for place in places), stated_meanings=meanings)


def in_neutral_order(question: Question) -> Question:
    """Return a survey's question with its options in an order that depends on no row."""
    return question if question.ordered else with_order(question, in_order(question.options)[0])


def reordered(survey: Survey, questions: Sequence[Question]) -> Survey:
    """Return the survey with these questions, which are its own with their options in any order."""
    answers = survey.answers.copy()
    for column, (old, new) in enumerate(zip(survey.questions, questions, strict=True)):
        if old.options != new.options:
            answers[:, column] = np.array([*map(new.place, old.options), MISSING])[answers[:, column]]
    return replace(survey, questions=tuple(questions), answers=answers)


def in_stored_order(survey: Survey, stored: Sequence[Question]) -> Survey:
    """Return the survey in a panel's order, wherever the order means nothing, so that the panel can resume."""
    places = {_identity(question): place for place, question in enumerate(stored)}
    matches = {
        column: places[identity]
        for column, question in enumerate(survey.questions)
        if (identity := _identity(question)) in places
    }
    questions = list(survey.questions)
    for column, place in matches.items():
        questions[column] = with_order(questions[column], stored[place].options)
    survey = reordered(survey, questions)
    # A select-all makes a question of each option, in the options' order.
    columns = np.arange(len(questions))
    columns[list(matches)] = sorted(matches, key=matches.__getitem__)
    return survey.with_columns(columns)


def _identity(question: Question) -> tuple[object, ...]:
    steps = tuple(label for label in question.labels if question.ordered and not is_off_scale(label))
    return question.id, question.key, question.context, steps
