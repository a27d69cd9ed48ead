"""Runs one of the paper's studies, writes its tables and its figure, and tracks it."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from narriva import plots
from narriva.errors import NarrivaError, hint
from narriva.experiments import cross_study, domains, in_study, iterations, themes, theories, tokens
from narriva.experiments.lab import Finding, Lab
from narriva.jobs import spending, writing
from narriva.jobs.checkpoints import Checkpoints
from narriva.jobs.forgotten import enrol
from narriva.jobs.tracked_runs import cost_metrics, describe_run, folder_key, method_texts, summary_csv
from narriva.models.naming import withholds_sensitive
from narriva.models.rehearsal import Rehearsal
from narriva.outputs import Outputs, set_aside_unlisted
from narriva.result import Result
from narriva.seeds import digest
from narriva.settings import Settings, check_range
from narriva.storage.calls import Spending
from narriva.storage.folder import Folder
from narriva.surveys.reading import read_survey
from narriva.surveys.survey import Survey
from narriva.surveys.tables import Source
from narriva.surveys.writing import write_table
from narriva.tracking import Run, Tracker

_MAIN_METRICS = ("accuracy", "tv_complement_weighted")


class Design(NamedTuple):
    run: Callable[[Lab], Finding]
    needs_a_model: bool = False
    needs_a_holdout: bool = True
    takes_a_target: bool = False
    arms_are_private: bool = False
    """Whether the arms are a model's words about personas, which must not reach MLflow."""


DESIGNS = {
    "in-study": Design(in_study.run),
    "tokens": Design(tokens.run, needs_a_holdout=False),
    "domains": Design(domains.run),
    "theories": Design(theories.run, needs_a_model=True),
    "cross-study": Design(cross_study.run, needs_a_holdout=False, takes_a_target=True),
    "iterations": Design(iterations.run),
    "themes": Design(themes.run, needs_a_model=True, arms_are_private=True),
}


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study(Result):
    headline = ("name", "engine", "files")

    name: str
    engine: str
    table: pd.DataFrame
    """A row for each arm. Intervals are 95%."""
    differences: pd.DataFrame
    """A row for each paired comparison."""
    notes: list[str]
    files: list[str]
    failures: dict[str, str]
    spending: Spending

    def to_json_values(self) -> dict[str, Any]:
        """The study with each table as a list of rows."""
        tables = {"table": self.table.reset_index(), "differences": self.differences}
        return {**self, **{name: json.loads(table.to_json(orient="records")) for name, table in tables.items()}}


