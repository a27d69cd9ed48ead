"""Opens a survey, whatever its format."""

from dataclasses import replace
from pathlib import Path

from narriva.errors import NarrivaError, about
from narriva.surveys.building import build
from narriva.surveys.codebook import apply_codebook
from narriva.surveys.column import Export
from narriva.surveys.formats import forms, labelled, long, plain, qualtrics, surveymonkey
from narriva.surveys.inference.steps import infer
from narriva.surveys.survey import Survey
from narriva.surveys.tables import Source, read_table, source_name

File = str | Path | None


def read_survey(
    source: Source | Survey, *, codebook: File = None, qsf: File = None, demographics: bool = False
) -> Survey:
    """Read a survey tool's export, a statistics file, or a wide or long table.

    A Qualtrics `qsf` is looked for beside the export. With `demographics`, those are questions as well as attributes.
    """
    if isinstance(source, Survey):
        if codebook or qsf or demographics:
            raise NarrivaError("This survey is already read. Give codebook, qsf and demographics to read_survey.")
        return source
    export = understand(source, codebook=codebook, qsf=qsf)
    with about(source_name(source)):
        survey = build(export, demographics=demographics)
        if not survey.responded.any():
            facts = " other than demographics" * bool(survey.attributes)
            raise NarrivaError(
                f"it has no closed question{facts} with two different answers. `narriva inspect` shows how each column "
                "was read."
            )
    files = {"file": source, "codebook": codebook, "qsf": qsf}
    named = {key: Path(own).name for key, own in files.items() if isinstance(own, str | Path)}
    return replace(survey, origin={**survey.origin, **named, "demographics": demographics})


def understand(source: Source, *, codebook: File = None, qsf: File = None) -> Export:
    """Every column of the file, with what it was found to be."""
    export = _read(source, Path(qsf) if qsf else None)
    with about(source_name(source)):
        infer(export)
    if codebook:
        apply_codebook(export, Path(codebook))
    return export


def _read(source: Source, qsf: Path | None) -> Export:
    path = Path(source) if isinstance(source, str | Path) else None
    if path and path.suffix.lower() in labelled.SUFFIXES:
        return labelled.read(path)
    table = read_table(source)
    with about(source_name(source)):
        table = table.without_footer()
        if qsf or qualtrics.recognises(table):
            export = qualtrics.read(table, qsf, path)
        else:
            export = next(own for own in (long, surveymonkey, forms, plain) if own.recognises(table)).read(table)
        if not len(export.rows):
            raise NarrivaError("it has headers but no rows of data.")
    export.dropped |= {"empty": table.empty_rows} if table.empty_rows else {}
    return export
