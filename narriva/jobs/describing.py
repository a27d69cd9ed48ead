"""Has the question model describe a questionnaire, for `inspect` and before `compile`."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from narriva.errors import CallFailed, RunStopped
from narriva.jobs import spending
from narriva.models.naming import with_models, withholds_sensitive
from narriva.programs.describing import DescribeQuestions
from narriva.settings import LM, ROLES, Settings
from narriva.storage.folder import Folder
from narriva.surveys.column import Export
from narriva.surveys.description import Descriptions
from narriva.surveys.labelling import label_export, wordings_of_export
from narriva.surveys.question import Question

_BATCH_LOG = "questionnaire"
"""`inspect` has no panel, so it keeps its calls in a folder of this name among the batch files."""


def with_check(settings: Settings) -> Settings:
    """Resolved settings in which a question model is sure to read the questionnaire before answers leave the machine.

    `--paper` makes the paper's calls and no others, unless a question model is named.
    """
    if settings.question_model or settings.paper or not withholds_sensitive(replace(settings, sensitive=False)):
        return settings
    role_of_default = next((role for role in ROLES if getattr(settings, f"{role}_lm") is None), ROLES[0])
    return replace(settings, question_model=settings.lms[role_of_default])


def describe(wordings: Mapping[str, Question], lm: LM) -> Descriptions:
    """Describe every wording, or stop the run. Call it within `spending.calling`."""
    try:
        descriptions = DescribeQuestions(lm)(list(wordings.values())).descriptions
    except CallFailed as error:
        raise RunStopped(
            f"{lm.model} could not describe the questionnaire, and no answers were sent. {error} Run the same command "
            "again, or name another model with --question-lm."
        ) from error
    return {key: descriptions[wording] for key, wording in wordings.items()}


class DescribeJob:
    """Labels an export in place."""

    def __init__(self, export: Export, settings: Settings) -> None:
        self._export = export
        self._wordings = wordings_of_export(export, demographics=settings.demographics)
        named = replace(settings, question_lm=settings.question_lm or settings.predict_lm)
        self._settings = with_models(named, (), use_configured=False, asks_questions=True)
        self._log = Path(settings.batch) / _BATCH_LOG if settings.batch else None

    def estimate(self) -> spending.Estimate:
        estimate = spending.estimate(self._settings, lambda _: self._describe(), Path())
        places = [f"{self._log.parent.resolve()}: wording and the model's replies"] if self._log else []
        return replace(estimate, stored_in=places)

    def run(self) -> None:
        settings = spending.authorize(self._settings, lambda _: self._describe())
        folder = Folder(self._log, create=True) if self._log else None
        with folder.writing() if folder else nullcontext(), spending.calling(folder, settings):
            label_export(self._export, self._describe())

    def _describe(self) -> Descriptions:
        return describe(self._wordings, self._settings.question_model)
