"""Compile a panel, evaluate it, and predict from it."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

import pandas as pd

from narriva.api.options import CompileOptions, ModelOptions, spelled_out
from narriva.evaluation.panel import EvaluateJob
from narriva.evaluation.results import Evaluation
from narriva.jobs.spending import Estimate
from narriva.outputs import Outputs
from narriva.panels.compiling import CompileJob
from narriva.panels.predicting import Personas, PredictJob
from narriva.panels.summary import Summary, summarize
from narriva.settings import Settings
from narriva.storage.panel import Panel, open_panel
from narriva.surveys.reading import read_survey
from narriva.surveys.survey import Survey
from narriva.surveys.synthetic import synthetic_table
from narriva.surveys.tables import Source


@spelled_out
def compile(
    survey: Source | Survey,
    out: str | Path = "panel",
    *,
    limit: int | None = None,
    recompile: bool = False,
    track_personas: bool = False,
    **options: Unpack[CompileOptions],
) -> Panel:
    """Write a persona for everybody, or for a seeded random sample of `limit`, into the folder `out`.

    Called again, it goes on where it stopped. A respondent who fails is listed in `panel.failures()`.
    """
    job = CompileJob(survey, Path(out), limit, Settings.of(options))
    return job.run(recompile=recompile, track_personas=track_personas)


@spelled_out
def estimate(
    survey: Source | Survey, out: str | Path = "panel", *, limit: int | None = None, **options: Unpack[CompileOptions]
) -> Estimate:
    """The calls, tokens and cost of `compile` with the same arguments. Nothing is sent or written."""
    return CompileJob(survey, Path(out), limit, Settings.of(options)).estimate()


def summary(panel: str | Path | Panel) -> Summary:
    """Who was compiled, how well their personas fit the generation answers, and what it cost."""
    return summarize(open_panel(panel))


@spelled_out
def evaluate(panel: str | Path | Panel, *, by_iteration: bool = False, **options: Unpack[ModelOptions]) -> Evaluation:
    """Score the personas on held-out answers, beside baselines. `by_iteration` also scores each iteration's."""
    return EvaluateJob(open_panel(panel), by_iteration, Settings.of(options)).run()


@spelled_out
def estimate_evaluation(
    panel: str | Path | Panel, *, by_iteration: bool = False, **options: Unpack[ModelOptions]
) -> Estimate:
    """The calls, tokens and cost of `evaluate` with the same arguments."""
    return EvaluateJob(open_panel(panel), by_iteration, Settings.of(options)).estimate()


@spelled_out
def predict(
    panel: str | Path | Panel,
    asks: Source,
    out: str | Path | None = None,
    *,
    personas: Personas = None,
    explain: bool = False,
    force: bool = False,
    **options: Unpack[ModelOptions],
) -> pd.DataFrame:
    """`asks` with `answer`, `confidence` and `probabilities` added; `because` on `explain`; `error` if a call failed.

    `personas` replaces the panel's own: a file or folder from `export`, or texts by respondent.
    """
    job = PredictJob(open_panel(panel), asks, personas, explain, Settings.of(options))
    return job.run(None if out is None else Path(out), Outputs(force))


@spelled_out
def estimate_prediction(
    panel: str | Path | Panel,
    asks: Source,
    *,
    personas: Personas = None,
    explain: bool = False,
    **options: Unpack[ModelOptions],
) -> Estimate:
    """The calls, tokens and cost of `predict` with the same arguments."""
    return PredictJob(open_panel(panel), asks, personas, explain, Settings.of(options)).estimate()


def demo(out: str | Path = "demo-panel") -> Evaluation:
    """Compile and evaluate a made-up survey with the embedded engine."""
    survey = read_survey(synthetic_table())
    return evaluate(compile(replace(survey, origin={**survey.origin, "synthetic": True}), out, template="evidence"))
