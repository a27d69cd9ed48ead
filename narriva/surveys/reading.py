"""Opens a survey, whatever its format."""

from dataclasses import replace
from pathlib import Path
from typing import Protocol

from narriva.errors import NarrivaError, about
from narriva.surveys.codebook import apply_codebook, wording_table_of
from narriva.surveys.column import ATTRIBUTE, QUESTION, Doubt, Export
from narriva.surveys.doubts import (
    as_dict,
    build_around_faults,
    find_doubts,
    lacks_wording,
    open_doubts,
    stop_if_in_doubt,
)
from narriva.surveys.formats import (
    forms,
    kobo,
    labelled,
    limesurvey,
    long,
    plain,
    qualtrics,
    redcap,
    sosci,
    surveymonkey,
)
from narriva.surveys.formats.qsf_join import fits_its_namesake, questionnaires_beside
from narriva.surveys.identity import digest_rows, identities_of
from narriva.surveys.inference.steps import infer
from narriva.surveys.layouts.arranging import arrange
from narriva.surveys.layouts.layout import Layout, read_stated
from narriva.surveys.survey import Survey
from narriva.surveys.tables import Source, Table, read_table, source_name
from narriva.surveys.wording import TABLE_SUFFIXES, apply_wording, dictionaries_beside

File = str | Path | None


class NoQuestions(NarrivaError):
    """A file has nothing that a persona could be made of."""


class TableReader(Protocol):
    """A `Tool`, or a module in `formats/`, that reads one layout of table."""

    def recognises(self, table: Table) -> bool:
        """Return whether the table has this layout."""

    def read(self, table: Table) -> Export:
        """Return the table's columns, with whatever the layout tells about them."""


TABLE_READERS: tuple[TableReader, ...] = (
    long,
    surveymonkey,
    limesurvey.LIMESURVEY,
    sosci.SOSCI,
    kobo.KOBO,
    redcap.REDCAP,
    forms.MICROSOFT_FORMS,
    forms.GOOGLE_FORMS,
    forms.WENJUANXING,
    plain,
)
"""To add a format, declare a `Tool` or write a module in `formats/`, and list it before `plain`, which accepts all.

The first reader that recognises a table reads it. Two formats need more than the table, so `_read` tries them
first: SPSS and Stata files, which carry labels, and Qualtrics exports, which may have a QSF beside them.
"""


def read_survey(
    source: Source | Survey, *, codebook: File = None, qsf: File = None, demographics: bool = False
) -> Survey:
    """Read a survey tool's export, a statistics file, or a wide or long table.

    A Qualtrics `qsf` is looked for beside the export. With `demographics`, those are questions as well as attributes.
    A doubt about respondents, consent or layout is an error; the others are in the survey's `origin["doubts"]`.
    """
    if isinstance(source, Survey):
        if codebook or qsf or demographics:
            raise NarrivaError("This survey is already read. Give codebook, qsf and demographics to read_survey.")
        return source
    export = understand(source, codebook=codebook, qsf=qsf)
    return survey_of(export, source, codebook=codebook, qsf=qsf, demographics=demographics)


def survey_of(export: Export, source: Source, *, codebook: File, qsf: File, demographics: bool) -> Survey:
    """Return the survey of what `understand` made of these files."""
    with about(source_name(source)):
        survey = build_around_faults(export, demographics=demographics)
        stop_if_in_doubt(export)
        if not survey.responded.any():
            aside = " other than demographics" if survey.attributes else ""
            raise NoQuestions(
                f"it has no closed question{aside} with two different answers. `narriva inspect` shows how each column "
                "was read."
            )
    files = {"file": source, "codebook": codebook, "qsf": qsf}
    file_names = {key: Path(file).name for key, file in files.items() if isinstance(file, str | Path)}
    origin = {**survey.origin, **file_names, "demographics": demographics}
    origin["doubts"] = [as_dict(doubt) for doubt in open_doubts(export)]
    origin["piped"] = [column.name for column in export.used_as(QUESTION) if column.fills]
    origin["group_orders"] = {
        column.name: list(column.options)
        for column in export.used_as(ATTRIBUTE) + export.used_as(QUESTION)
        if column.ordered and column.name in survey.attributes
    }
    return replace(survey, origin=origin, identities=identities_of(export))


def understand(source: Source, *, codebook: File = None, qsf: File = None) -> Export:
    """Read the file, infer what each column is, and apply the codebook if there is one."""
    is_wording_table = codebook and Path(codebook).suffix.lower() in TABLE_SUFFIXES
    stated = read_stated(None if is_wording_table else codebook)
    export = _read(source, Path(qsf) if qsf else None, stated.layout)
    _doubt_unused_questionnaires(export, source, qsf)
    export.row_digests = digest_rows(export)
    if codebook and (wording_table := wording_table_of(Path(codebook))):
        apply_wording(export, wording_table)
    with about(source_name(source)):
        arrange(export, stated)
        infer(export)
    find_doubts(export)
    if codebook:
        apply_codebook(export, Path(codebook))
    _doubt_unused_dictionaries(export, source)
    return export


def _read(source: Source, qsf: Path | None, layout: Layout | None) -> Export:
    path = Path(source) if isinstance(source, str | Path) else None
    if path and path.suffix.lower() in labelled.SUFFIXES:
        return labelled.read(path)
    table = read_table(source)
    with about(source_name(source)):
        table = table.without_footer()
        if qsf or qualtrics.recognises(table) or (path and fits_its_namesake(path, table.names)):
            export = qualtrics.read(table, qsf, path)
        elif layout and long.recognises(table):
            export = plain.read(table) if layout.ratings else long.read(table, layout.factors)
        else:
            reader = next(reader for reader in TABLE_READERS if reader.recognises(table))
            export = reader.read(table)
        if not len(export.rows):
            raise NarrivaError("it has headers but no rows of data.")
    if table.empty_rows:
        export.dropped["empty"] = table.empty_rows
    return export


def _doubt_unused_questionnaires(export: Export, source: Source, qsf: File) -> None:
    """Add a doubt if a QSF was named or lies beside the file, and none was used."""
    if export.questionnaire or not isinstance(source, str | Path):
        return
    unused = [Path(qsf)] if qsf else _unclaimed_questionnaires(Path(source))
    if not unused:
        return
    if Path(source).suffix.lower() in labelled.SUFFIXES:
        cause = "a statistics file is read by its own labels"
    else:
        cause = "the columns were not recognised as its questions. If they are, name it with --qsf"
    names = ", ".join(path.name for path in unused)
    export.doubts.append(Doubt(None, f"The questionnaire in {names} was not used: {cause}."))


def _doubt_unused_dictionaries(export: Export, source: Source) -> None:
    """Add a doubt if columns lack wording, and a table that may hold it lies beside the file."""
    if export.wording_table or not isinstance(source, str | Path) or not lacks_wording(export):
        return
    # An XLSForm is downloaded under a random name.
    if names := dictionaries_beside(Path(source), any_workbook=export.format == kobo.KOBO.name):
        reason = f"The wording may be in {', '.join(names)}, which was not used. If it is, pass that as --codebook."
        reason += " Of a workbook, only the largest sheet is read."
        export.doubts.insert(0, Doubt(None, reason))


def _unclaimed_questionnaires(export: Path) -> list[Path]:
    """Return the QSFs beside the export, except those that bear the name of another export."""
    other_exports = {path.stem for path in export.parent.glob("*.csv")} - {export.stem}
    return [path for path in questionnaires_beside(export) if path.stem not in other_exports]
