"""Measures the simulator's own error, by hiding whole scenarios of the source survey and predicting them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np

from narriva.arrays import Flags, Floats
from narriva.errors import CallFailed, NarrivaError
from narriva.jobs.predicting import PanelPredictor
from narriva.metrics.population import effective_size
from narriva.models.gateway import is_rehearsing
from narriva.optimizers.teleprompter import PersonaOptimizer
from narriva.programs.program import PersonaProgram
from narriva.running import for_each
from narriva.seeds import generator
from narriva.storage.results import AUDIT, EVERYBODY
from narriva.surveys.question import Question
from narriva.surveys.splits import whole_units
from narriva.surveys.survey import Survey

_FEWEST_FOLDS = 5
_MOST_HIDDEN_IN_A_FOLD = 100
_FEWEST_ANSWERS = 10


class Miss(NamedTuple):
    """One hidden question's real and predicted shares."""

    labels: list[str]
    real: list[float]
    predicted: list[float]
    base: float


def measured_error(predictor: PanelPredictor) -> list[Miss]:
    """The panel's audit. It is done once for each engine, and kept if the panel can be written to."""
    panel, job = predictor.panel, AUDIT + (predictor.model_name or predictor.backend.name)
    stored = panel.folder.results.get(job).get(EVERYBODY)
    if stored is not None or panel.manifest.shared:
        return [Miss(*fields) for fields in stored or ()]
    misses = audit(panel.split.generation, predictor.program, panel.settings.seed)
    if not is_rehearsing():
        with suppress(NarrivaError):
            panel.folder.results.put(job, EVERYBODY, misses)
    return misses


def audit(generation: Survey, program: PersonaProgram, seed: int) -> list[Miss]:
    survey = generation.answered()
    unit = whole_units(survey)
    folds = max(_FEWEST_FOLDS, len(unit) // _MOST_HIDDEN_IN_A_FOLD)
    fold_of_question = generator("audit", seed).permutation(unit.max() + 1)[unit] % folds
    misses: list[Miss] = []
    for fold in range(program.backend.sample_sizes.audit_folds):
        hidden = fold_of_question == fold
        if hidden.any() and not hidden.all():
            misses += _audit_fold(survey, hidden, program, seed)
    return misses


def _audit_fold(survey: Survey, hidden: Flags, program: PersonaProgram, seed: int) -> Iterator[Miss]:
    shown = survey.asking(~hidden)
    real = survey.asking(hidden & ((survey.answers >= 0).sum(axis=0) >= _FEWEST_ANSWERS))
    student = program.deepcopy()
    student.state.engine = program.backend.engine_refitted_on(shown, seed)
    backend = student.backend
    real = real.asking([backend.why_unrelated(question) is None for question in real.questions])
    if not real.questions:
        return
    people = shown.sample(backend.sample_sizes.audited_personas, generator("audit people", seed))
    work = partial(_write_and_predict, student, people, real.questions, seed)
    results = dict(for_each("Measuring the error", work, people.respondents))
    names = [name for name in people.respondents if not isinstance(results[name], CallFailed)]
    if not names:
        raise CallFailed("The simulator's error could not be measured: every call failed. Run the same command again.")

    # Each question is predicted for those who were asked it, where most of them are here. Otherwise the luck of who
    # was asked would count as the simulator's error.
    rows = [real.rows[name] for name in names]
    was_asked = real.answers[rows] >= 0
    few_are_here = 2 * was_asked.sum(axis=0) < (real.answers >= 0).sum(axis=0)
    probabilities = np.array([results[name] for name in names]) * (was_asked | few_are_here)[:, real.cells.owner]
    predicted = real.cells.normalise((real.weighting[rows] + 1e-12) @ probabilities)
    shares = real.cells.normalise(real.weighting @ real.indicators + 1e-12)
    for question, cells, answers in zip(real.questions, real.cells.slices(), real.answers.T, strict=True):
        base = effective_size(real.weighting[answers >= 0] + 1e-12)
        yield Miss(list(question.labels), shares[cells].tolist(), predicted[cells].tolist(), base)


def _write_and_predict(
    student: PersonaProgram, people: Survey, questions: Sequence[Question], seed: int, name: str
) -> Floats:
    twin = PersonaOptimizer.one_pass(seed).compile(student, trainset=people.history(name), respondent=name)
    return np.concatenate(twin.backend.probabilities(twin.state.persona, questions, "audit"))
