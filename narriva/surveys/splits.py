"""Gives each answer its role. A split depends on who answered what, never on what they answered."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from narriva.arrays import Flags, Ints
from narriva.errors import NarrivaError
from narriva.seeds import generator
from narriva.surveys.question import DEMOGRAPHIC, Answer
from narriva.surveys.survey import Survey

GENERATION, CALIBRATION, EVALUATION = 0, 1, 2
HELD_OUT = 0.2
CALIBRATION_SHARE = 0.25
"""The share of the held-out answers that become calibration answers."""
_FEWEST_SCENARIOS = 10


@dataclass(frozen=True, eq=False)
class Split:
    """A survey, and each answer's role: GENERATION, CALIBRATION or EVALUATION, shape (respondents, questions)."""

    survey: Survey
    roles: Ints

    @cached_property
    def generation(self) -> Survey:
        return self.survey.only(self.roles == GENERATION)

    @cached_property
    def calibration(self) -> Survey:
        return self.survey.only(self.roles == CALIBRATION)

    @cached_property
    def evaluation(self) -> Survey:
        return self.survey.only(self.roles == EVALUATION)

    @property
    def can_calibrate(self) -> Flags:
        """For each respondent, whether they have both generation and calibration answers."""
        return self.generation.responded & self.calibration.responded

    def generation_and_held_out(self, respondent: str) -> tuple[list[Answer], list[Answer]]:
        """Return one respondent's generation answers, and their others."""
        row = self.survey.rows[respondent]
        roles = self.roles[row][self.survey.answers[row] >= 0]
        history = self.survey.history(respondent)
        return list(compress(history, roles == GENERATION)), list(compress(history, roles != GENERATION))

    def calibrating(self, seed: int) -> "Split":
        """Return this split if it has calibration answers, or else one that takes some from its generation answers."""
        if self.calibration.responded.any():
            return self
        borrowed = split(self.generation, "answers", seed).roles != GENERATION
        return Split(self.generation, np.where(borrowed, CALIBRATION, GENERATION).astype(np.int8))


def split(
    survey: Survey,
    holdout: str = "answers",
    seed: int = 0,
    *,
    held_out: float = HELD_OUT,
    calibrating: float = CALIBRATION_SHARE,
) -> Split:
    """Hold out the share `held_out`, of which the share `calibrating` is for calibration and the rest for evaluation.

    `holdout` says what is held out: `answers` (drawn for each person), `questions`, `scenarios` or `none`.
    """
    if holdout == "none":
        return Split(survey, np.full(survey.answers.shape, GENERATION, dtype=np.int8))
    unit_of_question = units(survey, by_scenario=holdout == "scenarios")
    eligible = _eligible_units(survey, unit_of_question)
    if holdout != "answers":
        # One row of roles is drawn, and everybody shares it.
        eligible = np.atleast_2d(eligible.any(axis=0))
        if eligible.sum() < 2:
            raise NarrivaError(f"This survey has too few {holdout} to hold any out. Use --holdout answers or none.")
    roles = _draw_roles(eligible, generator("split", seed), held_out, calibrating)
    return Split(survey, np.broadcast_to(roles[:, unit_of_question], survey.answers.shape).copy())


def halves(survey: Survey, seed: int) -> tuple[Survey, Survey]:
    """Return two surveys that share no respondent, and no question but demographics. Each gets half of each domain."""
    rng = generator("halves", seed)
    unit_of_question = whole_units(survey)
    domains = np.array([question.domain for question in survey.questions])
    first_questions = np.unique(unit_of_question, return_index=True)[1]
    domain_of_unit = domains[first_questions]

    # Units go to the two halves in turn, domain by domain, in random order within a domain.
    shuffled = rng.permutation(unit_of_question.max() + 1)
    order = shuffled[np.argsort(domain_of_unit[shuffled], kind="stable")]
    half_of_question = order.argsort()[unit_of_question] % 2
    rows_by_half = np.array_split(rng.permutation(len(survey.respondents)), 2)

    def half(number: int) -> Survey:
        asked = (half_of_question == number) | (domains == DEMOGRAPHIC)
        return survey.taking(np.sort(rows_by_half[number])).asking(asked)

    return half(0), half(1)


def whole_units(survey: Survey) -> Ints:
    """Return `units` by scenario, or by question if there are few scenarios or one is much of the survey."""
    scenario = units(survey, by_scenario=True)
    sizes = np.bincount(scenario)
    enough = len(sizes) >= _FEWEST_SCENARIOS and sizes.max() <= len(scenario) / 4
    return scenario if enough else units(survey, by_scenario=False)


def units(survey: Survey, *, by_scenario: bool) -> Ints:
    """Return each question's unit, numbered from 0, shape (questions,).

    A unit is a group of questions that must share a role: a bundle and, with `by_scenario`, a scenario.
    """
    unit = np.arange(len(survey.questions))
    first_columns: dict[tuple[str, str], int] = {}
    for column, question in enumerate(survey.questions):
        groups = []
        if question.bundle:
            groups.append(("bundle", question.bundle))
        if by_scenario and question.scenario and not question.screener:
            groups.append(("scenario", question.scenario))
        for group in groups:
            first_column = first_columns.setdefault(group, column)
            if unit[column] != unit[first_column]:
                unit[unit == unit[column]] = unit[first_column]
    return np.unique(unit, return_inverse=True)[1]


def _eligible_units(survey: Survey, unit_of_question: Ints) -> Flags:
    """Return a mask of what can be held out: units that were answered and hold no screener, (respondents, units)."""
    eligible = np.zeros((len(survey.respondents), unit_of_question.max() + 1), dtype=bool)
    for column, unit in enumerate(unit_of_question):
        eligible[:, unit] |= survey.answers[:, column] >= 0
    is_screener = [question.screener for question in survey.questions]
    eligible[:, unit_of_question[is_screener]] = False
    return eligible


def _draw_roles(eligible: Flags, rng: np.random.Generator, held_out: float, calibration_share: float) -> Ints:
    """Return a random role for each unit, shape (rows, units). A row with two or more eligible units evaluates one."""
    # Draws are below 1, so a 2 ranks the other units last, among the generation answers.
    draws = np.where(eligible, rng.random(eligible.shape, dtype=np.float32), 2)
    rank = draws.argsort(axis=1, kind="stable").argsort(axis=1)
    size = eligible.sum(axis=1, keepdims=True)
    held = np.where(size < 2, 0, np.maximum(1, np.round(size * held_out)))
    # Rounding at random leaves calibration answers even where each person has only two or three held out.
    calibrating = np.minimum(np.floor(held * calibration_share + rng.random(size.shape)), held - 1)
    return np.select([rank < calibrating, rank < held], [CALIBRATION, EVALUATION], GENERATION).astype(np.int8)
