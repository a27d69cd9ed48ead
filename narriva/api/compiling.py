"""Compile a persona for each respondent, or estimate what that would cost."""

from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from narriva.api.blending import learn_blend, rehearse_blend, write_evidence
from narriva.api.plan import Plan
from narriva.api.recording import record
from narriva.api.spending import authorised, calling, estimated, stored_in
from narriva.embedded.crossfit import fit_calibrated
from narriva.embedded.engine import Engine
from narriva.errors import CallFailed, RunStopped
from narriva.models.rehearsal import Estimate, Rehearsal
from narriva.optimizers.choosing import search_templates
from narriva.optimizers.recipe import Recipe
from narriva.panels.beginning import begin
from narriva.panels.folder import Folder
from narriva.panels.panel import Panel
from narriva.programs.templates import BEST, THEORIES
from narriva.running import for_each, progress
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
        panel = begin(folder, plan.split, plan.described, recompile=recompile)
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
    search, done = _Search(plan, plan.recipe, panel.engine), panel.compiled()
    for respondent, found in for_each("Compiling", search, [name for name in plan.respondents if name not in done]):
        if isinstance(found, CallFailed):
            panel.save_failure(respondent, str(found))
        else:
            panel.save(respondent, *found)
    if plan.mixes:
        panel.folder.put("blend", asdict(learn_blend(plan, panel)))


class _Search:
    """For one respondent: the best persona after each iteration, and with `best` the template that was chosen."""

    def __init__(self, plan: Plan, recipe: Recipe, engine: Engine | None) -> None:
        self.generation, self.optimizer = plan.split.generation, recipe.optimizer()
        self.choosing = plan.split.calibrating(plan.settings.seed) if recipe.template == BEST else None
        templates = THEORIES.values() if self.choosing else [recipe.template]
        self.programs = {template.name: recipe.but(template).program(engine) for template in templates}

    def __call__(self, respondent: str) -> tuple[list[tuple[str, float]], str | None]:
        history, name, steps = self.generation.history(respondent), next(iter(self.programs)), None
        if split := self.choosing:
            shown = split.generation.history(respondent)
            name, steps = search_templates(
                self.optimizer, self.programs, shown, split.calibration.history(respondent), respondent
            )
            # Answers that were borrowed to choose on belong in the persona.
            steps = steps if shown == history else None
        steps = steps or self.optimizer.search(self.programs[name], history, respondent)
        return [(step.persona, step.accuracy) for step in steps], name if self.choosing else None


def _rehearse(plan: Plan, rehearsal: Rehearsal) -> None:
    search, personas = _Search(plan, replace(plan.recipe, to_the_end=True), None), []
    plan.rehearse(rehearsal, lambda respondent: personas.append(search(respondent)[0][-1][0]), plan.respondents)
    if plan.mixes:
        rehearse_blend(plan, personas[0])
