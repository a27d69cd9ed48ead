"""Pilots a questionnaire on a panel."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from narriva.arrays import Floats, Runs
from narriva.errors import CallFailed, NarrivaError, hint
from narriva.jobs.predicting import PanelPredictor
from narriva.jobs.spending import Estimate
from narriva.metrics.population import effective_size
from narriva.models.concurrency import in_turn
from narriva.outputs import Outputs
from narriva.personas.persona import Persona
from narriva.pilots import files, follow_up, shares
from narriva.pilots.asked import RealAnswers
from narriva.pilots.audit import Audit, measured_error
from narriva.pilots.intervals import ConformalMargins, error_correlation, less_extreme, sampling_margin
from narriva.pilots.questionnaire import read_questionnaire
from narriva.pilots.shares import SimulatedQuestion
from narriva.pilots.subgroups import ResidualCarrier, SubgroupFit, members_by_group
from narriva.programs.backends.base import Backend
from narriva.result import Result
from narriva.running import for_each
from narriva.seeds import generator
from narriva.settings import Settings, check_range
from narriva.storage.calls import Spending
from narriva.storage.panel import Panel
from narriva.surveys.question import Question, bare_wording
from narriva.surveys.tables import Source
from narriva.surveys.writing import write_table

_TABLE, _FIGURE, _SYNTHETIC = "shares.csv", "shares.png", "synthetic-responses.csv"
_TOO_FEW_ASKED = "The survey asked it of too few people to show their answers, so this is an estimate."
_BY_WORDS = (
    "This rests on known questions that share its words or context. "
    "If it means something else, or the opposite, the shares and their intervals do not hold."
)
_ASK_A_MODEL = "To have its meaning read, name a model with --question-lm."
_UNMEASURED = "The survey has too few questions to measure the simulator's error on."


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Simulation(Result):
    headline = ("questions", "personas", "engine")

    questions: list[dict[str, Any]]
    """For each question, its shares with their intervals, overall and by subgroup."""
    contrasts: list[dict[str, Any]]
    """The differences between wordings that are set side by side."""
    engine: str
    question_lm: str | None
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
    audit: Audit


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
        self.real = RealAnswers(panel.split.survey)
        self.to_estimate = [
            question for question in self.questionnaire.questions if not self.real.can_be_shown(question)
        ]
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
        described = self._describe(predicted)
        simulation = Simulation(
            questions=described,
            contrasts=shares.contrasts(described, error_correlation(predicted.audit.misses)),
            question_lm=self.predictor.question_model_name,
            engine=self.predictor.model_name or self.predictor.backend.name,
            personas=len(predicted.respondents),
            failed=len(self.personas) - len(predicted.respondents),
            hidden_questions=len(predicted.audit.misses),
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
        models = " with ".join(dict.fromkeys(filter(None, [simulation.engine, simulation.question_lm])))
        title = f"Pilot (engine: {models}; 95% intervals)"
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

    def _describe(self, predicted: _Predicted) -> list[dict[str, Any]]:
        survey, breakdowns = self.panel.split.survey, []
        if self.by and self.to_estimate:
            statements = {name: self.personas[name].statements for name in predicted.respondents}
            carrier = ResidualCarrier(self.panel.split.generation, self.panel.engine, statements)
            rows = [survey.rows[name] for name in predicted.respondents]
            for name in self.by:
                fit = predicted.audit.subgroups.get(name, SubgroupFit())
                breakdowns.append(shares.Subgroups(name, members_by_group(survey, name, rows), fit, carrier))
        groups = {name: members_by_group(survey, name) for name in self.by}
        described: list[dict[str, Any]] = []
        for simulated in predicted.questions:
            question = simulated.question
            asked = question not in self.to_estimate
            result = shares.describe_question(question) | {"asked": asked, "known": self.real.is_known(question)}
            if asked:
                described.append(result | self.real.describe(question, groups) | {"basis": []})
            else:
                described.append(result | shares.describe(simulated, predicted.weights, breakdowns))
        return described

    def _predict(self) -> _Predicted:
        # With batch files, the pilot's requests and the audit's are written in one round.
        steps: list[Callable[[], Any]] = [self._probabilities, self._audit]
        (names, probabilities), audit = in_turn(steps)
        survey, margins = self.panel.split.survey, ConformalMargins(audit.misses)
        weights = survey.weighting[[survey.rows[name] for name in names]]
        simulated = []
        for question in self.questionnaire.questions:
            if question in probabilities:
                simulated.append(self._with_margin(question, probabilities[question], weights, margins))
            else:
                reason = " ".join(filter(None, [self._why_no_estimate(question), self._other_options(question)]))
                simulated.append(SimulatedQuestion(question, None, reason=reason))
        return _Predicted(names, weights, simulated, audit)

    def _probabilities(self) -> tuple[list[str], dict[Question, Floats]]:
        """Return who was predicted for, and for each question that could be, an array (n_personas, n_options)."""
        self.predictor.inform(self.to_estimate, allows_failures=True)
        backend = self.predictor.backend
        asked = [question for question in self.questionnaire.questions if self._why_no_estimate(question) is None]
        results = dict(
            for_each("Simulating", partial(_predict_one, backend, self.personas, asked), list(self.personas))
        )
        names = [name for name in self.personas if not isinstance(results[name], CallFailed)]
        if not names:
            raise CallFailed(f"Every prediction failed. The first: {next(iter(results.values()))}")
        matrix = np.array([results[name] for name in names])
        cells = Runs([len(question.options) for question in asked]).slices()
        return names, {question: matrix[:, columns] for question, columns in zip(asked, cells, strict=True)}

    def _why_no_estimate(self, question: Question) -> str | None:
        predictor, engine = self.predictor, self.panel.engine
        if fault := predictor.unestimated.get(question):
            return f"The question model failed on this question: {fault}. Run again to retry it."
        if reason := predictor.backend.why_unrelated(question):
            return f"{reason} {_ASK_A_MODEL}"
        if engine and not predictor.settings.all_lms and (unknown := engine.unknown_options(question)):
            return f"No known question with options like these offers {_quoted(unknown)}. {_ASK_A_MODEL}"
        return None

    def _other_options(self, question: Question) -> str | None:
        """A remark, if the survey has this wording only with other options."""
        alike = self._by_wording.get(bare_wording(question), [])
        if not alike or any(known.scale == question.scale for known in alike):
            return None
        return f"The survey asked this with other options: {_quoted(alike[0].options)}. Use those for its answers."

    @cached_property
    def _by_wording(self) -> dict[str, list[Question]]:
        by_wording: dict[str, list[Question]] = {}
        for question in self.panel.questions:
            by_wording.setdefault(bare_wording(question), []).append(question)
        return by_wording

    def _audit(self) -> Audit:
        predictor = self.predictor
        for question in self.to_estimate:
            # The question model's reply may still be waiting in a batch.
            may_be_estimated = predictor.settings.question_model and question not in predictor.unestimated
            if may_be_estimated or self._why_no_estimate(question) is None:
                return measured_error(predictor, self.by)
        return Audit([], {})

    def _with_margin(
        self, question: Question, probabilities: Floats, weights: Floats, margins: ConformalMargins
    ) -> SimulatedQuestion:
        simulated = np.average(probabilities, axis=0, weights=weights + 1e-12)
        # The personas are themselves a sample.
        sampling = sampling_margin(simulated, effective_size(weights + 1e-12))
        engine = self.predictor.program.state.engine if self.predictor.backend.uses_engine else None
        spread = less_extreme(simulated) if engine and engine.is_estimated(question) else simulated
        margin = np.hypot(margins.margin(question, spread), sampling)
        basis = engine.basis(question) if engine else []
        remarks = []
        if other_options := self._other_options(question):
            remarks.append(other_options)
        if self.real.is_known(question):
            remarks.append(_TOO_FEW_ASKED)
        if basis and not self.predictor.settings.all_lms:
            remarks += [_BY_WORDS, _ASK_A_MODEL]
        if not margins.measured:
            remarks.append(_UNMEASURED)
        return SimulatedQuestion(question, probabilities, margin, " ".join(remarks) or None, basis)


def _quoted(options: Sequence[str]) -> str:
    return ", ".join(f'"{option}"' for option in options)


def _predict_one(backend: Backend, personas: Mapping[str, Persona], questions: list[Question], name: str) -> Floats:
    return np.concatenate([np.zeros(0), *backend.probabilities(personas[name], questions, "simulate")])
