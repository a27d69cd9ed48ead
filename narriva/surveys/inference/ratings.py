"""Works out the one scale of each rating, from its answers to all the vignettes."""

import numpy as np

from narriva.arrays import Ints
from narriva.surveys.cells import Cells
from narriva.surveys.column import FREE_TEXT, QUESTION, Column, Export, distinct
from narriva.surveys.inference import numbers
from narriva.surveys.inference.options import find_options
from narriva.surveys.inference.write_ins import FEWEST_PEOPLE, RARE, is_stock_answer
from narriva.surveys.labels import number
from narriva.surveys.question import ATTITUDE, DEMOGRAPHIC

_MOST_TYPED = 0.35


def add_to_columns(export: Export, common: set[str]) -> list[Column]:
    """Give each rating its options and move it to `export.columns`. Return those that are closed questions."""
    ratings, export.ratings = export.ratings, []
    names = distinct(column.name for column in export.columns + ratings)[len(export.columns) :]
    for rating, name in zip(ratings, names, strict=True):
        rating.name = name
        _find_scale(rating, common, write_ins=export.write_ins)
    export.columns += ratings
    return [rating for rating in ratings if rating.use == QUESTION]


def correct_labels(rating: Column) -> None:
    """Undo what the wording alone suggested: a rating is neither a fact about the person nor an attention check."""
    rating.passes = ""
    if rating.domain == DEMOGRAPHIC:
        rating.domain = ATTITUDE


def lone_answers(answers: Cells, people: Ints) -> set[str]:
    """Return the answers that only one of many people gave, however often, in words of their own."""
    if people.max(initial=0) + 1 < FEWEST_PEOPLE:
        return set()
    codes, people = answers.codes[answers.given], people[answers.given]
    some_giver = np.zeros(len(answers.labels), dtype=people.dtype)
    some_giver[codes] = people
    is_shared = np.zeros(len(answers.labels), dtype=bool)
    is_shared[codes[some_giver[codes] != people]] = True
    lone = {answers.labels[code] for code in np.flatnonzero(~is_shared)} & answers.counts.keys()
    return {label for label in lone if not is_stock_answer(label)}


def _find_scale(rating: Column, common: set[str], *, write_ins: bool) -> None:
    assert rating.vignettes is not None
    was_listed = bool(rating.options)
    values = [value for label in rating.cells.counts if (value := number(label)) is not None]
    rating.bounds = rating.bounds or numbers.stated_bounds(rating.text, values)
    find_options(rating, common, write_ins=write_ins)
    if rating.use != QUESTION:
        return
    if write_ins and not was_listed and not rating.ordered:
        _pool_write_ins(rating, lone_answers(rating.cells, rating.vignettes.people))
    if len(set(rating.options) - {RARE}) < 2 or not rating.cells.counts:
        rating.leave_out(FREE_TEXT if RARE in rating.options else "the same answer from everybody")


def _pool_write_ins(rating: Column, lone: set[str]) -> None:
    """Pool what one person typed for many vignettes, which is too common to have been taken for a write-in."""
    lone = lone & set(rating.options)
    if not lone:
        return
    if rating.cells.among(lone).sum() > _MOST_TYPED * rating.cells.given.sum():
        rating.leave_out(FREE_TEXT)
    rating.cells = rating.cells.relabel(lambda label: RARE if label in lone else label)
    rating.options = (*(option for option in rating.options if option not in lone and option != RARE), RARE)
