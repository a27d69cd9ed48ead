"""Look at a survey file."""

from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from narriva.api.options import InspectOptions, spelled_out
from narriva.errors import NarrivaError, about
from narriva.outputs import write_private
from narriva.settings import Settings
from narriva.surveys.codebook import codebook_text
from narriva.surveys.doubts import build_around_faults
from narriva.surveys.inspection import Inspection, describe, write_trace
from narriva.surveys.reading import understand
from narriva.surveys.tables import Source, source_name

if TYPE_CHECKING:
    from narriva.jobs.spending import Estimate


@spelled_out
def inspect(
    source: Source,
    *,
    write_codebook: str | Path | None = None,
    trace: str | Path | None = None,
    **options: Unpack[InspectOptions],
) -> Inspection:
    """Show the reader's doubts, each closed question with its options and counts, and why other columns are none.

    With `question_lm` or `lm`, a model describes the questions from their wording. `trace` is a CSV file to write,
    which ties each respondent's name in a panel to their row and id in the file.
    """
    settings = Settings.of(options)
    for out in (write_codebook, trace):
        if out and Path(out).exists():
            raise NarrivaError(f"{out} exists, and may hold your edits. Delete it, or choose another name.")
    export = understand(source, codebook=settings.codebook, qsf=settings.qsf)
    if settings.question_lm is not None or settings.names_a_predictor:
        # Without a model, this should not wait for DSPy to load.
        from narriva.jobs.describing import DescribeJob

        DescribeJob(export, settings).run()
    with about(source_name(source)):
        survey = build_around_faults(export, demographics=settings.demographics)
    if write_codebook:
        write_private(Path(write_codebook), codebook_text(export, survey.questions))
    if trace:
        write_trace(export, Path(trace))
    return describe(export, survey, demographics=settings.demographics)


@spelled_out
def estimate_inspection(source: Source, **options: Unpack[InspectOptions]) -> "Estimate":
    """The calls, tokens and cost of `inspect` with the same arguments. Nothing is sent or written."""
    from narriva.jobs.describing import DescribeJob

    settings = Settings.of(options)
    return DescribeJob(understand(source, codebook=settings.codebook, qsf=settings.qsf), settings).estimate()
