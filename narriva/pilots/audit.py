"""Measures the simulator's own error, by hiding whole scenarios of the source survey and predicting them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from narriva.arrays import Floats
from narriva.errors import CallFailed, NarrivaError
from narriva.jobs.predicting import PanelPredictor
from narriva.jobs.question_model import QuestionModel, inform_panel
from narriva.metrics.population import effective_size
from narriva.models.concurrency import in_turn
from narriva.models.gateway import is_rehearsing
from narriva.optimizers.teleprompter import PersonaOptimizer
from narriva.personas.persona import Persona
from narriva.pilots import subgroups
from narriva.pilots.folds import Fold, even_folds, small_folds
from narriva.pilots.subgroups import GapMiss, SubgroupFit
from narriva.programs.backends.base import Backend
from narriva.programs.backends.embedded import EmbeddedBackend
from narriva.programs.program import PersonaProgram
from narriva.programs.templates import BASIC, BEST, Template, find_template
from narriva.running import for_each
from narriva.seeds import digest, generator
from narriva.storage.panel import Panel
from narriva.storage.results import AUDIT, EVERYBODY
from narriva.surveys.question import Question
from narriva.surveys.survey import Survey

Result = TypeVar("Result")


class Miss(NamedTuple):
    """One hidden question's real and predicted shares."""

    labels: list[str]
    real: list[float]
    predicted: list[float]
    base: float
    family: str = ""
    """Equal for the conditions of one experiment, or the items of one grid, that were predicted together."""


class Audit(NamedTuple):
    misses: list[Miss]
    subgroups: dict[str, SubgroupFit]
    """By attribute."""


def measured_error(predictor: PanelPredictor, attributes: Sequence[str] = ()) -> Audit:
    """The audit of this very predictor. It is done once, and kept if the panel can be written to."""
    panel, results = predictor.panel, predictor.panel.folder.results
    name = predictor.model_name or predictor.backend.name
    job = f"{AUDIT}{name} {_method(predictor)}"
    stored = results.get_one(job, EVERYBODY)
    if panel.manifest.shared:
        # A copy has no answers to measure on. One from Narriva 0.2.0 has its audit under the bare name.
        return Audit([Miss(*fields) for fields in stored or results.get_one(AUDIT + name, EVERYBODY) or ()], {})
    # A copy for sharing takes the audits along, but nothing about attributes.
    subgroups_job = f"subgroups of {job}"
    fits = results.get_one(subgroups_job, EVERYBODY) or {}
    if stored is not None and fits.keys() >= set(attributes):
        return Audit([Miss(*fields) for fields in stored], {key: SubgroupFit(*fit) for key, fit in fits.items()})
    audit = _audit(predictor, attributes)
    if not is_rehearsing():
        with suppress(NarrivaError):
            results.put(job, EVERYBODY, audit.misses)
            results.put(subgroups_job, EVERYBODY, fits | audit.subgroups)
    return audit


def _method(predictor: PanelPredictor) -> str:
    """Stands for all that decides the predictor's errors, besides the survey and the predicting model's name."""
    blend, settings = predictor.program.blend, predictor.settings
    return digest(
        predictor.panel.recipe.template,
        asdict(blend) if blend else None,
        predictor.question_model_name,
        [settings.reasoning_effort, settings.predict_temperature] if settings.all_lms else None,
    )


def _audit(predictor: PanelPredictor, attributes: Sequence[str]) -> Audit:
    generation, seed = predictor.panel.split.generation, predictor.panel.settings.seed
    survey = generation.answered()
    if predictor.settings.question_model:
        folds = small_folds(survey, seed)
    else:
        folds = even_folds(survey, predictor.backend.sample_sizes.audit_folds, seed)
    outcomes = in_turn(
        partial(_audit_fold, predictor, survey, fold, number, attributes) for number, fold in enumerate(folds, 1)
    )
    return Audit(
        [miss for misses, _ in outcomes for miss in misses],
        {name: subgroups.fit([miss for _, gaps in outcomes for miss in gaps.get(name, ())]) for name in attributes},
    )


