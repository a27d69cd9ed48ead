"""Scores a panel's personas on its evaluation answers, beside the baselines."""

import time
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from narriva.arm_names import PARTS_OF_THE_MIX, arm_names
from narriva.errors import CallFailed, NarrivaError
from narriva.evaluation import arms, scoring
from narriva.evaluation.predictions import Predictions
from narriva.evaluation.results import Evaluation
from narriva.evaluation.scoring import CROWD, ITERATION, PERSONA
from narriva.evaluation.stored import stored_or_made
from narriva.jobs.checkpoints import Checkpoints
from narriva.jobs.predicting import PanelPredictor
from narriva.jobs.question_model import may_be_shown
from narriva.jobs.spending import Estimate
from narriva.metrics import baselines
from narriva.metrics.cases import Cases
from narriva.metrics.sliders import slider_scores
from narriva.models.concurrency import in_turn
from narriva.models.gateway import Gateway
from narriva.models.transport import StoredOnly
from narriva.panels.summary import TrackedEvaluation, summarize, track
from narriva.running import progress
from narriva.settings import Settings
from narriva.storage.manifest import LastEvaluation
from narriva.storage.panel import Panel
from narriva.surveys.question import Answer
from narriva.text import count_tokens


class _Outcome(NamedTuple):
    predictions: Predictions
    failures: dict[str, str]


class EvaluateJob:
    def __init__(self, panel: Panel, by_iteration: bool, settings: Settings) -> None:
        self.panel = panel
        self.by_iteration = by_iteration
        self.predictor = PanelPredictor(panel, settings)
        self.personas = panel.personas()
        if panel.manifest.shared:
            raise NarrivaError(f"{panel.path} is a copy for sharing, and holds no answers to evaluate on.")
        self.hidden = panel.split.evaluation.of(self.personas)
        if not self.hidden.responded.any():
            raise NarrivaError(f"{panel.path} holds no answers out. Compile with --holdout answers to evaluate.")
        self.predictor.check(self.personas)

    def estimate(self) -> Estimate:
        return self.predictor.estimate(self.predict)

    def run(self) -> Evaluation:
        started = time.monotonic()
        outcome, model_name = self.predictor.run(self.predict), self.predictor.model_name
        settings, manifest = self.predictor.settings, self.panel.manifest
        if settings.all_lms:
            question_lm = self.predictor.question_model_name
            manifest.evaluated = LastEvaluation(
                model_name, self.by_iteration, settings.reasoning_effort, settings.predict_temperature, question_lm
            )
        elif manifest.evaluated:
            manifest.evaluated = LastEvaluation(None, self.by_iteration)
        evaluation = self._with_extras(self.score(outcome), outcome.predictions)
        track(self.panel, time.monotonic() - started, _tracked(evaluation, settings))
        return evaluation

    def predict(self) -> _Outcome:
        if self.predictor.settings.all_lms:
            # The call log keeps a model's replies.
            return self._predict(self.by_iteration)
        # Few iterations differ from the persona, so they cost little, and a report needs them.
        stored = stored_or_made(self.panel, self.personas, self.hidden, lambda: self._predict(True).predictions)
        wanted = {
            arm: probabilities
            for arm, probabilities in stored.probabilities.items()
            if self.by_iteration or not arm.startswith(ITERATION)
        }
        return _Outcome(replace(stored, probabilities=wanted), {})

    def _predict(self, by_iteration: bool) -> _Outcome:
        self.predictor.inform(may_be_shown(self.panel.split.evaluation))
        backend, generation, checkpoints = self.predictor.backend, self.panel.split.generation, Checkpoints()
        asked = {name: questions for name in self.hidden.respondents if (questions := self.hidden.asked(name))}
        steps: list[Any] = [
            lambda: arms.predict_for_anybody(backend, arms.all_questions(asked), checkpoints, "no persona"),
            lambda: arms.run_arms(self._arms(by_iteration), asked, backend, checkpoints),
        ]
        expected, predicted = in_turn(steps)
        predictions = Predictions.line_up(predicted, self.hidden, generation)
        others = {
            CROWD: predictions.crowd,
            "own_most_common": baselines.own_most_common(generation, predictions.cases),
            "no_persona": predictions.no_persona(expected),
        }
        return _Outcome(predictions.with_arms(others), checkpoints.failures)

    def score(self, outcome: _Outcome) -> Evaluation:
        """The evaluation without the parts that `_with_extras` adds."""
        (predictions, failures), panel = outcome, self.panel
        seed, is_new = panel.settings.seed, predictions.new[predictions.cases.columns]
        survey = predictions.cases.survey
        scored = [survey.respondents[row] for row in np.unique(predictions.cases.rows)]
        summary = summarize(panel)
        about_the_run: dict[str, Any] = {
            "engine": self.predictor.backend.name,
            "respondents": summary.respondents | {"scored": len(scored), "prediction_failed": len(failures)},
            "failures": summary.failures | failures,
        }
        raw_tokens, persona_tokens = self._mean_tokens(scored)
        with progress("Bootstrapping"):
            whole = scoring.compare(predictions, seed)
            return Evaluation(
                **whole,
                **summary | about_the_run,
                known=scoring.compare_part(predictions, ~is_new, whole, seed),
                new=scoring.compare_part(predictions, is_new, whole, seed),
                without_flagged=None,
                questions=[],
                sliders=[],
                raw_tokens=raw_tokens,
                persona_tokens=persona_tokens,
                token_reduction=1 - persona_tokens / raw_tokens,
                holdout=panel.settings.holdout,
                predict_lm=self.predictor.model_name,
                question_lm=self.predictor.question_model_name,
                synthetic=bool(panel.manifest.origin.get("synthetic")),
            )

    def _with_extras(self, evaluation: Evaluation, predictions: Predictions) -> Evaluation:
        """Add the scores that a report has no use for."""
        seed = self.panel.settings.seed
        with progress("Bootstrapping"):
            return replace(
                evaluation,
                without_flagged=scoring.compare_without_flagged(predictions, seed),
                questions=scoring.by_question(predictions),
                sliders=slider_scores(predictions.cases, predictions.probabilities, predictions.generation, seed),
            )

    def _arms(self, by_iteration: bool) -> dict[str, arms.Arm]:
        panel, backend = self.panel, self.predictor.backend
        compared = {
            PERSONA: arms.from_personas(backend, self.personas),
            "raw_examples": arms.from_raw_examples(backend, panel.split.generation),
        }
        for name, part in backend.parts().items():
            compared[name] = arms.from_personas(part, self.personas)
        if by_iteration:
            records = {name: record for name, record in panel.records if record.iterations}
            for number in range(1, panel.settings.iterations + 1):
                personas = {name: record.after(number).persona for name, record in records.items()}
                compared[f"{ITERATION}{number}"] = arms.from_personas(backend, personas, f"iteration-{number}")
        return compared

    def _mean_tokens(self, respondents: list[str]) -> tuple[float, float]:
        """The tokens of a respondent's raw generation answers, and of their persona."""
        generation = self.panel.split.generation
        lines = [Answer(q, choice).line for q in generation.questions for choice in range(len(q.options))]
        tokens_of_cell = np.array([count_tokens(line) for line in lines])
        given = Cases.of(generation.of(respondents))
        raw = tokens_of_cell[generation.cells.starts[given.columns] + given.choices].sum() / len(respondents)
        return float(raw), float(np.mean([count_tokens(self.personas[name].text) for name in respondents]))


