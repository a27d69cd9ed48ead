"""Compiles a persona for each respondent into a panel."""

import time
from collections.abc import Container
from dataclasses import replace
from pathlib import Path

from narriva.blend import Blend
from narriva.embedded.crossfit import fit_calibrated
from narriva.embedded.engine import Engine
from narriva.errors import CallFailed, RunStopped
from narriva.jobs import describing, spending, writing
from narriva.jobs.forgotten import check_none_forgotten
from narriva.models.gateway import overflows_of
from narriva.models.rehearsal import Rehearsal
from narriva.optimizers.choosing import compile_best
from narriva.optimizers.presets import PRESETS
from narriva.panels import naming
from narriva.panels.calibrating import learn_blend, rehearse_blend
from narriva.panels.recompiling import make_way
from narriva.panels.renaming import rename, renamed_traits
from narriva.panels.summary import track
from narriva.personas.persona import Iteration
from narriva.programs.templates import BEST, THEORIES
from narriva.running import for_each, progress
from narriva.seeds import generator
from narriva.settings import Settings, check_range
from narriva.storage.folder import DATABASE, Folder
from narriva.storage.panel import Panel
from narriva.surveys.description import Descriptions
from narriva.surveys.given_names import GivenNames, read_names
from narriva.surveys.labellable import LabellableSurvey
from narriva.surveys.option_order import in_stored_order
from narriva.surveys.splits import Split
from narriva.surveys.survey import Survey
from narriva.surveys.tables import Source

_MOST_STORED_AT_ONCE = 100


