"""Gives each answer its role. A split depends on who answered what, never on what they answered."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from narriva.arrays import Flags, Ints
from narriva.errors import NarrivaError
from narriva.seeds import generator
from narriva.surveys.question import DEMOGRAPHIC
from narriva.surveys.survey import Survey

GENERATION, CALIBRATION, EVALUATION = 0, 1, 2
HELD_OUT = 0.2
CALIBRATION_SHARE = 0.25
"""Of the held-out part."""
_FEWEST_SCENARIOS = 10


@dataclass(frozen=True, eq=False)
class Split:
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

    def calibrating(self, seed: int) -> "Split":
        """This split if it has calibration answers; otherwise one that borrows them from its generation answers."""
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
    """Hold out a fifth of each person's answers, of the questions or of the scenarios; or `none`."""
    if holdout == "none":
        return Split(survey, np.full(survey.answers.shape, GENERATION, dtype=np.int8))
    unit = units(survey, by_scenario=holdout == "scenarios")
    present = np.zeros((len(survey.respondents), unit.max() + 1), dtype=bool)
    for column, own in enumerate(unit):
        present[:, own] |= survey.answers[:, column] >= 0
    present[:, unit[[question.screener for question in survey.questions]]] = False
    if holdout != "answers":
        present = np.atleast_2d(present.any(axis=0))
        if present.sum() < 2:
            raise NarrivaError(f"This survey has too few {holdout} to hold any out. Use --holdout answers or none.")
    roles = _deal(present, generator("split", seed), held_out, calibrating)
    return Split(survey, np.broadcast_to(roles[:, unit], survey.answers.shape).copy())


def halves(survey: Survey, seed: int) -> tuple[Survey, Survey]:
    """Two surveys that share no respondent and no question but the demographics. Each gets half of each domain."""
    rng, unit = generator("halves", seed), whole_units(survey)
    domains = np.array([question.domain for question in survey.questions])
    order = rng.permutation(unit.max() + 1)
    order = order[np.argsort(domains[np.unique(unit, return_index=True)[1]][order], kind="stable")]
    side, people = order.argsort()[unit] % 2, np.array_split(rng.permutation(len(survey.respondents)), 2)
    first, second = (survey.taking(np.sort(people[n])).asking((side == n) | (domains == DEMOGRAPHIC)) for n in (0, 1))
    return first, second


def whole_units(survey: Survey) -> Ints:
    """Scenarios or, where there are too few or one is much of the survey, questions."""
    scenario = units(survey, by_scenario=True)
    sizes = np.bincount(scenario)
    enough = len(sizes) >= _FEWEST_SCENARIOS and sizes.max() <= len(scenario) / 4
    return scenario if enough else units(survey, by_scenario=False)


def units(survey: Survey, *, by_scenario: bool) -> Ints:
    """Numbers the groups of questions that must share a role."""
    unit = np.arange(len(survey.questions))
    firsts: dict[tuple[str, str], int] = {}
    for column, question in enumerate(survey.questions):
        for tie in [("bundle", question.bundle), ("scenario", question.scenario * (by_scenario > question.screener))]:
            if tie[1]:
                unit[unit == unit[column]] = unit[firsts.setdefault(tie, column)]
    return np.unique(unit, return_inverse=True)[1]


def _deal(present: Flags, rng: np.random.Generator, held_out: float, share: float) -> Ints:
    """In each row, a role for each unit. A row with two or more keeps one to generate and one to evaluate."""
    rank = np.where(present, rng.random(present.shape, dtype=np.float32), 2).argsort(axis=1, kind="stable")
    rank = rank.argsort(axis=1)
    size = present.sum(axis=1, keepdims=True)
    held = np.where(size < 2, 0, np.maximum(1, np.round(size * held_out)))
    # Rounding at random leaves calibration answers even where each person has only two or three held out.
    calibrating = np.minimum(np.floor(held * share + rng.random(size.shape)), held - 1)
    return np.select([rank < calibrating, rank < held], [CALIBRATION, EVALUATION], GENERATION).astype(np.int8)
