"""Compile a persona for each respondent, or estimate what that would cost."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from narriva.api.blending import learn_blend, rehearse_blend, write_evidence
from narriva.api.plan import Plan
from narriva.api.recording import record
from narriva.api.running import for_each, progress
from narriva.api.spending import authorised, calling, estimated, stored_in
from narriva.embedded.crossfit import fit_calibrated
from narriva.errors import CallFailed, RunStopped
from narriva.models.rehearsal import Estimate, Rehearsal
from narriva.panels.folder import Folder
from narriva.panels.panel import Panel
from narriva.surveys.survey import Survey
from narriva.surveys.tables import Source


def compile(
    survey: Source | Survey,
    out: str | Path = "panel",
    *,
    limit: int | None = None,
    recompile: bool = False,
    track_personas: bool = False,
    **options: Any,
) -> Panel:
    """Compile everyone, or the first `limit`, into the folder `out`. Called again, it goes on where it stopped.

    `options` are the fields of `Settings` and `Access`. A respondent who fails is listed in `panel.failures()`.
    """
    plan = Plan.of(survey, limit, options)
    access = authorised(plan.access, plan.lms, partial(_rehearse, plan))
    folder = Folder(Path(out), create=True)
    with folder.writing():
        panel = Panel.begin(folder, plan.split, plan.recipe, recompile=recompile)
        folder.put("wanted", max(len(plan.respondents), folder.get("wanted") or 0))
        try:
            with calling(folder, access, plan.lms):
                _compile(plan, panel)
        except RunStopped:
            record(panel, track_personas=track_personas, finished=False)
            raise
    record(panel, track_personas=track_personas)
    return panel


def estimate(
    survey: Source | Survey, out: str | Path = "panel", *, limit: int | None = None, **options: Any
) -> Estimate:
    """The calls, tokens and cost of `compile` with the same arguments. Nothing is sent or written."""
    plan = Plan.of(survey, limit, options)
    return stored_in(estimated(plan.access, plan.lms, partial(_rehearse, plan)), Path(out), plan.access)


def _compile(plan: Plan, panel: Panel) -> None:
    generation, settings = plan.split.generation, plan.settings
    if (plan.mixes or not plan.lms) and panel.engine is None:
        with progress("Learning the population"):
            panel.save_population(fit_calibrated(generation, settings.length, settings.seed))
    if plan.mixes:
        write_evidence(plan, panel)
    program, optimizer, done = plan.program(panel.engine), plan.optimizer(), panel.compiled()

    def search(respondent: str) -> list[tuple[str, float]]:
        steps = optimizer.search(program, generation.history(respondent), respondent)
        return [(step.persona, step.accuracy) for step in steps]

    for respondent, steps in for_each("Compiling", search, [name for name in plan.respondents if name not in done]):
        if isinstance(steps, CallFailed):
            panel.save_failure(respondent, str(steps))
        else:
            panel.save(respondent, steps)
    if plan.mixes:
        panel.folder.put("blend", asdict(learn_blend(plan, panel)))


def _rehearse(plan: Plan, rehearsal: Rehearsal) -> None:
    program, optimizer, personas = plan.program(None), plan.optimizer(to_the_end=True), []

    def search(respondent: str) -> None:
        personas.append(optimizer.search(program, plan.split.generation.history(respondent), respondent)[-1].persona)

    plan.rehearse(rehearsal, search, plan.respondents)
    if plan.mixes:
        rehearse_blend(plan, personas[0])
