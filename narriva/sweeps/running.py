"""Searches the settings, scoring each trial on calibration answers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narriva.errors import NarrivaError
from narriva.jobs import spending, writing
from narriva.jobs.checkpoints import Checkpoints
from narriva.jobs.forgotten import enrol
from narriva.jobs.tracked_runs import cost_metrics, describe_run, folder_key, method_texts, setting_labels
from narriva.models.gateway import metered
from narriva.models.rehearsal import Rehearsal
from narriva.optimizers.sweep import (
    EMBEDDED_RANGES,
    LOOP_RANGES,
    Outcomes,
    Point,
    Trial,
    first_point,
    search,
    search_space,
)
from narriva.optimizers.teleprompter import PersonaOptimizer
from narriva.outputs import Outputs, set_aside_unlisted
from narriva.programs.program import PersonaProgram
from narriva.seeds import digest, generator
from narriva.settings import Settings, check_range
from narriva.storage.folder import Folder
from narriva.surveys.splits import Split
from narriva.surveys.survey import Survey
from narriva.surveys.tables import Source
from narriva.sweeps import advice, files
from narriva.tracking import Run, Tracker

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
        self.ranges = ranges
        self.out = out
        self.trials = trials
        self.as_given = settings
        self.settings = settings = writing.resolve(settings)
        if settings.lms and "traits" in ranges:
            raise NarrivaError("A sweep scores a language model alone, so traits change nothing. Leave out that range.")
        self.split = writing.read_split(source, settings, out).calibrating(settings.seed)
        if not self.split.can_calibrate.any():
            raise NarrivaError("This survey has too few answers to set any aside for calibration.")
        for template in ranges.get("template", ()):
            if writing.needs_population(replace(settings, template=template)) != writing.needs_population(settings):
                raise NarrivaError('Templates other than "evidence" need a language model, which cannot use that one.')
        rows = generator("sweep", settings.seed).permutation(np.flatnonzero(self.split.can_calibrate))
        self.respondents = [self.split.survey.respondents[row] for row in rows[: limit or _DEFAULT_RESPONDENTS]]
        self.base = settings.stored() | {"template": writing.template_of(settings).name}
        self.space = search_space(self.base, LOOP_RANGES if settings.lms else EMBEDDED_RANGES, ranges)
        self.is_from_0_2 = False

    def estimate(self) -> spending.Estimate:
        return spending.estimate(self.settings, self._rehearse, self.out)

    def run(self, jobs: int, outputs: Outputs) -> pd.DataFrame:
        check_range("jobs", jobs, 1, 100, whole=True)
        settings = spending.authorize(self.settings, self._rehearse)
        folder, tracker = Folder(self.out, create=True), Tracker()
        paths = [self.out / files.TABLE, self.out / files.FIGURE]
        set_aside_unlisted(self.out, paths)
        outputs.check(*paths)
        with folder.writing():
            enrol(self.split.survey, folder)
            self._resume_from_0_2(folder)
            run, costs = self._describe(folder, jobs), advice.cost_names(settings, self.space)
            with tracker.running(run, method_texts(writing.recipe_of(settings, self.split.survey))) as parent:
                trials = []
                with spending.calling(folder, settings):
                    checkpoints = Checkpoints(folder)
                    user_point = self._user_point(checkpoints)
                    for trial in self._search(checkpoints, user_point, jobs):
                        self._track(trial, costs, tracker, replace(run, parent=parent))
                        trials.append(trial)
                table = self._advise(trials, costs, user_point)
                files.write(table, self.out, outputs)
                table.attrs["files"] = list(map(str, paths))
                table.attrs["spending"] = dict(spent := folder.calls.spending())
                metrics = {"calibration_accuracy": table.attrs["best"]["calibration_accuracy"], **cost_metrics(spent)}
                tracker.log(run, metrics, texts={"advice.txt": advice.as_text(table)}, files=paths, status="RUNNING")
        return table

    def _resume_from_0_2(self, folder: Folder) -> None:
        """A sweep that release 0.2.0 began goes on with its ranges and its early stops, so that its work counts."""
        space = search_space(self.base, LOOP_RANGES, self.ranges)
        if "traits" not in space:
            first = replace(self.settings, **first_point(space, self.base))
            if folder.results.jobs(self._job_name(first, is_from_0_2=True)):
                self.space, self.is_from_0_2 = space, True

    def _job_name(self, settings: Settings, *, is_from_0_2: bool) -> str:
        data = [self.split.generation.fingerprint, self.split.calibration.fingerprint]
        if is_from_0_2:
            return digest([*data, self.settings.length], writing.method_of(settings))
        return digest(data, writing.method_of(settings))

    def _early_stop(self, point: Point | None = None) -> bool:
        """B and I run in full wherever they are searched or set. Otherwise a trial runs as a compile would.

        So does the trial at the user's own point of the default ranges, since the others are advised against it.
        """
        is_own_point = point is not None and point.items() <= self.base.items()
        searched = self.ranges if is_own_point else self.space
        is_asked = any(
            name in searched or getattr(self.settings, name) != getattr(Settings, name)
            for name in ("candidates", "iterations")
        )
        return self.settings.early_stop and (self.is_from_0_2 or not is_asked)

    def _describe(self, folder: Folder, jobs: int) -> Run:
        recipe = writing.recipe_of(self.settings, self.split.survey)
        labels = [self.out.resolve().name, f"{self.trials} trials over {'/'.join(self.space)}"]
        labels.append(f"n={len(self.respondents)}")
        # Only the same search in the same folder goes on in the same run. `jobs` decides which points are tried.
        key = ("sweep", folder_key(folder), jobs, self.respondents, self.space, self.base, recipe.template)
        parameters = {**dict.fromkeys(self.space), "trials": self.trials}
        run = describe_run(labels, recipe, self.split.survey.origin, parameters, key)
        return replace(run, parameters={**run.parameters, "early_stop": self._early_stop()})

    def _track(self, trial: Trial, costs: Sequence[str], tracker: Tracker, sweep: Run) -> None:
        how_it_ran = {
            "early_stop": self._early_stop(trial.point),
            "respondents": trial.attempted,
            "pruned": trial.pruned,
        }
        run = replace(
            sweep,
            key=digest(sweep.key, trial.point, trial.attempted),
            name=f"{trial.number}: {', '.join(setting_labels(trial.point))}",
            parameters={**sweep.parameters, **trial.point, **how_it_ran},
        )
        metrics = {"calibration_accuracy": trial.mean(), **{name: trial.mean(name) for name in costs}}
        texts = method_texts(writing.recipe_of(replace(self.settings, **trial.point), self.split.survey))
        tracker.log(run, metrics, texts=texts, seconds=trial.seconds)

    def _advise(self, trials: list[Trial], costs: Sequence[str], user_point: Point) -> pd.DataFrame:
        base = advice.Base.of(self.split.calibration, self.respondents, int(self.split.can_calibrate.sum()))
        in_full = {trial.number for trial in trials if self.settings.early_stop and not self._early_stop(trial.point)}
        file = str(self.source) if isinstance(self.source, str | Path) else "FILE"
        return advice.Advice(trials, base, costs, self.as_given, user_point, file, in_full).table()

    def _user_point(self, checkpoints: Checkpoints) -> Point:
        """The value that a compile would use for each setting that is searched."""
        base = dict(self.base)
        if "traits" in self.space and "traits" not in base:
            engine = checkpoints.engine(self.split.generation, self.settings)
            base["traits"] = len(engine.population.traits) if engine else 0
        return {name: base[name] for name in self.space}

    def _search(self, checkpoints: Checkpoints, user_point: Point, jobs: int) -> Iterator[Trial]:
        objective = partial(self._objective, checkpoints)
        return search(objective, self.space, user_point, self.respondents, self.trials, jobs, self.settings.seed)

    def _objective(self, checkpoints: Checkpoints, points: list[Point], respondents: Sequence[str]) -> list[Outcomes]:
        jobs = {}
        for point in points:
            settings = replace(self.settings, early_stop=self._early_stop(point), **point)
            optimizer = writing.optimizer_for(settings)
            if self.is_from_0_2:
                # That release always wrote all B candidates.
                optimizer.probe = None
            engine = checkpoints.engine(self.split.generation, self.settings if self.is_from_0_2 else settings)
            name = self._job_name(settings, is_from_0_2=self.is_from_0_2)
            jobs[name] = partial(_outcome, optimizer, writing.program_for(settings, engine), self.split)
        return list(checkpoints.run("Sweeping", jobs, respondents).values())

    def _rehearse(self, rehearsal: Rehearsal) -> None:
        costliest = {name: values.high for name, values in self.space.items() if hasattr(values, "high")}
        settings = replace(self.settings, early_stop=self._early_stop(), **costliest)
        optimizer, student = writing.optimizer_for(settings), writing.program_for(settings)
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
        "persona_characters": len(twin.state.persona.body),
        "candidates_written": optimizer.settings.candidates * len(twin.iterations),
    }
