"""Removes one person from a panel, or from the folder of a study or a sweep."""

from dataclasses import dataclass, replace

import numpy as np

from narriva.embedded.crossfit import fit_calibrated
from narriva.embedded.population import Population
from narriva.errors import NarrivaError
from narriva.result import Result
from narriva.seeds import digest
from narriva.storage.folder import Folder
from narriva.storage.panel import Panel, save_answers
from narriva.surveys.splits import Split
from narriva.surveys.survey import MISSING


@dataclass(frozen=True, eq=False, repr=False)
class Forgotten(Result):
    respondent: str
    remaining: list[str]
    """The copies of their data that Narriva knows of and does not own."""


def forget_respondent(folder: Folder, name: str) -> Forgotten:
    with folder.writing():
        in_survey = name in folder.manifest.respondents
        if not name or not (in_survey or folder.mentions(name)):
            raise NarrivaError(
                f'{folder.path} has no respondent "{name}". `narriva inspect FILE --trace` ties ids to names.'
            )
        if in_survey and folder.manifest.shared:
            raise NarrivaError(
                f"{folder.path} has no answers to refit on. Forget them in the original, and share again."
            )
        remaining = [f"MLflow run {run}: personas.json" for run in folder.manifest.tracked_personas]
        remaining += [f"The batch file {file}, and its results" for file in folder.calls.batch_files(name)]
        if in_survey:
            _refit_without(Panel(folder), name)
        with folder.erasing(name):
            if in_survey:
                _remove_from_manifest(Panel(folder), name)
    return Forgotten(name, remaining)


def _refit_without(panel: Panel, name: str) -> None:
    """Their row stays, blank, so that the panel is whole at every step and an interrupted run can be repeated."""
    survey = panel.split.survey
    others = np.arange(len(survey.respondents)) != survey.rows[name]
    answers = np.where(others[:, None], survey.answers, MISSING)
    weights = None if survey.weights is None else survey.weights * others
    split = Split(replace(survey, answers=answers, weights=weights), panel.split.roles * others[:, None])
    if not split.generation.responded.any():
        raise NarrivaError(f"{panel.path} holds nobody else. Delete the folder.")
    if panel.engine:
        refitted = fit_calibrated(split.generation, panel.settings.length, panel.settings.seed)
        panel.save_population(_with_scopes_of(panel.engine.population, refitted))
    save_answers(panel.folder, split)


def _with_scopes_of(old: Population, refitted: Population) -> Population:
    """The refitted model with the old one's scopes, which everybody else's personas name."""
    new_index = {question: index for index, question in enumerate(refitted.questions)}
    scopes = []
    for scope in old.scopes:
        questions = [old.questions[index] for index in scope.questions]
        if members := tuple(new_index[question] for question in questions if question in new_index):
            scopes.append(scope._replace(questions=members))
    return replace(refitted, scopes=tuple(scopes))


def _remove_from_manifest(panel: Panel, name: str) -> None:
    manifest, record = panel.manifest, panel.records.get(name)
    respondents = manifest.respondents
    row = respondents.index(name)
    manifest.respondents = (*respondents[:row], f"(forgotten {row + 1})", *respondents[row + 1 :])
    manifest.attributes = {key: (*values[:row], "", *values[row + 1 :]) for key, values in manifest.attributes.items()}
    manifest.flags = {why: tuple(other for other in names if other != name) for why, names in manifest.flags.items()}
    if record.iterations or record.failure:
        manifest.wanted -= 1
    # Compiling the same file again must not bring them back unasked.
    manifest.recipe = replace(panel.recipe, data=digest("forgotten", panel.recipe.data))
