"""Run one of the paper's studies."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from narriva import plots
from narriva.api.plan import Plan
from narriva.api.recording import parameters
from narriva.api.spending import authorised, calling, estimated, stored_in
from narriva.errors import NarrivaError, hint
from narriva.experiments.lab import Finding, Lab
from narriva.models.model import withholds
from narriva.models.rehearsal import Estimate
from narriva.panels.folder import Folder
from narriva.panels.results import Results
from narriva.seeds import digest
from narriva.settings import STUDIES
from narriva.surveys.reading import read_survey
from narriva.surveys.survey import Survey
from narriva.surveys.tables import Source, write_table
from narriva.tracking import Tracker

_NEED_A_MODEL = ("theories", "themes")
_NEED_NO_HOLDOUT = ("tokens", "cross-study")


@dataclass(frozen=True)
class Study:
    """A row of `table` for each arm, and of `differences` for each paired comparison. Intervals are 95%."""

    name: str
    engine: str
    table: pd.DataFrame
    differences: pd.DataFrame
    notes: list[str]
    files: list[str]
    failures: dict[str, str]
    spending: dict[str, Any]

    def to_dict(self) -> dict[str, Any]:
        tables = {"table": self.table.reset_index(), "differences": self.differences}
        return vars(self) | {name: json.loads(own.to_json(orient="records")) for name, own in tables.items()}


def experiment(name: str, survey: Source | Survey, out: str | Path = "study", **options: Any) -> Study:
    """Writes the study's tables and figure into `out`, which also keeps finished work and a model's replies.

    `options` are those of `compile`, and for `cross-study` a `target` survey with its `target_codebook`.
    """
    plan, lab = _prepare(name, survey, options)
    access = authorised(plan.access, plan.lms, lambda _: _rehearse(name, lab))
    folder = Folder(Path(out), create=True)
    with folder.writing(), calling(folder, access, plan.lms):
        results = Results(folder)
        finding = _run(name, replace(lab, results=results))
    engine = ", ".join(dict.fromkeys(lm.model for lm in plan.lms.values())) or "embedded"
    files = _write(finding, folder.path, name, engine)
    study = Study(
        name, engine, finding.table, finding.differences, list(finding.notes), list(map(str, files)), results.failures,
        folder.ledger.spending()._asdict(),
    )  # fmt: skip
    _track(study, plan, lab, files[-1])
    return study


def estimate_experiment(name: str, survey: Source | Survey, out: str | Path = "study", **options: Any) -> Estimate:
    plan, lab = _prepare(name, survey, options)
    return stored_in(estimated(plan.access, plan.lms, lambda _: _rehearse(name, lab)), Path(out), plan.access)


def _prepare(name: str, survey: Source | Survey, given: Mapping[str, Any]) -> tuple[Plan, Lab]:
    if name not in STUDIES:
        raise NarrivaError(f'There is no study "{name}".{hint(name, STUDIES)} Name one of {", ".join(STUDIES)}.')
    options = dict(given)
    limit, target, codebook = (options.pop(key, None) for key in ("limit", "target", "target_codebook"))
    if name == "cross-study" and not isinstance(survey, Survey):
        # They make an arm of their own, and stay out of the others.
        options["demographics"] = True
    elif name != "cross-study" and (target is not None or codebook):
        raise NarrivaError("Only cross-study takes a target.")
    plan = Plan.of(survey, limit, options, choosing=False)
    if name in _NEED_A_MODEL and not plan.lms:
        raise NarrivaError(f'The study "{name}" needs a language model. Name one with --lm or dspy.configure(lm=...).')
    if plan.settings.holdout == "none" and name not in _NEED_NO_HOLDOUT:
        raise NarrivaError(f'The study "{name}" scores held-out answers, so it cannot take --holdout none.')
    if target is not None:
        target = read_survey(target, codebook=codebook, demographics=not isinstance(target, Survey))
        target = target.without_sensitive() if withholds(plan.access, plan.lms) else target
    return plan, Lab(plan.split, plan.recipe, Results(None), limit, target)


def _run(name: str, lab: Lab) -> Finding:
    finding: Finding = import_module(f"narriva.experiments.{name.replace('-', '_')}").run(lab)
    return finding


def _rehearse(name: str, lab: Lab) -> None:
    _run(name, replace(lab, recipe=replace(lab.recipe, to_the_end=True)))


def _write(finding: Finding, folder: Path, name: str, engine: str) -> list[Path]:
    details = {f"-{key}": own.reset_index() for key, own in finding.details.items()}
    tables = {"": finding.table.reset_index(), "-differences": finding.differences, **details}
    files = {folder / f"{name}{suffix}.csv": table for suffix, table in tables.items() if not table.empty}
    for path, table in files.items():
        write_table(table.round(4), path)
    height = 1.6 + 0.42 * max(len(finding.table), len(finding.differences) // 2, 4)
    with plots.drawing(
        folder / f"{name}.png", finding.panels, height, f"{name} (engine: {engine}; 95% intervals)"
    ) as axes:
        finding.draw(axes)
    return [*files, folder / f"{name}.png"]


def _track(study: Study, plan: Plan, lab: Lab, figure: Path) -> None:
    """A theme is a model's words about personas, so that its run is only numbered, and its figure is not sent."""
    params = parameters(plan.described) | {"study": study.name, "limit": lab.limit}
    params |= {"target_fingerprint": lab.target.fingerprint} if lab.target else {}
    tracker, key, private = Tracker(), digest(params), study.name == "themes"
    metrics = {**study.spending, "failed": len(study.failures)}
    parent = tracker.log(key, study.name, params, metrics, files=[figure] * (not private))
    for number, (arm, row) in enumerate(study.table.iterrows(), 1):
        label = f"theme {number}" if private else str(arm)
        tracker.log(
            digest(key, label),
            label,
            params | {"arm": label},
            {str(k): v for k, v in row.dropna().items()},
            parent=parent,
        )
