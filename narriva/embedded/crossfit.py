"""Learns the link on generation answers that the population and the personas behind each prediction never saw."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from narriva.arrays import Flags, Floats, Ints, Runs
from narriva.embedded.draft import Draft
from narriva.embedded.evidence import Evidence
from narriva.embedded.link import DEFAULT_LINK, fit_logit, shows_signal
from narriva.embedded.population import Population, fit_population
from narriva.embedded.predictor import Predictor
from narriva.embedded.sheet import Sheet
from narriva.seeds import generator
from narriva.surveys.splits import units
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
    sample = generation.sample(_MOST_RESPONDENTS, generator("crossfit", seed)).answered()
    cases = [case for fold in range(_FOLDS) for case in _cases(sample, population, length, seed, fold)]
    if not cases:
        return population
    sizes, designs, choices = (np.concatenate(part) for part in zip(*cases, strict=True))
    if len(choices) >= _ENOUGH_TO_JUDGE and not shows_signal(Runs(sizes), designs, choices):
        # With no trait on which people differ, no statement is worth making.
        return replace(population, traits=np.zeros_like(population.traits))
    return replace(population, link=fit_logit(Runs(sizes), designs, choices, DEFAULT_LINK))


def _cases(survey: Survey, like: Population, length: int, seed: int, fold: int) -> Iterator[tuple[Ints, Floats, Ints]]:
    hidden = _hidden(survey, seed, fold)
    shown = survey.only(~hidden)
    if not shown.responded.any():
        return
    predictor = Predictor(Evidence(fit_population(shown, seed, like)))
    predictor.prepare(survey.questions)
    rows = shown.answered().answers
    for row in generator("personas", seed, fold).permutation(len(rows))[:_PERSONAS_PER_FOLD]:
        asked = np.flatnonzero(hidden[row] & (survey.answers[row] >= 0))
        if len(asked) and (rows[row] >= 0).any():
            persona = str(Draft(Sheet(predictor.evidence, rows[row]), length).fill(length))
            scores = predictor.score(predictor.evidence.read(persona), [survey.questions[column] for column in asked])
            yield scores.cells.sizes, scores.design, survey.answers[row, asked]


def _hidden(survey: Survey, seed: int, fold: int) -> Flags:
    """Some answers and some whole questions, so that the link meets known and new ones; every other fold, scenarios."""
    unit = units(survey, by_scenario=False)
    draws = generator("answers", seed).random((len(survey.respondents), unit.max() + 1))[:, unit]
    scenario = units(survey, by_scenario=True)
    whole = scenario if fold % 2 and scenario.max() >= 1 / _HIDDEN_QUESTIONS else unit
    places = generator("questions", seed).permutation(whole.max() + 1)[whole] / (whole.max() + 1)
    gone = (places // _HIDDEN_QUESTIONS == fold) & (whole.max() >= 4)
    screeners = np.array([question.screener for question in survey.questions])
    return np.asarray(((draws // _HIDDEN_ANSWERS == fold) | gone) & ~screeners)
