"""Searches the loop's settings, scoring each trial on calibration answers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narriva.embedded.engine import Engine
from narriva.errors import NarrivaError
from narriva.jobs import spending, writing
from narriva.jobs.checkpoints import Checkpoints
from narriva.jobs.forgotten import enrol
from narriva.models.gateway import metered
from narriva.models.rehearsal import Rehearsal
from narriva.optimizers.sweep import Outcomes, Point, Trial, search, search_space
from narriva.optimizers.teleprompter import PersonaOptimizer
from narriva.outputs import Outputs, set_aside_unlisted
from narriva.panels.summary import tracked_parameters
from narriva.programs.program import PersonaProgram
from narriva.seeds import digest, generator
from narriva.settings import Settings, check_range
from narriva.storage.folder import Folder
from narriva.surveys.splits import Split
from narriva.surveys.survey import Survey
from narriva.surveys.tables import Source
from narriva.sweeps import advice
from narriva.tracking import Tracker

_DEFAULT_RESPONDENTS = 50


class SweepJob:
    def __init__(
        self,
        source: Source | Survey,
        out: Path,
        trials: int,
        limit: int | None,
        ranges: Mapping[str, Sequence[Any]],
        settings: Settings,
    ) -> None:
        check_range("trials", trials, 1, whole=True)
        check_range("limit", limit, 1, whole=True)
        if settings.question_lm:
            raise NarrivaError("A sweep has no use for a question model. Leave out question_lm.")
        self.source = source
        self.out = out
        self.trials = trials
        self.as_given = settings
        self.settings = settings = writing.resolve(settings)
        self.split = writing.read_split(source, settings, out).calibrating(settings.seed)
        if not self.split.can_calibrate.any():
            raise NarrivaError("This survey has too few answers to set any aside for calibration.")
        for template in ranges.get("template", ()):
            if writing.needs_population(replace(settings, template=template)) != writing.needs_population(settings):
                raise NarrivaError('Templates other than "evidence" need a language model, which cannot use that one.')
        rows = generator("sweep", settings.seed).permutation(np.flatnonzero(self.split.can_calibrate))
        self.respondents = [self.split.survey.respondents[row] for row in rows[: limit or _DEFAULT_RESPONDENTS]]
        self.base = settings.stored() | {"template": writing.template_of(settings).name}
        self.space = search_space(self.base, ranges)
        parameters = tracked_parameters(writing.recipe_of(settings, self.split.survey))
        self.fixed = {name: value for name, value in parameters.items() if name not in self.space}
        self.key = digest("sweep", self.fixed, self.respondents, self.space, self.base)

    def estimate(self) -> spending.Estimate:
        return spending.estimate(self.settings, self._rehearse, self.out)

    def run(self, jobs: int, outputs: Outputs) -> pd.DataFrame:
        check_range("jobs", jobs, 1, 100, whole=True)
        settings = spending.authorize(self.settings, self._rehearse)
        folder, tracker = Folder(self.out, create=True), Tracker()
        files = [self.out / advice.TABLE, self.out / advice.FIGURE]
        set_aside_unlisted(self.out, files)
        outputs.check(*files)
        with folder.writing(), spending.calling(folder, settings):
            enrol(self.split.survey, folder)
            trials = self._search(Checkpoints(folder), tracker, jobs)
        table = advice.advise(trials, self.source, self.as_given, advice.cost_names(settings), self.out, outputs)
        table.attrs["spending"] = dict(folder.calls.spending())
        best = {"calibration_accuracy": table.attrs["best"]["calibration_accuracy"]}
        tracker.log(self.key, "sweep", {}, best | table.attrs["spending"], files=[self.out / advice.FIGURE])
        return table

    def _search(self, checkpoints: Checkpoints, tracker: Tracker, jobs: int) -> list[Trial]:
        objective = partial(self._objective, checkpoints, checkpoints.engine(self.split.generation, self.settings))
        parent = tracker.log(self.key, "sweep", self.fixed, {}, finished=False)
        trials = []
        for trial in search(objective, self.space, self.base, self.respondents, self.trials, jobs, self.settings.seed):
            measures = advice.measures(trial, advice.cost_names(self.settings))
            key = digest(self.key, trial.point, trial.attempted)
            tracker.log(key, f"trial {trial.number}", self.fixed | trial.point, measures, parent=parent)
            trials.append(trial)
        return trials

    def _objective(
        self, checkpoints: Checkpoints, engine: Engine | None, points: list[Point], respondents: Sequence[str]
    ) -> list[Outcomes]:
        data = self.split.generation.fingerprint, self.split.calibration.fingerprint, self.settings.length
        jobs = {}
        for point in points:
            settings = replace(self.settings, **point)
            optimizer, student = writing.optimizer_for(settings), writing.program_for(settings, engine)
            jobs[digest(data, writing.method_of(settings))] = partial(_outcome, optimizer, student, self.split)
        return list(checkpoints.run("Sweeping", jobs, respondents).values())

    def _rehearse(self, rehearsal: Rehearsal) -> None:
        costliest = {name: values.high for name, values in self.space.items() if hasattr(values, "high")}
        settings = replace(self.settings, **costliest)
        optimizer, student = writing.optimizer_for(settings, to_the_end=True), writing.program_for(settings)
        with rehearsal.repeated(self.trials):
            work = partial(_outcome, optimizer, student, self.split)
            writing.rehearse_each(rehearsal, work, self.split.generation, self.respondents)


def _outcome(optimizer: PersonaOptimizer, student: PersonaProgram, split: Split, respondent: str) -> dict[str, float]:
    """One respondent's calibration accuracy in one trial, and what their persona cost."""
    with metered() as meter:
        twin = optimizer.compile(student, trainset=split.generation.history(respondent), respondent=respondent)
    answers = split.calibration.history(respondent)
    predicted = twin.backend.probabilities(twin.state.persona, [answer.question for answer in answers], "calibrate")
    hits = [probabilities.argmax() == answer.choice for probabilities, answer in zip(predicted, answers, strict=True)]
    return {
        "accuracy": float(np.mean(hits)),
        "tokens": meter.tokens,
        "dollars": meter.dollars,
        "candidates_written": optimizer.settings.candidates * len(twin.iterations),
    }
