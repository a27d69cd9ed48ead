"""Chooses the questions of a survey that an audit hides."""

from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import numpy as np

from narriva.arrays import Flags, Ints
from narriva.programs.estimating import QUESTIONS_PER_CALL
from narriva.seeds import generator
from narriva.surveys.groups import rows_by_group
from narriva.surveys.splits import units, whole_units
from narriva.surveys.survey import Survey

_FEWEST_FOLDS = 5
_MOST_HIDDEN_IN_A_FOLD = 100
_FEWEST_ANSWERS = 10
_SMALL_FOLDS = 2
_MOST_HIDDEN_SHARE = 1 / 3
_SCORED_IN_A_UNIT = 3
"""Errors within a grid or a scenario are alike, so a few questions from each of many say more than all of one."""


class Fold(NamedTuple):
    """Two masks of shape (n_questions,). The predictor learns nothing from `hidden`, of which `scored` is a part."""

    hidden: Flags
    scored: Flags


def even_folds(survey: Survey, count: int, seed: int) -> list[Fold]:
    """Return up to `count` folds, each of at most a fifth of the scenarios."""
    unit = whole_units(survey)
    parts = max(_FEWEST_FOLDS, len(unit) // _MOST_HIDDEN_IN_A_FOLD)
    part_of_question = generator("audit", seed).permutation(unit.max() + 1)[unit] % parts
    masks = [part_of_question == part for part in range(count)]
    return [Fold(hidden, hidden & _can_be_scored(survey)) for hidden in masks if hidden.any() and not hidden.all()]


def small_folds(survey: Survey, seed: int) -> list[Fold]:
    """Return two folds that a question model can estimate in one request each."""
    rng, can_be_scored = generator("audit", seed), _can_be_scored(survey)
    most_hidden = _MOST_HIDDEN_SHARE * len(survey.questions)
    whole = _grids_and_scenarios(survey, most_hidden)
    unused = [rng.permutation(whole[place]) for place in rng.permutation(len(whole))]
    folds = []
    for _ in range(_SMALL_FOLDS):
        hidden = np.zeros(len(survey.questions), dtype=bool)
        candidates: list[Ints] = []
        for columns in unused:
            is_full = sum(min(len(chosen), _SCORED_IN_A_UNIT) for chosen in candidates) >= QUESTIONS_PER_CALL
            if not is_full and can_be_scored[columns].any() and hidden.sum() + len(columns) <= most_hidden:
                hidden[columns] = True
                candidates.append(columns[can_be_scored[columns]])
        unused = [columns for columns in unused if not hidden[columns].any()]
        in_turn = [column for turn in zip_longest(*candidates) for column in turn if column is not None]
        if in_turn:
            folds.append(Fold(hidden, np.isin(np.arange(len(hidden)), in_turn[:QUESTIONS_PER_CALL])))
    return folds


def _grids_and_scenarios(survey: Survey, largest: float) -> list[Ints]:
    """Return the columns of each scenario, grid or lone question. One that is too large is taken apart."""
    questions = tuple(replace(question, scenario=question.scenario or question.stem) for question in survey.questions)
    whole = units(replace(survey, questions=questions), by_scenario=True)
    apart = whole.max() + 1 + units(survey, by_scenario=False)
    unit = np.where(np.bincount(whole)[whole] <= largest, whole, apart)
    return rows_by_group(np.unique(unit, return_inverse=True)[1])


def _can_be_scored(survey: Survey) -> Flags:
    return np.asarray((survey.answers >= 0).sum(axis=0) >= _FEWEST_ANSWERS)