def replay(panel: Panel) -> tuple[Evaluation, Predictions]:
    """The main scores with the predictions behind them, calling no model. A model's are those it last gave."""
    last = panel.manifest.evaluated
    if not panel.models and not (last and last.question_lm):
        job = EvaluateJob(panel, True, Settings())
        outcome = job.predict()
        return job.score(outcome), outcome.predictions
    flag = "--lm" if panel.models else "--question-lm"
    advice = f"Run `narriva evaluate {panel.path} {flag} MODEL` first: a report calls no model."
    if last is None:
        raise NarrivaError(f"{panel.path} has not been evaluated. {advice}")
    settings = Settings(
        lm=last.lm,
        question_lm=last.question_lm,
        sensitive=True,
        reasoning_effort=last.reasoning_effort,
        predict_temperature=last.predict_temperature,
    )
    job = EvaluateJob(panel, last.by_iteration or not panel.models, settings)
    if not last.question_lm:
        job.predictor.settings = replace(job.predictor.settings, question_model=None)
    gateway = Gateway(job.predictor.settings, panel.folder.calls)
    gateway.transport = StoredOnly()
    try:
        with gateway.for_job():
            outcome = job.predict()
    except CallFailed as error:
        raise NarrivaError(f"{panel.path} has changed since it was evaluated. {advice}") from error
    return job.score(outcome), outcome.predictions


def _tracked(evaluation: Evaluation, settings: Settings) -> TrackedEvaluation:
    """The main scores as metrics, since MLflow draws a chart for each, and all of them in a table."""
    metrics: dict[str, float | list[float]] = {
        name: evaluation[name] for name in ("accuracy", "log_loss", "tv_complement_weighted")
    }
    for arm in arm_names(evaluation.engine):
        if arm not in PARTS_OF_THE_MIX:
            metrics[f"{arm}_accuracy"] = evaluation.baselines[arm].accuracy
    if not evaluation.respondents["prediction_failed"]:
        # A curve cannot be corrected once it is logged, so it waits for the retry.
        metrics["held_out_accuracy_by_iteration"] = [scores.accuracy for scores in evaluation.iterations.values()]
    parameters = {
        "predict_lm": evaluation.predict_lm,
        # By default the predicting model also reads the questionnaire, and its evaluation belongs with the compile.
        "question_lm": evaluation.question_lm if evaluation.question_lm != evaluation.predict_lm else None,
        "reasoning_effort": settings.reasoning_effort,
        "predict_temperature": settings.predict_temperature,
    }
    given = {name: value for name, value in parameters.items() if value is not None}
    return TrackedEvaluation(given, metrics, {"scores.csv": _score_table(evaluation).to_csv(index=False)})


def _score_table(evaluation: Evaluation) -> pd.DataFrame:
    """A row for each score of each arm on each part of the answers, with its 95% interval."""
    parts = {"all": evaluation, **{part: evaluation[part] for part in ("known", "new", "without_flagged")}}
    rows = []
    for part, comparison in parts.items():
        if comparison is None:
            continue
        for arm, scores in {PERSONA: comparison, **comparison.baselines, **comparison.iterations}.items():
            for name, (low, high) in scores.intervals.items():
                rows.append((part, comparison.answers, arm, name, scores[name], low, high))
    return pd.DataFrame(rows, columns=["part", "answers", "arm", "score", "value", "low", "high"]).round(4)
