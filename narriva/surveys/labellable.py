"""A survey that has been read, and to which a question model's labels can still be applied."""

from narriva.errors import NarrivaError
from narriva.settings import Settings
from narriva.surveys import labelling
from narriva.surveys.column import Export
from narriva.surveys.description import Descriptions
from narriva.surveys.question import Question
from narriva.surveys.reading import NoQuestions, read_survey, survey_of, understand
from narriva.surveys.survey import Survey
from narriva.surveys.tables import Source


class LabellableSurvey:
    def __init__(self, source: Source | Survey, settings: Settings) -> None:
        self._source = source
        self._settings = settings
        self._export: Export | None = None
        if not isinstance(source, Survey):
            self._export = understand(source, codebook=settings.codebook, qsf=settings.qsf)
        self.survey = self._build()
        """As Narriva's own rules and the codebook read it."""

    def wordings(self) -> dict[str, Question]:
        if self._export:
            return labelling.wordings_of_export(self._export, demographics=self._settings.demographics)
        return labelling.wordings_of_survey(self.survey)

    def labelled(self, descriptions: Descriptions) -> Survey:
        """Return the survey with these labels. Call it once."""
        if self._export:
            labelling.label_export(self._export, descriptions)
        try:
            survey = self._build() if self._export else labelling.label_survey(self.survey, descriptions)
        except NoQuestions:
            survey = None
        if survey is None or not survey.responded.any():
            raise NarrivaError(
                "The question model took every question for a demographic, or for derived from others. Name another "
                "with --question-lm, or state each column's `use` and `domain` in a codebook."
            )
        return survey

    def _build(self) -> Survey:
        source, settings = self._source, self._settings
        if self._export is None or isinstance(source, Survey):
            return read_survey(source, codebook=settings.codebook, qsf=settings.qsf, demographics=settings.demographics)
        return survey_of(
            self._export, source, codebook=settings.codebook, qsf=settings.qsf, demographics=settings.demographics
        )
