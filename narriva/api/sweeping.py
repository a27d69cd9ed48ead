"""Search the loop's settings, scoring on calibration answers."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narriva.api import sweep_summary
from narriva.api.plan import Plan
from narriva.api.recording import parameters
from narriva.api.spending import authorised, calling, estimated, stored_in
from narriva.embedded.engine import Engine
from narriva.errors import NarrivaError
from narriva.models.gateway import metered
from narriva.models.rehearsal import Estimate, Rehearsal
from narriva.optimizers.recipe import Recipe
from narriva.optimizers.sweep import Outcomes, Point, Trial, search, space
from narriva.panels.folder import Folder
from narriva.panels.results import Results
from narriva.personas.persona import Persona
from narriva.programs.templates import EVIDENCE, find_template
from narriva.seeds import digest, generator
from narriva.settings import within
from narriva.surveys.splits import Split
from narriva.surveys.survey import Survey
from narriva.surveys.tables import Source
from narriva.tracking import Tracker

RESPONDENTS = 50


def sweep(
    survey: Source | Survey, trials: int = 10, *, out: str | Path = "sweep", jobs: int = 2, **options: Any
) -> pd.DataFrame:
    """A row for each trial, on a seeded sample of `limit` respondents. Its `attrs` hold the advice.

    `ranges` has the ends of `candidates`, `iterations`, `temperature` or `length`, or the names for `template`.
    `jobs` trials run side by side. `out` keeps scores and replies, so that the same call resumes.
    """
    within("jobs", jobs, 1, 100, whole=True)
    job = _Sweep(survey, trials, options)
    access = authorised(job.plan.access, job.plan.lms, job.rehearse)
    folder = Folder(Path(out), create=True)
    with folder.writing(), calling(folder, access, job.plan.lms):
        found = job.run(folder, jobs)
    table = sweep_summary.summarise(found, job.plan, survey, options, folder.path)
    table.attrs["spending"] = folder.ledger.spending()._asdict()
    best = {"calibration_accuracy": table.attrs["best"]["calibration_accuracy"]}
    Tracker().log(job.key, "sweep", {}, best | table.attrs["spending"], files=[folder.path / "sweep.png"])
    return table


def estimate_sweep(
    survey: Source | Survey, trials: int = 10, *, out: str | Path = "sweep", jobs: int = 2, **options: Any
) -> Estimate:
    """As if every trial had the costliest settings, and none were pruned."""
    job = _Sweep(survey, trials, options)
    return stored_in(estimated(job.plan.access, job.plan.lms, job.rehearse), Path(out), job.plan.access)


class _Sweep:
    def __init__(self, survey: Source | Survey, trials: int, given: Mapping[str, Any]) -> None:
        within("trials", trials, 1, whole=True)
        options = dict(given)
        limit, ranges = options.pop("limit", None), options.pop("ranges", None) or {}
        plan = Plan.of(survey, limit, options, choosing=False)
        self.plan, self.trials = replace(plan, split=plan.split.calibrating(plan.settings.seed)), trials
        if not (able := self.plan.split.can_calibrate).any():
            raise NarrivaError("This survey has too few answers to set any aside for calibration.")
        if any((find_template(name) == EVIDENCE) == bool(plan.lms) for name in ranges.get("template", ())):
            raise NarrivaError('Templates other than "evidence" need a language model, which cannot use that one.')
        rows = generator("sweep", plan.settings.seed).permutation(np.flatnonzero(able))[: limit or RESPONDENTS]
        self.respondents = [plan.split.survey.respondents[row] for row in rows]
        self.base = asdict(plan.settings) | {"template": plan.recipe.template.name}
        self.space = space(self.base, ranges)
        self.fixed = {name: value for name, value in parameters(plan.described).items() if name not in self.space}
        self.key = digest("sweep", self.fixed, self.respondents, self.space, self.base)

    def run(self, folder: Folder, jobs: int) -> list[Trial]:
        settings, results, tracker = self.plan.settings, Results(folder), Tracker()
        engine = None if self.plan.lms else results.engine(self.plan.split.generation, settings.length, settings.seed)
        parent = tracker.log(self.key, "sweep", self.fixed, {}, finished=False)
        found = []
        score = partial(self._score, results, engine)
        for trial in search(score, self.space, self.base, self.respondents, self.trials, jobs, settings.seed):
            row = sweep_summary.measured(trial, bool(self.plan.lms))
            key = digest(self.key, trial.point, trial.attempted)
            tracker.log(key, f"trial {trial.number}", self.fixed | trial.point, row, parent=parent)
            found.append(trial)
        return found

    def rehearse(self, rehearsal: Rehearsal) -> None:
        costliest = {name: own.high for name, own in self.space.items() if hasattr(own, "high")}
        rehearsal.weight, recipe = self.trials, replace(self._recipe(costliest), to_the_end=True)
        self.plan.rehearse(rehearsal, partial(_outcome, recipe, None, self.plan.split), self.respondents)

    def _recipe(self, point: Point) -> Recipe:
        template = find_template(point["template"]) if "template" in point else None
        return self.plan.recipe.but(**point | {"template": template})

    def _score(
        self, results: Results, engine: Engine | None, points: list[Point], heat: Sequence[str]
    ) -> list[Outcomes]:
        split, recipes = self.plan.split, map(self._recipe, points)
        data = split.generation.fingerprint, split.calibration.fingerprint, self.plan.settings.length
        jobs = {digest(data, own.described()): partial(_outcome, own, engine, split) for own in recipes}
        return list(results.each("Sweeping", jobs, heat).values())


def _outcome(recipe: Recipe, engine: Engine | None, split: Split, respondent: str) -> dict[str, float]:
    program, answers = recipe.program(engine), split.calibration.history(respondent)
    with metered() as meter:
        steps = recipe.optimizer().search(program, split.generation.history(respondent), respondent)
    forecasts = program.forecast(Persona(steps[-1].persona), [answer.question for answer in answers], "calibrate")
    accuracy = np.mean([own.probabilities.argmax() == a.choice for own, a in zip(forecasts, answers, strict=True)])
    written = recipe.settings.candidates * len(steps)
    return {
        "accuracy": float(accuracy),
        "tokens": meter.tokens,
        "dollars": meter.dollars,
        "candidates_written": written,
    }