class StudyJob:
    def __init__(
        self,
        name: str,
        source: Source | Survey,
        out: Path,
        limit: int | None,
        target: Source | Survey | None,
        target_codebook: str | Path | None,
        settings: Settings,
    ) -> None:
        if name not in DESIGNS:
            raise NarrivaError(f'There is no study "{name}".{hint(name, DESIGNS)} Name one of {", ".join(DESIGNS)}.')
        check_range("limit", limit, 1, whole=True)
        self.name = name
        self.out = out
        self.design = design = DESIGNS[name]
        if not design.takes_a_target and (target is not None or target_codebook):
            raise NarrivaError("Only cross-study takes a target.")
        if design.takes_a_target and not isinstance(source, Survey):
            # Demographics make an arm of their own, and stay out of the others.
            settings = replace(settings, demographics=True)
        settings = writing.resolve(settings)
        if settings.question_lm and (settings.lms or not design.takes_a_target):
            raise NarrivaError("Of the studies, only cross-study with the embedded engine takes --question-lm.")
        if design.needs_a_model and not settings.lms:
            raise NarrivaError(
                f'The study "{name}" needs a language model. Name one with --lm or dspy.configure(lm=...).'
            )
        if design.needs_a_holdout and settings.holdout == "none":
            raise NarrivaError(f'The study "{name}" scores held-out answers, so it cannot take --holdout none.')
        if target is not None:
            target = read_survey(target, codebook=target_codebook, demographics=not isinstance(target, Survey))
            if withholds_sensitive(settings):
                target = target.without_sensitive()
        self.lab = Lab(writing.read_split(source, settings, out), settings, Checkpoints(), limit, target)

    def estimate(self) -> spending.Estimate:
        return spending.estimate(self.lab.settings, self._rehearse, self.out, writes_personas=True)

    def run(self, outputs: Outputs) -> Study:
        settings = spending.authorize(self.lab.settings, self._rehearse)
        started = time.monotonic()
        folder = Folder(self.out, create=True)
        checkpoints = Checkpoints(folder)
        set_aside_unlisted(self.out, [*self.out.glob("*.csv"), *self.out.glob("*.png")])
        outputs.check(self.out / f"{self.name}.csv", self.out / f"{self.name}.png")
        with folder.writing(), spending.calling(folder, settings):
            enrol(self.lab.survey, folder)
            key = folder_key(folder)
            finding = self.design.run(replace(self.lab, checkpoints=checkpoints))
        engine = ", ".join(dict.fromkeys(lm.model for lm in settings.lms.values())) or "embedded"
        if settings.question_model:
            engine += f" with {settings.question_model.model}"
        figure = self._draw(finding, engine, outputs)
        study = Study(
            name=self.name,
            engine=engine,
            table=finding.table,
            differences=finding.differences,
            notes=list(finding.notes),
            files=[*map(str, self._write_tables(finding, outputs)), str(figure)],
            failures=checkpoints.failures,
            spending=folder.calls.spending(),
        )
        self._track(study, key, time.monotonic() - started)
        return study

    def _rehearse(self, rehearsal: Rehearsal) -> None:
        self.design.run(self.lab)

    def _write_tables(self, finding: Finding, outputs: Outputs) -> list[Path]:
        tables = {self.name: finding.table.reset_index(), f"{self.name}-differences": finding.differences}
        tables |= {f"{self.name}-{ending}": table.reset_index() for ending, table in finding.details.items()}
        by_path = {self.out / f"{name}.csv": table for name, table in tables.items() if not table.empty}
        for path, table in by_path.items():
            write_table(table.round(4), path, outputs)
        return list(by_path)

    def _draw(self, finding: Finding, engine: str, outputs: Outputs) -> Path:
        path = self.out / f"{self.name}.png"
        height = 1.6 + 0.42 * max(len(finding.table), len(finding.differences) // 2, 4)
        title = f"{self.name} (engine: {engine}; 95% intervals)"
        with outputs.writing(path) as partial, plots.drawing(partial, finding.charts, height, title) as axes:
            finding.draw(axes)
        return path

    def _track(self, study: Study, folder: object, seconds: float) -> None:
        """Log a parent run with the tables and the figure, and a child for each arm."""
        lab, is_private = self.lab, self.design.arms_are_private
        recipe = writing.recipe_of(lab.settings, lab.survey)
        parameters = {
            "study": study.name,
            "limit": lab.limit,
            "question_lm": lab.settings.question_model.model if lab.settings.question_model else None,
            "target_fingerprint": lab.target.fingerprint if lab.target else None,
        }
        labels = [study.name, f"out={self.out.resolve().name}"]
        if lab.limit:
            labels.append(f"n={lab.limit}")
        run = describe_run(labels, recipe, lab.survey.origin, parameters, key=(folder, recipe.template))
        files = [] if is_private else [Path(file) for file in study.files]
        scores = {str(arm): _metrics(row) for arm, row in study.table.iterrows()}
        persona = {} if is_private else scores.get("persona", {})
        metrics = {**cost_metrics(study.spending), **{name: persona.get(name) for name in _MAIN_METRICS}}
        figures = {"failed": len(study.failures), **study.spending}
        texts = {**method_texts(recipe), "summary.csv": summary_csv(figures)}
        tracker = Tracker()
        parent = tracker.log(run, metrics, texts=texts, files=files, seconds=seconds)
        for number, (arm, arm_metrics) in enumerate(scores.items(), 1):
            label = f"theme {number}" if is_private else arm
            child = Run(digest(run.key, label), label, {**run.parameters, "arm": label}, run.dataset, parent)
            tracker.log(child, arm_metrics)


def _metrics(row: pd.Series) -> dict[str, float]:
    """An arm's scores under the names that a panel's have, so that MLflow draws them in the same charts."""
    scores = {str(name): value for name, value in row.dropna().items() if isinstance(value, int | float)}
    metrics = {
        name: value
        for name, value in scores.items()
        if not name.endswith(("_low", "_high")) and not name.startswith("tv_complement")
    }
    if "tv_complement" in scores:
        metrics["tv_complement_weighted"] = scores.get("tv_complement_weighted", scores["tv_complement"])
    return metrics
