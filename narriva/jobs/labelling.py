"""Has a language model suggest each question's domain."""

from narriva.errors import NarrivaError
from narriva.jobs import spending
from narriva.models.naming import with_models
from narriva.programs.domains import LabelDomains
from narriva.settings import Settings
from narriva.surveys.column import MODEL_LABELLED, QUESTION, Export
from narriva.surveys.question import DEMOGRAPHIC


def label_domains(export: Export, settings: Settings) -> None:
    """Only wording is sent. A model cannot bring a demographic into personas, nor overrule a codebook."""
    if settings.batch:
        raise NarrivaError("Batch files need a panel. Suggest domains with a live model.")
    settings = with_models(settings, ("predict",))
    columns = [
        column for column in export.used_as(QUESTION) if column.domain_by == "wording" and column.domain != DEMOGRAPHIC
    ]
    wordings, label = [column.text for column in columns], LabelDomains(settings.lms["predict"])
    with spending.calling(None, spending.authorize(settings, lambda _: label(wordings))):
        domains = label(wordings).domains
    for column, domain in zip(columns, domains, strict=True):
        column.domain, column.domain_by = domain, MODEL_LABELLED
