"""Reads a plain wide table: one row for each respondent, one column for each question."""

import numpy as np
import pandas as pd

from narriva.errors import NarrivaError
from narriva.surveys.columns import is_bookkeeping, is_demographic, is_identifier, is_personal, is_weight, parse_weights
from narriva.surveys.labels import BLANKS, infer_options
from narriva.surveys.question import Question
from narriva.surveys.survey import MISSING, Survey, blank_answers
from narriva.text import fold

_MOST_OPTIONS = 15


def read_wide(table: pd.DataFrame) -> Survey:
    _refuse_extra_headers(table)
    identifier = next(filter(is_identifier, table.columns), None)
    weight = next(filter(is_weight, table.columns), None)
    questions, attributes, excluded = [], {}, {}
    for name in table.columns.drop([name for name in (identifier, weight) if name]):
        counts = table[name].value_counts().drop(list(BLANKS), errors="ignore")
        counts = counts[counts > 0]
        if is_demographic(name):
            attributes[name] = tuple(table[name])
        elif reason := _not_a_question(name, counts):
            excluded[name] = reason
        else:
            options, ordered = infer_options(counts.index)
            questions.append(Question(name, options, ordered=ordered, id=name))
    answers = blank_answers(len(table), len(questions))
    for place, question in enumerate(questions):
        column = table[question.id].cat.remove_unused_categories()
        choices = [MISSING if label in BLANKS else question.place(label) for label in column.cat.categories]
        answers[:, place] = np.array(choices)[column.cat.codes]
    weights = parse_weights(table[weight]) if weight else None
    return Survey(_respondents(table, identifier), tuple(questions), answers, weights, attributes, excluded)


def _not_a_question(name: str, counts: pd.Series) -> str | None:
    distinct = len({fold(label) for label in counts.index})
    if is_personal(name, counts.index):
        return "could identify a person"
    if is_bookkeeping(name):
        return "only numbers the rows"
    if distinct < 2:
        return "fewer than two different answers"
    if distinct > _MOST_OPTIONS or (distinct > 2 and (counts == 1).sum() > counts.sum() / 2):
        return "free text or a measurement, not a choice among options"
    return None


def _respondents(table: pd.DataFrame, identifier: str | None) -> tuple[str, ...]:
    if identifier is None:
        return tuple(f"R{number}" for number in range(1, len(table) + 1))
    names = table[identifier]
    if (bad := (names == "") | names.duplicated()).any():
        raise NarrivaError(
            f'row {bad.idxmax()} has a blank or repeated "{identifier}". A wide table has one row per respondent; '
            'a long one has the columns "respondent", "question" and "answer".'
        )
    if fold(names.iloc[-1]) in ("total", "totals", "sum", "mean", "average"):
        raise NarrivaError(f'row {names.index[-1]} is "{names.iloc[-1]}", not a respondent. Delete it.')
    return tuple(names)


def _refuse_extra_headers(table: pd.DataFrame) -> None:
    """Survey tools write wording in a second row, which must not pass for a respondent."""
    top = table.head(2).astype(str).to_numpy().ravel()
    if any("ImportId" in cell or cell in ("Response", "ResponseID", "Open-Ended Response") for cell in top):
        raise NarrivaError("it has more than one header row. Keep one, with each question's full wording.")
