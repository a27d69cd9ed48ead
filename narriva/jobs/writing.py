"""Turns settings into the program and the teleprompter that write personas. All is checked before anything is sent."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from narriva.blend import Blend
from narriva.embedded.engine import Engine
from narriva.errors import NarrivaError
from narriva.jobs.forgotten import without_forgotten
from narriva.models.gateway import current_rehearsal
from narriva.models.naming import with_models, withholds_sensitive
from narriva.models.rehearsal import Rehearsal
from narriva.optimizers.presets import PRESETS
from narriva.optimizers.probing import ALWAYS_SEARCH, KEEP_THE_FIRST
from narriva.optimizers.scoring import score_all
from narriva.optimizers.teleprompter import PersonaOptimizer
from narriva.programs.program import PersonaProgram
from narriva.programs.templates import BEST, EVIDENCE, Template, find_template
from narriva.settings import Settings, default_template
from narriva.storage.manifest import Recipe
from narriva.surveys.reading import read_survey
from narriva.surveys.splits import Split, split
from narriva.surveys.survey import Survey
from narriva.surveys.tables import Source


def resolve(settings: Settings, *, may_choose_template: bool = False) -> Settings:
    """The settings with their models and their template filled in."""
    if settings.template == BEST.name and not may_choose_template:
        raise NarrivaError("Only compile takes --template best. The study `theories` compares the templates.")
    wants_embedded = settings.template is not None and template_of(settings) == EVIDENCE
    settings = with_models(settings, use_configured=not wants_embedded)
    if settings.template is None:
        settings = replace(settings, template=default_template(has_model=bool(settings.lms)))
    template = template_of(settings)
    if settings.lms and template == EVIDENCE:
        raise NarrivaError(
            'The template "evidence" is the embedded engine\'s own. Leave out the model, or the template.'
        )
    if not settings.lms and (template != EVIDENCE or PRESETS[settings.preset].needs_a_model):
        wanted = f"--{settings.preset}" if template == EVIDENCE else f'The template "{template.name}"'
        raise NarrivaError(f"{wanted} needs a language model. Name one with --lm or dspy.configure(lm=...).")
    return settings


def read_split(source: Source | Survey, settings: Settings, out: Path) -> Split:
    """The survey, with each answer's role. It lacks what these models must not see, and those forgotten in `out`."""
    survey = read_survey(source, codebook=settings.codebook, qsf=settings.qsf, demographics=settings.demographics)
    return split_of(survey, settings, out)


def split_of(survey: Survey, settings: Settings, out: Path) -> Split:
    """As `read_split`, for a survey that has been read."""
    if withholds_sensitive(settings):
        if all(survey.withheld):
            raise NarrivaError(
                "Every question of this survey is sensitive or cannot be judged: it has only answers on "
                f"{' and '.join(sorted(set(survey.withheld)))}. Use a local model, give the wording in a codebook, "
                "or add --sensitive."
            )
        survey = survey.without_sensitive()
    return split(without_forgotten(survey, out), settings.holdout, settings.seed)


def template_of(settings: Settings) -> Template:
    return BEST if settings.template == BEST.name else find_template(settings.template or EVIDENCE)


def needs_population(settings: Settings) -> bool:
    """Whether personas cannot be written without a population model."""
    return template_of(settings) == EVIDENCE


def program_for(settings: Settings, engine: Engine | None = None, blend: Blend | None = None) -> PersonaProgram:
    models = {f"{role}_lm": lm for role, lm in settings.lms.items()}
    return PersonaProgram(
        template_of(settings), length=settings.length, paper=settings.paper, engine=engine, blend=blend, **models
    )


def optimizer_for(settings: Settings) -> PersonaOptimizer:
    """While a job is being estimated, the rehearsal decides how far the loop goes, since its scores mean nothing."""
    optimizer = PersonaOptimizer(
        settings.candidates,
        settings.iterations,
        settings.temperature,
        seed=settings.seed,
        early_stop=settings.early_stop,
    )
    if _writes_by_batch(settings):
        # A race takes two rounds, and with batch files every round costs a wait.
        optimizer.scorer = score_all
    if rehearsal := current_rehearsal():
        optimizer.stops = ()
        if optimizer.probe:
            optimizer.probe = ALWAYS_SEARCH if rehearsal.is_worst_case else KEEP_THE_FIRST
    return optimizer


def method_of(settings: Settings) -> dict[str, Any]:
    """All that decides how personas are written. Checkpoints are stored under a digest of this."""
    return {
        "settings": settings.stored(),
        "template": asdict(template_of(settings)),
        "models": {role: lm.model for role, lm in settings.lms.items()},
        "batch": _writes_by_batch(settings),
    }


def _writes_by_batch(settings: Settings) -> bool:
    """Batch files that serve only the question model leave the embedded engine's personas as they are."""
    return bool(settings.batch and settings.lms)


def recipe_of(settings: Settings, survey: Survey) -> Recipe:
    # A stored recipe has lists for tuples, and must compare equal to this one.
    return Recipe(data=survey.fingerprint, **json.loads(json.dumps(method_of(settings))))


def rehearse_each(
    rehearsal: Rehearsal, work: Callable[[str], object], generation: Survey, respondents: Sequence[str]
) -> None:
    """Count the calls of `work` for everybody. One respondent stands for all who gave as many answers."""
    wording_lengths = np.array([len(question.text) for question in generation.questions])
    by_answer_count: dict[int, list[tuple[int, str]]] = {}
    for respondent in respondents:
        answered = generation.answers[generation.rows[respondent]] >= 0
        characters = int(wording_lengths[answered].sum())
        by_answer_count.setdefault(int(answered.sum()), []).append((characters, respondent))
    for group in by_answer_count.values():
        # One from the wordier half, to err on the high side.
        _, respondent = sorted(group)[len(group) * 2 // 3]
        with rehearsal.repeated(len(group)):
            work(respondent)
