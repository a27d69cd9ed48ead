"""Learns the link on generation answers that the population and the personas behind each prediction never saw."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from narriva import selective
from narriva.arrays import Flags, Floats, Ints, Runs
from narriva.embedded.engine import Engine
from narriva.embedded.fitting import core, fit_population
from narriva.embedded.link import DEFAULT_LINK, fit_logit, shows_signal
from narriva.embedded.population import Population
from narriva.embedded.predictor import Scores
from narriva.seeds import generator
from narriva.surveys.question import Question
from narriva.surveys.splits import units, whole_units
from narriva.surveys.survey import Survey

_FOLDS = 3
_ENOUGH_TO_JUDGE = 300
_MOST_RESPONDENTS = 3000
_PERSONAS_PER_FOLD = 400
_HIDDEN_ANSWERS = 0.12
_HIDDEN_QUESTIONS = 0.08


@threadpool_limits.wrap(limits=1)
def fit_calibrated(generation: Survey, length: int, seed: int = 0) -> Population:
    population = fit_population(generation, seed)
    sample = core(generation.sample(_MOST_RESPONDENTS, generator("crossfit", seed)).answered(), seed)
    cases = [case for fold in range(_FOLDS) for case in _cases(sample, population, length, seed, fold)]
    if not cases:
        return population
    parts = ((case.scores.cells.sizes, case.scores.design[0], case.choices) for case in cases)
    sizes, designs, choices = map(np.concatenate, zip(*parts, strict=True))
    if len(choices) >= _ENOUGH_TO_JUDGE and not shows_signal(Runs(sizes), designs, choices):
        # With no trait on which people differ, no statement is worth making.
        return replace(population, traits=np.zeros_like(population.traits))
    link = fit_logit(Runs(sizes), designs, choices, DEFAULT_LINK)
    trials = [own for case in cases for own in case.trials(link)]
    return replace(population, link=link, trials=selective.trial_table(trials))


class _Case(NamedTuple):
    """One person's hidden answers in one fold."""

    questions: list[Question]
    scores: Scores
    choices: Ints
    new: list[bool]
    whole: bool

    def trials(self, link: Floats) -> list[selective.Trial]:
        """An assistant meets whole new requests, so only answers that were hidden with their scenario count."""
        each = (
            zip(
                self.questions,
                self.scores.cells.split(self.scores.chances(link)[0]),
                self.choices,
                self.new,
                strict=True,
            )
            if self.whole
            else ()
        )
        return [
            trial
            for question, chances, choice, new in each
            if (trial := selective.trial(question, chances, choice, new=new))
        ]


def _cases(survey: Survey, like: Population, length: int, seed: int, fold: int) -> Iterator[_Case]:
    hidden = _hidden(survey, seed, fold)
    shown = survey.only(~hidden)
    if not shown.responded.any():
        return
    engine = Engine(fit_population(shown, seed, like))
    engine.predictor.prepare(survey.questions)
    for row in generator("personas", seed, fold).permutation(len(hidden))[:_PERSONAS_PER_FOLD]:
        asked = np.flatnonzero(hidden[row] & (survey.answers[row] >= 0))
        if len(asked) and shown.responded[row]:
            persona = engine.one_pass(shown.history(survey.respondents[row]), length)
            questions = [survey.questions[column] for column in asked]
            scores = engine.predictor.score([engine.evidence.read(persona)], questions)
            yield _Case(questions, scores, survey.answers[row, asked], shown.unanswered[asked].tolist(), fold > 0)


def _hidden(survey: Survey, seed: int, fold: int) -> Flags:
    """Some answers and some questions, so that the link meets known and new ones; after one fold, by scenario."""
    unit = whole_units(survey) if fold else units(survey, by_scenario=False)
    draws = generator("answers", seed).random((len(survey.respondents), unit.max() + 1))[:, unit]
    places = generator("questions", seed).permutation(unit.max() + 1)[unit] / (unit.max() + 1)
    gone = (places // _HIDDEN_QUESTIONS == fold) & (unit.max() >= 4)
    screeners = np.array([question.screener for question in survey.questions])
    return np.asarray(((draws // _HIDDEN_ANSWERS == fold) | gone) & ~screeners)
