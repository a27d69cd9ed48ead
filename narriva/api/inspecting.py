"""Show what was understood of a survey file, before anything is spent."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from narriva.errors import NarrivaError, about
from narriva.settings import Access, Reading, from_options
from narriva.surveys.building import build, variants
from narriva.surveys.codebook import codebook_text
from narriva.surveys.column import ID, MODEL_LABELLED, QUESTION, Column, Export, filled
from narriva.surveys.question import DEMOGRAPHIC
from narriva.surveys.reading import understand
from narriva.surveys.tables import Source, source_name, write_table

_MOST_NAMED = 4


def inspect(
    source: Source, *, write_codebook: str | Path | None = None, trace: str | Path | None = None, **options: Any
) -> dict[str, Any]:
    """Each closed question with its options and counts, and every other column with the reason why it is none.

    `options` are the fields of `Reading`, and those of `Access` for a model that suggests domains from the wording.
    `trace` is a CSV file to write, which ties each respondent's name in a panel to their row and id in the file.
    """
    reading, access = from_options(options, Reading, Access)
    for out in (Path(out) for out in (write_codebook, trace) if out and Path(out).exists()):
        raise NarrivaError(f"{out} exists, and may hold your edits. Delete it, or choose another name.")
    export = understand(source, codebook=reading.codebook, qsf=reading.qsf)
    if access.lm:
        _label_domains(export, access)
    with about(source_name(source)):
        survey = build(export, demographics=reading.demographics)
    if write_codebook:
        Path(write_codebook).write_text(codebook_text(export), encoding="utf-8")
    if trace:
        ids = {column.name: column.cells.strings() for column in export.used_as(ID)}
        write_table(pd.DataFrame({"name_in_panel": export.respondents, "row": export.rows, **ids}), Path(trace))
    return {
        "respondents": len(export.rows),
        "without_answers": int((~survey.responded).sum()),
        "id": next((column.name for column in export.used_as(ID)), None),
        **survey.origin,
        "questions": [_described(column, reading.demographics) for column in export.used_as(QUESTION)],
        "excluded": [{"column": c.name, "reason": c.reason} for c in export.columns if c.use != QUESTION],
        "attributes": list(survey.attributes),
        "flagged": {reason: len(names) for reason, names in survey.flags.items()},
        "notes": export.notes,
    }


def _described(column: Column, demographics: bool) -> dict[str, Any]:
    """Where people read different wordings, the alternatives stand in brackets, and `variants` has each."""
    shown = list(variants(column))
    fills = {name: _either([own[name] for own, _ in shown]) for name in (shown[0][0] if shown else ())}
    found = {
        "id": column.name,
        **_worded(column, fills),
        "counts": column.counts(),
        "domain": column.domain,
        "domain_by": column.domain_by,
        "ordered": bool(column.ordered),
        "kind": column.kind or "single choice",
        "stem": filled(column.stem, fills),
        "follows": sorted(column.follows),
        "sensitive": column.sensitive or None,
        "attention_check": column.passes or None,
        "in_personas": len(column.options) > 1 and not column.passes and (demographics or column.domain != DEMOGRAPHIC),
    }
    each = [{**_worded(column, own), "counts": column.counts(rows)} for own, rows in shown if fills]
    return found | ({"variants": each} if each else {})


def _worded(column: Column, fills: Mapping[str, str]) -> dict[str, Any]:
    return {
        "text": filled(column.text, fills),
        "options": [filled(option, fills) for option in column.options],
        "context": column.context_for(fills),
    }


def _either(values: list[str]) -> str:
    found = list(dict.fromkeys(values))
    return found[0] if len(found) == 1 else f"[{' / '.join(found[:_MOST_NAMED])}{' / …' * (len(found) > _MOST_NAMED)}]"


def _label_domains(export: Export, access: Access) -> None:
    """Only wording is sent. A model cannot bring a demographic into personas, nor overrule a codebook."""
    from narriva.api.spending import authorised
    from narriva.models.gateway import Gateway
    from narriva.models.model import named_models
    from narriva.programs.labelling import LabelDomains

    if access.batch:
        raise NarrivaError("Batch files need a panel. Suggest domains with a live model.")
    lms = named_models(access, ("predict",))
    columns = [c for c in export.used_as(QUESTION) if c.domain_by == "wording" and c.domain != DEMOGRAPHIC]
    texts, label = [column.text for column in columns], LabelDomains(lms["predict"])
    with Gateway(authorised(access, lms, lambda _: label(texts))).active():
        for column, domain in zip(columns, label(texts).domains, strict=True):
            column.domain, column.domain_by = domain, MODEL_LABELLED
