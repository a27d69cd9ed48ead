"""Measures the simulator's own error, by hiding whole scenarios of the source survey and predicting them."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from narriva.arrays import Flags, Floats
from narriva.embedded.engine import Engine
from narriva.embedded.fitting import fit_population
from narriva.errors import CallFailed
from narriva.metrics.population import effective_size
from narriva.programs.program import PersonaProgram
from narriva.running import for_each
from narriva.seeds import derive, generator
from narriva.surveys.question import Question
from narriva.surveys.splits import whole_units
from narriva.surveys.survey import Survey

_FOLDS = 5
_MOST_HIDDEN = 100
"""Questions in one fold."""
_PERSONAS = {"embedded": 200, "model": 40}
_FEWEST_ANSWERS = 10


class Miss(NamedTuple):
    """One hidden question's shares."""

    labels: list[str]
    real: list[float]
    predicted: list[float]
    base: float


def audit(generation: Survey, program: PersonaProgram, seed: int) -> list[Miss]:
    """With a model, only one fold is paid for, and fewer people."""
    survey = generation.answered()
    unit = whole_units(survey)
    place = generator("audit", seed).permutation(unit.max() + 1)[unit]
    folds = max(_FOLDS, len(unit) // _MOST_HIDDEN)
    hidden = [place % folds == fold for fold in range(_FOLDS if program.is_embedded else 1)]
    return [miss for own in hidden if own.any() and not own.all() for miss in _fold(survey, own, program, seed)]


def _fold(survey: Survey, hidden: Flags, program: PersonaProgram, seed: int) -> Iterator[Miss]:
    shown, real = survey.asking(~hidden), survey.asking(hidden & ((survey.answers >= 0).sum(axis=0) >= _FEWEST_ANSWERS))
    engine = None
    if program.is_embedded and program.state.engine:
        like = program.state.engine.population
        engine = Engine(fit_population(shown, seed, like).with_link(like))
        engine.predictor.prepare(real.questions)
        real = real.asking([engine.why_unrelated(question) is None for question in real.questions])
    if not real.questions:
        return
    people = shown.sample(_PERSONAS["embedded" if engine else "model"], generator("audit people", seed))
    work = partial(_predict, people, real.questions, program, engine, seed)
    found = {
        name: own
        for name, own in for_each("Measuring the error", work, people.respondents)
        if not isinstance(own, CallFailed)
    }
    if not found:
        raise CallFailed("The simulator's error could not be measured: every call failed. Run the same command again.")
    names = [name for name in people.respondents if name in found]
    weights, rows = people.weighting[[people.rows[name] for name in names]], [real.rows[name] for name in names]
    # Each question is predicted for those who were asked it, where most of them are here: otherwise the luck of who
    # was asked would count as the simulator's error.
    asked = real.answers[rows] >= 0
    counted = asked | (2 * asked.sum(axis=0) < (real.answers >= 0).sum(axis=0))
    chances = np.array([found[name] for name in names]) * counted[:, real.cells.owner]
    predicted = real.cells.normalise((weights + 1e-12) @ chances)
    shares = real.cells.normalise(real.weighting @ real.indicators + 1e-12)
    for question, own, answers in zip(real.questions, real.cells.slices(), real.answers.T, strict=True):
        base = effective_size(real.weighting[answers >= 0] + 1e-12)
        yield Miss(list(question.labels), shares[own].tolist(), predicted[own].tolist(), base)


def _predict(
    people: Survey, questions: Sequence[Question], program: PersonaProgram, engine: Engine | None, seed: int, name: str
) -> Floats:
    if engine:
        return np.concatenate(engine.predict(engine.one_pass(people.history(name), program.length), questions))
    [persona] = program.generate(program.brief, people.history(name), 0, [derive(seed, name, "audit")]).personas
    return np.concatenate(program.predict(program.brief, persona, questions, "audit").probabilities)
