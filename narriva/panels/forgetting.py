"""Removes one person from a panel, or from the folder of a study or a sweep."""

from dataclasses import dataclass, replace

import numpy as np

from narriva.embedded.crossfit import fit_calibrated
from narriva.embedded.population import Population
from narriva.errors import NarrivaError
from narriva.panels.blanking import Blanker
from narriva.result import Result
from narriva.storage.folder import Folder
from narriva.storage.panel import Panel, describe_survey, save_answers
from narriva.surveys.splits import Split
from narriva.surveys.survey import Survey, is_forgotten


@dataclass(frozen=True, eq=False, repr=False)
class Forgotten(Result):
    respondent: str
    remaining: list[str]
    """The copies of their data that Narriva knows of and does not own."""


def forget_respondent(folder: Folder, name: str) -> Forgotten:
    manifest = folder.manifest
    with folder.writing():
        in_panel = name in manifest.respondents
        # The folder of a study or a sweep from 0.2.0 does not list everybody whom its population models hold.
        in_study = not manifest.recipe and (name in manifest.marks or not manifest.marks)
        if not name or is_forgotten(name) or not (in_panel or in_study or folder.mentions(name)):
            raise NarrivaError(
                f'{folder.path} has no respondent "{name}". `narriva inspect FILE --trace` ties ids to names.'
            )
        if in_panel and manifest.shared:
            raise NarrivaError(
                f"{folder.path} has no answers to refit on. Forget them in the original, and share again."
            )
        names = folder.roster.names_of(name)
        remaining = [f"MLflow run {run}: personas.json" for run in manifest.tracked_personas]
        batch_files = sorted({file for their_name in names for file in folder.calls.batch_files(their_name)})
        remaining += [f"The batch file {file}, and its results" for file in batch_files]
        survey = _refit_without(Panel(folder), name) if in_panel else None
        with folder.erasing(names):
            folder.roster.forget(name, in_survey=in_panel or in_study)
            if survey:
                _remove_from_manifest(Panel(folder), name, survey)
    return Forgotten(name, remaining)


def _refit_without(panel: Panel, name: str) -> Survey:
    """Their row stays, blank, so that the panel is whole at every step and an interrupted run can be repeated."""
    row = panel.split.survey.rows[name]
    survey = panel.split.survey.forgetting([row])
    others = np.arange(len(survey.respondents)) != row
    split = Split(survey, panel.split.roles * others[:, None])
    if not split.generation.responded.any():
        raise NarrivaError(f"{panel.path} holds nobody else. Delete the folder.")
    blanker = Blanker(panel.questions, survey.questions)
    if panel.engine:
        refitted = fit_calibrated(split.generation, panel.settings.length, panel.settings.seed)
        panel.save_population(_with_scopes_of(panel.engine.population, refitted, blanker))
    with panel.folder.transaction():
        blanker.blank_records(panel.records)
    # Once their answers are gone, nothing would tell which questions were theirs alone.
    panel.manifest.questions = survey.questions
    save_answers(panel.folder, split)
    return survey


def _with_scopes_of(old: Population, refitted: Population, blanker: Blanker) -> Population:
    """The refitted model with the old one's scopes, which everybody else's personas name."""
    new_index = {question: index for index, question in enumerate(refitted.questions)}
    scopes = []
    for scope in old.named_scopes:
        questions = [old.questions[index] for index in scope.questions]
        if members := tuple(new_index[question] for question in questions if question in new_index):
            scopes.append(scope._replace(name=blanker.blank(scope.name), questions=members))
    return replace(refitted, named_scopes=tuple(scopes))


def _remove_from_manifest(panel: Panel, name: str, survey: Survey) -> None:
    manifest, record = panel.manifest, panel.records.get(name)
    describe_survey(manifest, survey)
    if record.iterations or record.failure:
        manifest.wanted -= 1
    # The same file, read without them, has this fingerprint. So the same compile command still resumes.
    manifest.recipe = replace(panel.recipe, data=survey.fingerprint)
