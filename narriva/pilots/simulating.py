"""Pilots a questionnaire on a panel."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from narriva.arrays import Floats, Runs
from narriva.errors import CallFailed, NarrivaError, hint
from narriva.jobs.predicting import PanelPredictor
from narriva.jobs.spending import Estimate
from narriva.metrics.population import effective_size
from narriva.outputs import Outputs
from narriva.personas.persona import Persona
from narriva.pilots import files, follow_up, shares
from narriva.pilots.audit import measured_error
from narriva.pilots.intervals import ConformalMargins, sampling_margin
from narriva.pilots.questionnaire import read_questionnaire
from narriva.pilots.shares import SimulatedQuestion
from narriva.programs.backends.base import Backend
from narriva.result import Result
from narriva.running import for_each
from narriva.seeds import generator
from narriva.settings import Settings, check_range
from narriva.storage.calls import Spending
from narriva.storage.panel import Panel
from narriva.surveys.question import Known, Question
from narriva.surveys.tables import Source
from narriva.surveys.writing import write_table

_TABLE, _FIGURE, _SYNTHETIC = "shares.csv", "shares.png", "synthetic-responses.csv"
_UNMEASURED = "The survey has too few questions to measure the simulator's error on."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Simulation(Result):
    headline = ("questions", "personas", "engine")

    questions: list[dict[str, Any]]
    """For each question, its shares with their intervals, overall and by subgroup."""
    contrasts: list[dict[str, Any]]
    """The differences between wordings that are set side by side."""
    engine: str
    personas: int
    failed: int
    hidden_questions: int
    """How many of the survey's questions the simulator's error was measured on."""
    left_out: dict[str, str]
    spending: Spending
    files: list[str]

    def table(self) -> pd.DataFrame:
        return files.share_table(self.questions)


class _Predicted(NamedTuple):
    respondents: list[str]
    weights: Floats
    questions: list[SimulatedQuestion]
    hidden_questions: int


class SimulateJob:
    def __init__(
        self, panel: Panel, questions: Source, by: str | Sequence[str], limit: int | None, settings: Settings
    ) -> None:
        check_range("limit", limit, 1, whole=True)
        self.panel = panel
        self.predictor = PanelPredictor(panel, settings)
        self.inputs = [questions] if isinstance(questions, str | Path) else []
        self.questionnaire = read_questionnaire(questions, panel.questions)
        self.by = [by] if isinstance(by, str) else list(by)
        attributes = list(panel.split.survey.attributes)
        if unknown := [name for name in self.by if name not in attributes]:
            raise NarrivaError(
                f'The panel has no attribute "{unknown[0]}".{hint(unknown[0], attributes)} '
                f"It has: {', '.join(attributes) or 'none'}."
            )
        everybody = list(panel.personas().items())
        size = limit or self.predictor.backend.sample_sizes.simulated_personas
        sample = np.sort(generator("simulate", panel.settings.seed).permutation(len(everybody))[:size])
        self.personas = dict(everybody[index] for index in sample)
        self.predictor.check(self.personas, self.questionnaire.questions)

    def estimate(self) -> Estimate:
        return self.predictor.estimate(self._predict)

    def run(self, out: Path | None, outputs: Outputs, *, synthetic: bool, follow_up_size: int | None) -> Simulation:
        check_range("follow_up_size", follow_up_size, 3, len(self.personas), whole=True)
        if out is None and (synthetic or follow_up_size):
            raise NarrivaError("Synthetic responses and a follow-up sample need a folder. Name one with `out`.")
        if out is not None:
            self.panel.check_output(out, *self.inputs)
            outputs.check(out / _TABLE, out / _FIGURE, *([out / _SYNTHETIC] if synthetic else []))
            if follow_up_size:
                follow_up.check_unused(out)
        predicted = self.predictor.run(self._predict)
        survey = self.panel.split.survey
        rows = [survey.rows[name] for name in predicted.respondents]
        values = {name: np.array(survey.attributes[name])[rows] for name in self.by}
        groups = {name: {group: values[name] == group for group in survey.groups(name)} for name in self.by}
        described = [shares.describe(question, predicted.weights, groups) for question in predicted.questions]
        simulation = Simulation(
            questions=described,
            contrasts=shares.contrasts(described),
            engine=self.predictor.model_name or self.predictor.backend.name,
            personas=len(rows),
            failed=len(self.personas) - len(rows),
            hidden_questions=predicted.hidden_questions,
            left_out=self.questionnaire.left_out,
            spending=self.panel.spending(),
            files=[],
        )
        if out is None:
            return simulation
        written = self._write(out, outputs, simulation, predicted, synthetic, follow_up_size)
        return replace(simulation, files=[str(out / name) for name in written])

    def _write(
        self,
        out: Path,
        outputs: Outputs,
        simulation: Simulation,
        predicted: _Predicted,
        synthetic: bool,
        follow_up_size: int | None,
    ) -> list[str]:
        """Write the pilot's files, and return their names."""
        out.mkdir(exist_ok=True, mode=0o700)
        written = [_TABLE, _FIGURE]
        write_table(simulation.table(), out / _TABLE, outputs)
        title = f"Simulated shares (engine: {simulation.engine}; 95% intervals)"
        with outputs.writing(out / _FIGURE) as figure:
            files.plot(simulation.questions, figure, title)
        rng = generator("pilot", self.panel.settings.seed)
        if follow_up_size:
            follow_up.draw(out, predicted.questions, predicted.respondents, predicted.weights, follow_up_size, rng)
            written.append(follow_up.SHEET)
        if synthetic:
            written.append(_SYNTHETIC)
            write_table(
                files.synthetic_responses(predicted.questions, predicted.weights, rng), out / _SYNTHETIC, outputs
            )
        return written

    def _predict(self) -> _Predicted:
        self.predictor.inform(self.questionnaire.questions)
        backend, questions = self.predictor.backend, self.questionnaire.questions
        refusals = {question: backend.why_unrelated(question) for question in questions}
        asked = [question for question in questions if refusals[question] is None]
        results = dict(
            for_each("Simulating", partial(_predict_one, backend, self.personas, asked), list(self.personas))
        )
        names = [name for name in self.personas if not isinstance(results[name], CallFailed)]
        if not names:
            raise CallFailed(f"Every prediction failed. The first: {next(iter(results.values()))}")
        matrix = np.array([results[name] for name in names])
        cells = Runs([len(question.options) for question in asked]).slices()
        probabilities = {question: matrix[:, columns] for question, columns in zip(asked, cells, strict=True)}

        survey = self.panel.split.survey
        weights = survey.weighting[[survey.rows[name] for name in names]]
        known = Known(self.panel.split.generation.answered().questions)
        any_is_new = any(known.find(question) is None for question in asked)
        misses = measured_error(self.predictor) if any_is_new else []
        margins = ConformalMargins(misses)
        simulated = []
        for question in questions:
            if refusals[question]:
                simulated.append(SimulatedQuestion(question, None, reason=refusals[question]))
            else:
                simulated.append(self._with_margin(question, probabilities[question], weights, known, margins))
        return _Predicted(names, weights, simulated, len(misses))

    def _with_margin(
        self, question: Question, probabilities: Floats, weights: Floats, known: Known, margins: ConformalMargins
    ) -> SimulatedQuestion:
        simulated = np.average(probabilities, axis=0, weights=weights + 1e-12)
        index = known.find(question)
        if index is None:
            # The personas are themselves a sample.
            sampling = sampling_margin(simulated, effective_size(weights + 1e-12))
            margin = np.hypot(margins.margin(question, simulated), sampling)
            return SimulatedQuestion(question, probabilities, margin, reason=None if margins.measured else _UNMEASURED)
        # The survey asked this very question: the margin is its sampling error, and the personas' distance from it.
        generation, surveyed = self.panel.split.generation, known.questions[index]
        answers = generation.answers[:, generation.questions.index(surveyed)]
        answer_weights = generation.weighting * (answers >= 0) + 1e-12
        totals = [answer_weights[answers == surveyed.place(option)].sum() for option in question.options]
        real = np.array(totals) / answer_weights.sum()
        margin = abs(simulated - real) + sampling_margin(real, effective_size(answer_weights))
        return SimulatedQuestion(question, probabilities, margin, known=True)


def _predict_one(backend: Backend, personas: Mapping[str, Persona], questions: list[Question], name: str) -> Floats:
    return np.concatenate([np.zeros(0), *backend.probabilities(personas[name], questions, "simulate")])