class CompileJob:
    def __init__(self, source: Source | Survey, out: Path, limit: int | None, settings: Settings) -> None:
        check_range("limit", limit, 1, whole=True)
        self.out = out
        self.limit = limit
        self.settings = describing.with_check(writing.resolve(settings, may_choose_template=True))
        self.names_question_model = settings.question_lm is not None
        self.needs_population = writing.needs_population(self.settings)
        self.blends = not self.needs_population and PRESETS[self.settings.preset].blends
        self.labellable = LabellableSurvey(source, self.settings)
        self.names = read_names(self.settings.codebook)
        self._stored_questions = Folder(out, create=True).manifest.questions if (out / DATABASE).is_file() else ()
        self._take(self.labellable.survey)

    def _take(self, survey: Survey) -> None:
        if self._stored_questions:
            survey = in_stored_order(survey, self._stored_questions)
        self.split = writing.split_of(survey, self.settings, self.out)
        self.respondents = self._sample(begun=())

    def estimate(self) -> spending.Estimate:
        return spending.estimate(self.settings, self._rehearse, self.out, writes_personas=True)

    def run(self, *, recompile: bool, track_personas: bool) -> Panel:
        if recompile and self._stored_questions:
            self._stored_questions = ()
            self._take(self.labellable.survey)
        settings = spending.authorize(self.settings, self._rehearse)
        started = time.monotonic()
        folder = Folder(self.out, create=True)
        with folder.writing():
            spent_before, _ = folder.calls.totals()
            descriptions = self._descriptions(folder, settings, recompile=recompile)
            if settings.confirm and settings.max_cost:
                # One agreed amount covers both the description and the personas.
                cost = max(folder.calls.totals()[0] - spent_before, 0)
                settings = replace(settings, max_cost=max(settings.max_cost - cost, 0))
            if descriptions:
                self._take(self.labellable.labelled(descriptions))
            # The file's cells can be large, and are not needed again.
            del self.labellable
            recipe = writing.recipe_of(settings, self.split.survey)
            check_none_forgotten(self.split.survey, folder)
            make_way(folder, self.split.survey, recipe, recompile=recompile)
            folder.manifest.descriptions = descriptions
            panel = Panel.begin(folder, self.split, recipe)
            self.respondents = self._sample(
                begun={name for name, record in panel.records if record.iterations or record.failure}
            )
            panel.manifest.wanted = max(len(self.respondents), panel.manifest.wanted)
            try:
                with spending.calling(folder, settings):
                    self._compile(panel)
                    model_names = self._ask_for_names(panel)
            except RunStopped:
                track(panel, time.monotonic() - started, track_personas=track_personas, status="KILLED")
                raise
        rename(panel, **self.names)
        if model_names is not None:
            naming.give_names(panel, model_names)
        track(panel, time.monotonic() - started, track_personas=track_personas)
        return panel

    def _sample(self, begun: Container[str]) -> list[str]:
        """A seeded random sample, which a higher limit extends. Those already begun count towards it, however drawn."""
        generation = self.split.generation
        rows = generator("compile", self.settings.seed).permutation(len(generation.respondents))
        drawn = sorted(rows[generation.responded[rows]], key=lambda row: generation.respondents[row] not in begun)
        return [generation.respondents[row] for row in sorted(drawn[: self.limit])]

    def _descriptions(self, folder: Folder, settings: Settings, *, recompile: bool) -> Descriptions | None:
        """A panel goes on with the labels that it was begun with, or with none, so that its recipe stays the same."""
        if folder.manifest.recipe and not recompile:
            return folder.manifest.descriptions
        if settings.question_model is None:
            return None
        with spending.calling(folder, replace(settings, scheduler=None)), progress("Reading the questionnaire"):
            return describing.describe(self.labellable.wordings(), settings.question_model)

    def _ask_for_names(self, panel: Panel) -> GivenNames | None:
        is_wanted = self.names_question_model or panel.manifest.descriptions is not None
        if not is_wanted or panel.manifest.is_named_by_model or not self._can_name():
            return None
        return naming.ask_for_names(panel, self.settings.question_model)

    def _can_name(self) -> bool:
        has_traits = self.needs_population or self.blends
        return bool(self.settings.question_model) and has_traits and naming.has_enough_people(self.split.generation)

    def _compile(self, panel: Panel) -> None:
        settings = self.settings
        if (self.needs_population or self.blends) and panel.engine is None:
            with progress("Learning the population"):
                population = fit_calibrated(
                    panel.split.generation, settings.length, settings.seed, n_traits=settings.traits
                )
                panel.save_population(population)
        if "traits" in self.names:
            # A wrong name is refused before any model is paid.
            renamed_traits(panel, self.names["traits"])
        # The mix is learned from the finished personas. Until then it is a neutral one.
        compiler = _RespondentCompiler(panel.split, settings, panel.engine, Blend() if self.blends else None)
        done = {name for name, record in panel.records if record.iterations}
        # A history that was shortened may fit by now. If it does not, the stored replies give the same persona.
        shortened = set(panel.folder.calls.shortened())
        done_for_good = done - shortened
        generation = panel.split.generation
        waiting = [
            name
            for name in self.respondents
            if name not in done_for_good and generation.responded[generation.rows[name]]
        ]
        # A kill loses at most a hundredth of the work, and no persona that a model was paid for.
        batch_size = 1 if settings.lms else min(len(waiting) // 100 + 1, _MOST_STORED_AT_ONCE)
        with panel.records.batching(batch_size) as update:
            for name, result in for_each("Compiling", compiler, waiting):
                if isinstance(result, CallFailed):
                    if name not in done:
                        update(name, {"failure": str(result)})
                else:
                    iterations, template = result
                    update(name, {"iterations": iterations, "template": template, "failure": None})
                    if name in shortened:
                        panel.folder.calls.drop_overflows(name, apart_from=overflows_of(name))
        if self.blends:
            panel.manifest.blend = learn_blend(panel, settings)

    def _rehearse(self, rehearsal: Rehearsal) -> None:
        # Personas come first, so that the estimate's sample prompt shows what is sent of a person.
        if self.settings.lms:
            self._rehearse_personas(rehearsal)
        if lm := self.settings.question_model:
            describing.describe(self.labellable.wordings(), lm)
            if self._can_name():
                naming.rehearse_names(self.split.generation, lm)

    def _rehearse_personas(self, rehearsal: Rehearsal) -> None:
        compiler = _RespondentCompiler(self.split, self.settings, None, None)
        personas = []

        def compile_one(respondent: str) -> None:
            iterations, _ = compiler(respondent)
            personas.append(iterations[-1].persona)

        writing.rehearse_each(rehearsal, compile_one, self.split.generation, self.respondents)
        if self.blends:
            rehearse_blend(self.split, self.settings, dict.fromkeys(self.respondents, personas[0]))


class _RespondentCompiler:
    """Runs the teleprompter for one respondent. Worker processes each get a copy of this."""

    def __init__(self, split: Split, settings: Settings, engine: Engine | None, blend: Blend | None) -> None:
        self.generation = split.generation
        self.optimizer = writing.optimizer_for(settings)
        self.split_for_choosing = None
        variants = [settings]
        if writing.template_of(settings) == BEST:
            self.split_for_choosing = split.calibrating(settings.seed)
            variants = [replace(settings, template=name) for name in THEORIES]
        self.students = [writing.program_for(variant, engine, blend) for variant in variants]

    def __call__(self, respondent: str) -> tuple[tuple[Iteration, ...], str | None]:
        """The best persona after each iteration and, with `--template best`, the template that was chosen."""
        answers = self.generation.history(respondent)
        if self.split_for_choosing is None:
            twin = self.optimizer.compile(self.students[0], trainset=answers, respondent=respondent)
            return tuple(twin.iterations), None
        shown = self.split_for_choosing.generation.history(respondent)
        calibration = self.split_for_choosing.calibration.history(respondent)
        twin = compile_best(self.optimizer, self.students, shown, calibration, respondent)
        if shown != answers:
            # Answers that were borrowed to choose on belong in the persona.
            twin = self.optimizer.compile(twin, trainset=answers, respondent=respondent)
        return tuple(twin.iterations), twin.template.name