def _audit_fold(
    predictor: PanelPredictor, survey: Survey, fold: Fold, number: int, attributes: Sequence[str]
) -> tuple[list[Miss], dict[str, list[GapMiss]]]:
    """Do all that a compile and a pilot do, without the hidden questions. Return the misses, and those by attribute."""
    panel, question_lm = predictor.panel, predictor.settings.question_model
    seed, shown, real = panel.settings.seed, survey.asking(~fold.hidden), survey.asking(fold.scored)
    student = predictor.program.deepcopy()
    engine = None
    if panel.engine:
        engine = EmbeddedBackend(panel.engine, student.length).engine_refitted_on(shown, seed)
        real = real.asking([engine.is_new(question) for question in real.questions])
    student.state.engine = engine
    if not question_lm:
        real = real.asking([student.backend.why_unrelated(question) is None for question in real.questions])
    if not real.questions:
        return [], {}

    estimates = {}
    if question_lm and engine:
        # Each fold is a stage, and so a batch file, of its own: another fold's request shows what this one hides.
        hidden = digest(np.flatnonzero(fold.hidden).tolist(), len(fold.hidden))
        model = QuestionModel(question_lm, panel.folder.results, f"audit-questions-{number}", fold=hidden)
        outcome = model.estimates(engine, _without_answers(panel.split.generation, shown), real.questions)
        if not outcome.usable:
            raise CallFailed(f"The simulator's error could not be measured. {outcome.error()}")
        # A pilot gives no shares for a question that failed, so such a question is no part of its error.
        estimates = outcome.usable
        real = real.asking([question in estimates for question in real.questions])
    personas = _write_personas(panel, student, shown)
    statements = {name: persona.statements for name, persona in personas.items()}
    if estimates and engine:
        student.state.engine = inform_panel(engine, estimates, shown, statements)
    work = partial(_predict, student.backend, personas, real.questions)
    predicted = _succeeded(for_each("Measuring the error", work, list(personas)))
    names = sorted(predicted)
    rows = [real.rows[name] for name in names]
    probabilities = np.array([predicted[name] for name in names])

    gaps = {}
    if attributes:
        carrier = subgroups.ResidualCarrier(shown, engine, {name: statements[name] for name in names})
        gaps = {name: subgroups.gap_misses(real, rows, probabilities, carrier, name) for name in attributes}
    return list(_misses(real, rows, probabilities, number)), gaps


def _without_answers(generation: Survey, shown: Survey) -> Survey:
    """The survey with only the shown answers. Its other questions stay, as they may make a shown one sensitive."""
    kept = set(shown.questions)
    return generation.only(np.array([question in kept for question in generation.questions]))


def _write_personas(panel: Panel, student: PersonaProgram, shown: Survey) -> dict[str, Persona]:
    """Write a sample's personas as the panel's were written: by the embedded engine, or else with its template."""
    seed = panel.settings.seed
    people = shown.sample(student.backend.sample_sizes.audited_personas, generator("audit people", seed))
    writer = student.deepcopy()
    writer.state.template = BASIC if panel.template == BEST.name else Template(**panel.recipe.template)
    chosen = {}
    if panel.template == BEST.name:
        chosen = {name: find_template(record.template) for name, record in panel.records if record.template}
    work = partial(_write, writer, chosen, people, seed)
    personas = _succeeded(for_each("Writing personas without some questions", work, people.respondents))
    return {name: personas[name] for name in people.respondents if name in personas}


def _write(writer: PersonaProgram, chosen: Mapping[str, Template], people: Survey, seed: int, name: str) -> Persona:
    if name in chosen:
        writer = writer.deepcopy()
        writer.state.template = chosen[name]
    twin = PersonaOptimizer.one_pass(seed).compile(writer, trainset=people.history(name), respondent=name)
    return twin.state.persona


def _predict(backend: Backend, personas: Mapping[str, Persona], questions: Sequence[Question], name: str) -> Floats:
    return np.concatenate(backend.probabilities(personas[name], questions, "audit"))


def _succeeded(results: Iterator[tuple[str, Result | CallFailed]]) -> dict[str, Result]:
    succeeded = {name: result for name, result in results if not isinstance(result, CallFailed)}
    if not succeeded:
        raise CallFailed("The simulator's error could not be measured: every call failed. Run the same command again.")
    return succeeded


def _misses(real: Survey, rows: list[int], probabilities: Floats, fold_number: int) -> Iterator[Miss]:
    """`probabilities` has shape (n_rows, n_cells)."""
    # Each question is predicted for those who were asked it, where most of them are here. Otherwise the luck of who
    # was asked would count as the simulator's error.
    was_asked = real.answers[rows] >= 0
    few_are_here = 2 * was_asked.sum(axis=0) < (real.answers >= 0).sum(axis=0)
    probabilities = probabilities * (was_asked | few_are_here)[:, real.cells.owner]
    predicted = real.cells.normalise((real.weighting[rows] + 1e-12) @ probabilities)
    shares = real.cells.normalise(real.weighting @ real.indicators + 1e-12)
    for question, cells, answers in zip(real.questions, real.cells.slices(), real.answers.T, strict=True):
        base = effective_size(real.weighting[answers >= 0] + 1e-12)
        family = digest(fold_number, question.scenario or question.stem or question.text, question.labels)
        yield Miss(list(question.labels), shares[cells].tolist(), predicted[cells].tolist(), base, family)
