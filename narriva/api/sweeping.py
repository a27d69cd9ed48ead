"""Search B, I and temperature, scoring on calibration answers."""

import uuid
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narriva.api.plan import Plan
from narriva.api.recording import parameters
from narriva.api.running import for_each, progress
from narriva.api.spending import authorised, calling, estimated, stored_in
from narriva.embedded.crossfit import fit_calibrated
from narriva.embedded.engine import Engine
from narriva.errors import CallFailed, NarrivaError
from narriva.models.gateway import running
from narriva.models.rehearsal import Estimate, Rehearsal
from narriva.optimizers.sweep import largest, search
from narriva.panels.folder import Folder
from narriva.personas.persona import Persona
from narriva.seeds import generator
from narriva.settings import Settings, within
from narriva.surveys.survey import Survey
from narriva.surveys.tables import Source
from narriva.tracking import Tracker

RESPONDENTS = 50
_SEARCHED = ("candidates", "iterations", "temperature")


def sweep(
    survey: Source | Survey, trials: int = 10, *, limit: int | None = None, out: str | Path = "sweep", **options: Any
) -> pd.DataFrame:
    """A row for each trial, on a seeded sample of `limit` respondents. A model's replies are kept in `out`."""
    plan, respondents = _prepare(survey, trials, limit, options)
    access = authorised(plan.access, plan.lms, partial(_rehearse, plan, respondents, trials))
    if not plan.lms:
        with progress("Learning the population"):
            engine = Engine(fit_calibrated(plan.split.generation, plan.settings.length, plan.settings.seed))
        return _sweep(plan, respondents, trials, engine)
    folder = Folder(Path(out), create=True)
    with folder.writing(), calling(folder, access, plan.lms):
        return _sweep(plan, respondents, trials, None)


def estimate_sweep(
    survey: Source | Survey, trials: int = 10, *, limit: int | None = None, out: str | Path = "sweep", **options: Any
) -> Estimate:
    """As if every trial had the largest B and I."""
    plan, respondents = _prepare(survey, trials, limit, options)
    found = estimated(plan.access, plan.lms, partial(_rehearse, plan, respondents, trials))
    return stored_in(found, Path(out), plan.access)


def _prepare(
    survey: Source | Survey, trials: int, limit: int | None, options: dict[str, Any]
) -> tuple[Plan, list[str]]:
    within("trials", trials, 1, whole=True)
    plan = Plan.of(survey, limit, options)
    split = plan.split.calibrating(plan.settings.seed)
    able = split.can_calibrate
    if not able.any():
        raise NarrivaError("This survey has too few answers to set any aside for calibration.")
    rows = generator("sweep", plan.settings.seed).permutation(np.flatnonzero(able))[: limit or RESPONDENTS]
    return replace(plan, split=split), [split.survey.respondents[row] for row in rows]


def _accuracy(plan: Plan, engine: Engine | None, respondent: str, *, to_the_end: bool = False) -> float:
    program, answers = plan.program(engine), plan.split.calibration.history(respondent)
    steps = plan.optimizer(to_the_end=to_the_end).search(program, plan.split.generation.history(respondent), respondent)
    forecasts = program.forecast(Persona(steps[-1].persona), [answer.question for answer in answers], "calibrate")
    return float(np.mean([f.probabilities.argmax() == a.choice for f, a in zip(forecasts, answers, strict=True)]))


def _sweep(plan: Plan, respondents: list[str], trials: int, engine: Engine | None) -> pd.DataFrame:
    tracker, key, details = Tracker(), uuid.uuid4().hex, {}
    rows: list[dict[str, Any]] = []
    fixed = {name: value for name, value in parameters(plan.recipe).items() if name not in _SEARCHED}
    parent = tracker.log(key, "sweep", {**fixed, "trials": trials}, {}, finished=False)

    def score(settings: Settings) -> float:
        label = f"Trial {len(rows) + 1} of {trials}"
        results = dict(for_each(label, partial(_accuracy, replace(plan, settings=settings), engine), respondents))
        scores = [own for name in respondents if not isinstance(own := results[name], CallFailed)]
        if not scores:
            raise CallFailed(f"Every respondent of a trial failed. The first: {results[respondents[0]]}")
        error = float(np.std(scores) / np.sqrt(len(scores)))
        details[settings] = {"standard_error": error, "respondents": len(scores), "failed": len(results) - len(scores)}
        return float(np.mean(scores))

    for number, settings, accuracy in search(score, plan.settings, trials):
        searched = {name: getattr(settings, name) for name in _SEARCHED}
        metrics = {"calibration_accuracy": accuracy, **details[settings]}
        tracker.log(f"{key}-{number}", f"trial {number}", fixed | searched, metrics, parent=parent)
        rows.append({"trial": number, **searched, **metrics})
    spent = gateway.ledger.spending()._asdict() if (gateway := running()) else {}
    best = max(row["calibration_accuracy"] for row in rows)
    tracker.log(key, "sweep", {}, {"calibration_accuracy": best, **spent})
    table = pd.DataFrame(rows)
    table.attrs = {"engine": fixed["engine"], "spending": spent}
    return table


def _rehearse(plan: Plan, respondents: list[str], trials: int, rehearsal: Rehearsal) -> None:
    rehearsal.weight, costliest = trials, replace(plan, settings=largest(plan.settings))
    plan.rehearse(rehearsal, partial(_accuracy, costliest, None, to_the_end=True), respondents)
