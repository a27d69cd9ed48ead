"""Opens a survey, whatever its shape."""

from dataclasses import replace

from narriva.errors import NarrivaError, about
from narriva.surveys.long import read_long, reserved_names
from narriva.surveys.structure import structured
from narriva.surveys.survey import Survey
from narriva.surveys.tables import Source, read_table, source_name
from narriva.surveys.wide import read_wide


def read_survey(source: Source | Survey) -> Survey:
    """Read a long or wide table from a CSV file or a DataFrame."""
    if isinstance(source, Survey):
        return source
    table = reserved_names(read_table(source))
    with about(source_name(source)):
        if "question" in table and "answer" not in table:
            raise NarrivaError('it has a "question" column, as a long table does, but no "answer" column.')
        survey = read_long(table) if "question" in table else read_wide(table)
        if not survey.responded.any():
            reasons = "".join(f' "{name}": {reason}.' for name, reason in list(survey.excluded.items())[:3])
            raise NarrivaError(f"it has no answers to closed questions.{reasons}")
    return replace(survey, questions=structured(survey.questions))
