"""Learns the link on generation answers that the population and the persona behind each prediction never saw."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from narriva import selective
from narriva.arrays import Flags, Floats, Ints, Runs
from narriva.embedded.engine import Engine
from narriva.embedded.fitting import fit_population, with_shared_order
from narriva.embedded.link import DEFAULT_LINK, fit_logit, shows_signal
from narriva.embedded.population import Population
from narriva.embedded.predictor import Scores
from narriva.flows.fields import DATA, RECIPIENT
from narriva.seeds import generator
from narriva.surveys.question import Question
from narriva.surveys.splits import units, whole_units
from narriva.surveys.survey import Survey

_FOLDS = 3
_FOLDS_FOR_FEW_PEOPLE = 6
_ENOUGH_TO_JUDGE = 300
_MOST_RESPONDENTS = 2_000
_PERSONAS_PER_FOLD = 350
_HIDDEN_ANSWERS = 0.12
_HIDDEN_QUESTIONS = 0.08
_MOST_QUESTIONS_FOR_MORE_FOLDS = 2_000


class _Case(NamedTuple):
    """Some of one person's hidden answers in one fold."""

    questions: list[Question]
    scores: Scores
    choices: Ints
    is_new: bool
    is_trial: list[bool]
    """Whether the assistant would have had to infer each answer."""

    def trials(self, link: Floats) -> Iterator[selective.Trial]:
        if any(self.is_trial):
            predictions = self.scores.cells.split(self.scores.probabilities(link))
            for place in np.flatnonzero(self.is_trial):
                question, choice = self.questions[place], self.choices[place]
                if trial := selective.trial(question, predictions[place], choice, new=self.is_new):
                    yield trial


@threadpool_limits.wrap(limits=1)
def fit_calibrated(generation: Survey, length: int, seed: int = 0, *, n_traits: int | None = None) -> Population:
    """Fit the population with its link and its trials. By default, hidden answers decide the number of traits."""
    population = fit_population(generation, seed, n_traits=n_traits)
    sample = with_shared_order(generation.sample(_MOST_RESPONDENTS, generator("crossfit", seed)).answered())
    is_small = len(sample.respondents) <= _PERSONAS_PER_FOLD and len(sample.questions) <= _MOST_QUESTIONS_FOR_MORE_FOLDS
    folds = range(_FOLDS_FOR_FEW_PEOPLE if is_small else _FOLDS)
    cases = [case for fold in folds for case in _cases(sample, population, length, seed, fold)]
    if not cases:
        return population
    cells = Runs(np.concatenate([case.scores.cells.sizes for case in cases]))
    design = np.concatenate([case.scores.design for case in cases])
    choices = np.concatenate([case.choices for case in cases])
    if len(choices) >= _ENOUGH_TO_JUDGE and not shows_signal(cells, design, choices):
        # With nothing on which people differ, no statement is worth making.
        plain = fit_population(generation, seed, like=population, n_traits=0)
        return replace(plain, habit_variances=np.append(np.zeros(plain.features.n_blocks), plain.habit_variances[-1]))
    link = fit_logit(cells, design, choices, DEFAULT_LINK)
    trials = selective.trial_table(trial for case in cases for trial in case.trials(link))
    return replace(population, link=link, trials=trials)


def _cases(survey: Survey, like: Population, length: int, seed: int, fold: int) -> Iterator[_Case]:
    # An assistant meets whole new requests, so only folds that hide whole scenarios give trials.
    by_scenario = fold % _FOLDS > 0
    hidden = _hidden(survey, seed, fold, by_scenario=by_scenario)
    shown = survey.only(~hidden)
    if not shown.responded.any():
        return
    engine = Engine(fit_population(shown, seed, like=like))
    for row in generator("personas", seed, fold).permutation(len(hidden))[:_PERSONAS_PER_FOLD]:
        columns = np.flatnonzero(hidden[row] & (survey.answers[row] >= 0))
        if not len(columns) or not shown.responded[row]:
            continue
        history = shown.history(survey.respondents[row])
        posterior = engine.posterior(engine.write(history, length))
        answered_flows = {_parties(answer.question) for answer in history} - {None}
        stand_ins = [engine.targets.stand_in(survey.questions[column]) for column in columns]
        # A question whose scale was hidden whole has no prediction to learn from.
        usable = [place for place, stand_in in enumerate(stand_ins) if not stand_in.places]
        for places, targets in engine.by_kind([stand_ins[place] for place in usable]):
            asked = columns[usable][places]
            questions = [survey.questions[column] for column in asked]
            is_trial = [by_scenario and _parties(question) not in answered_flows for question in questions]
            is_new = targets.features is not None
            yield _Case(questions, posterior.scores(targets), survey.answers[row, asked], is_new, is_trial)


def _parties(question: Question) -> tuple[str, str] | None:
    fields = question.fields
    return (fields[DATA], fields[RECIPIENT]) if DATA in fields and RECIPIENT in fields else None


def _hidden(survey: Survey, seed: int, fold: int, *, by_scenario: bool) -> Flags:
    """A mask of some answers and some whole questions, so that the link meets both known and new ones."""
    unit = whole_units(survey) if by_scenario else units(survey, by_scenario=False)
    draws = generator("answers", seed).random((len(survey.respondents), unit.max() + 1), dtype=np.float32)[:, unit]
    places = generator("questions", seed).permutation(unit.max() + 1)[unit] / (unit.max() + 1)
    is_gone = (places // _HIDDEN_QUESTIONS == fold) & (unit.max() >= 4)
    is_screener = np.array([question.screener for question in survey.questions])
    return np.asarray(((draws // _HIDDEN_ANSWERS == fold) | is_gone) & ~is_screener)
