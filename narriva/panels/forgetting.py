"""Removes one person from a panel, or from the folder of a study or a sweep."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from narriva.embedded.alignment import refit_aligned
from narriva.embedded.engine import Engine
from narriva.embedded.population import NamedScope, Population
from narriva.embedded.scopes import Scopes
from narriva.errors import NarrivaError
from narriva.panels.blanking import Blanker, rewrite_statements, statements_in
from narriva.personas.statements import readings, sentences
from narriva.result import Result
from narriva.storage.folder import Folder
from narriva.storage.panel import Panel, describe_survey, save_answers
from narriva.storage.results import ESTIMATE, EVERYBODY, Results
from narriva.surveys.question import Question
from narriva.surveys.splits import Split
from narriva.surveys.survey import Survey, is_forgotten
from narriva.text import fold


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
                _delete_estimates_with_lost_links(folder.results, survey)
    return Forgotten(name, remaining)


def _refit_without(panel: Panel, name: str) -> Survey:
    """Their row stays, blank, so that the panel is whole at every step and an interrupted run can be repeated."""
    row = panel.split.survey.rows[name]
    survey = panel.split.survey.forgetting([row])
    others = np.arange(len(survey.respondents)) != row
    split = Split(survey, panel.split.roles * others[:, None])
    if not split.generation.responded.any():
        raise NarrivaError(f"{panel.path} holds nobody else. Delete the folder.")
    if panel.engine:
        _replace_population(panel, panel.engine, split)
    # Once their answers are gone, nothing would tell which questions were theirs alone.
    panel.manifest.questions = survey.questions
    save_answers(panel.folder, split)
    return survey


def _replace_population(panel: Panel, old: Engine, split: Split) -> None:
    """Refit the model and blank the personas, in an order that keeps every persona readable if it is cut short."""
    settings, generation = panel.settings, split.generation
    blanker = Blanker(panel.questions, split.survey.questions, old.population.traits)
    staying = generation.answered().questions
    if len(staying) == len(old.population.questions) and panel.questions == split.survey.questions:
        panel.save_population(refit_aligned(old.population, generation, settings.length, settings.seed))
        return
    lines = {line for _, record in panel.records for text in statements_in(record) for line in sentences(text)}
    before = _with_scopes_that_change(old, lines, staying)
    blanked = blanker.blanked(before)
    new = Engine(refit_aligned(blanked, generation, settings.length, settings.seed))
    # Such a line speaks only of questions that nobody answers any more.
    lost = {line for line in lines if _can_read(old, line) and not _can_read(new, blanker.blank(line))}

    def rewrite(text: str) -> str:
        return blanker.blank("\n".join(line for line in text.split("\n") if lost.isdisjoint(sentences(line))))

    panel.save_population(_with_names_of_both(before, blanked))
    with panel.folder.transaction():
        rewrite_statements(panel.records, rewrite)
    panel.save_population(new.population)


def _with_scopes_that_change(old: Engine, lines: Iterable[str], staying: tuple[Question, ...]) -> Population:
    """The model with a stored scope for each name in these lines that the questions that stay would not explain."""
    scopes = list(old.population.named_scopes)
    # Resolving a name needs only the questions.
    remaining = Scopes(replace(old.population, questions=staying, named_scopes=()))
    names = {statement.scope for line in lines for statement in readings(line)}
    for name in sorted(names - {"", *(fold(scope.name) for scope in scopes)}):
        members = {row for item in old.scopes.resolve(name) or () for row in item}
        if members and not remaining.resolve(name):
            scopes.append(NamedScope(name, tuple(sorted(members))))
    return replace(old.population, named_scopes=tuple(scopes))


def _with_names_of_both(population: Population, blanked: Population) -> Population:
    traits = tuple(
        trait._replace(earlier_names=(*trait.earlier_names, other.name, *other.earlier_names))
        for trait, other in zip(population.traits, blanked.traits, strict=True)
    )
    return replace(population, traits=traits, named_scopes=(*population.named_scopes, *blanked.named_scopes))


def _can_read(engine: Engine, line: str) -> bool:
    try:
        engine.check(line)
    except NarrivaError:
        return False
    return True


def _delete_estimates_with_lost_links(results: Results, survey: Survey) -> None:
    """A link holds its question's wording, which must go when the question does."""
    staying = {(question.key, question.context) for question in survey.questions}
    for job in results.jobs(ESTIMATE):
        linked = [Question.from_dict(known) for known, _ in results.get_one(job, EVERYBODY)["known_links"]]
        if any((question.key, question.context) not in staying for question in linked):
            results.delete(job)


def _remove_from_manifest(panel: Panel, name: str, survey: Survey) -> None:
    manifest, record = panel.manifest, panel.records.get(name)
    describe_survey(manifest, survey)
    if record.iterations or record.failure:
        manifest.wanted -= 1
    # The same file, read without them, has this fingerprint. So the same compile command still resumes.
    manifest.recipe = replace(panel.recipe, data=survey.fingerprint)
