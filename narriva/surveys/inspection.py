"""Describes what was understood of a survey file, before anything is spent."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from narriva.outputs import Outputs
from narriva.plurals import counted
from narriva.result import Result
from narriva.surveys.building import variants
from narriva.surveys.column import ID, QUESTION, Column, Export, filled
from narriva.surveys.doubts import as_dict, open_doubts
from narriva.surveys.question import DEMOGRAPHIC
from narriva.surveys.survey import Survey
from narriva.surveys.writing import write_table

_MOST_ALTERNATIVES = 4


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Inspection(Result):
    headline = ("summary", "doubts", "questions", "excluded")

    summary: str
    doubts: list[dict[str, Any]]
    """Each guess: its `column` (None for the file), its `reason`, the `codebook` lines that settle it, and `stops`."""
    respondents: int
    without_answers: int
    id: str | None
    """The column that names respondents."""
    format: str
    weight: str | None
    dropped_rows: dict[str, int]
    recodes: dict[str, dict[str, str]]
    attention_checks: list[str]
    not_sensitive: list[str]
    """The columns that a codebook clears for a remote model."""
    data_classes: dict[str, str]
    """A codebook's classes for data that no question asks about."""
    model_labelled: bool
    questions: list[dict[str, Any]]
    """Each closed question, with its options and counts."""
    excluded: list[dict[str, str]]
    """Every other column, with the reason why it is no question."""
    attributes: list[str]
    flagged: dict[str, int]
    notes: list[str]

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.questions, columns=["id", "text", "options", "counts", "domain", "in_personas"])


def describe(export: Export, survey: Survey, *, demographics: bool) -> Inspection:
    others = [column for column in export.columns if column.use != QUESTION]
    questions = [_describe_question(column, demographics) for column in export.used_as(QUESTION)]
    doubts = [as_dict(doubt) for doubt in open_doubts(export)]
    return Inspection(
        summary=_summary(export, len(questions), doubts),
        doubts=doubts,
        respondents=len(export.rows),
        without_answers=int((~survey.responded).sum()),
        id=next((column.name for column in export.used_as(ID)), None),
        **survey.origin,
        questions=questions,
        excluded=[{"column": column.name, "reason": column.reason} for column in others],
        attributes=list(survey.attributes),
        flagged={reason: len(names) for reason, names in survey.flags.items()},
        notes=export.notes + _notes_on_wording(survey) + _notes_on_suggestions(export),
    )


def _summary(export: Export, questions: int, doubts: list[dict[str, Any]]) -> str:
    counts = {"respondent": len(export.rows), "closed question": questions, "doubt": len(doubts)}
    parts = [counted(count, noun) for noun, count in counts.items()]
    stops = " Nothing is compiled until a codebook settles the first." if doubts and doubts[0]["stops"] else ""
    return f"{export.format}: {', '.join(parts)}.{stops}"


def _notes_on_wording(survey: Survey) -> list[str]:
    """Return a note on each kind of question that is kept from a remote model without being marked sensitive."""
    names_by_reason: dict[str, dict[str, None]] = {}
    for question, reason in zip(survey.questions, survey.withheld, strict=True):
        if reason and not question.sensitive:
            names_by_reason.setdefault(reason, {})[question.id] = None
    return [
        f"Answers on {reason} go to a remote model only with --sensitive: {_alternatives(list(names))}. "
        "A codebook can give a column its `text`, or say `sensitive: null`."
        for reason, names in names_by_reason.items()
    ]


def _notes_on_suggestions(export: Export) -> list[str]:
    questions, options = len(export.suggestions.not_sensitive), len(export.suggestions.option_meanings)
    if not questions and not options:
        return []
    return [
        f"A model's suggestions wait to be confirmed (questions that are not sensitive: {questions:,}; meanings of "
        f"options: {options:,}). --write-codebook lists them under `model_suggestions`."
    ]


def write_trace(export: Export, path: Path) -> None:
    """Write the table that ties each respondent's name in a panel to their row and id in the file."""
    ids = {column.name: column.cells.strings() for column in export.used_as(ID)}
    write_table(pd.DataFrame({"name_in_panel": export.respondents, "row": export.rows, **ids}), path, Outputs())


def _describe_question(column: Column, demographics: bool) -> dict[str, Any]:
    """Where people read different wordings, the alternatives stand in brackets, and `variants` has each."""
    shown = list(variants(column))
    piped_names = list(shown[0][0]) if shown else []
    alternatives = {name: _alternatives([fills[name] for fills, _ in shown]) for name in piped_names}
    is_left_out = len(column.options) < 2 or column.passes or (column.domain == DEMOGRAPHIC and not demographics)
    description = {
        "id": column.name,
        **_wording(column, alternatives),
        "counts": column.counts(),
        "domain": column.domain,
        "domain_by": column.domain_by,
        "topic": column.topic or None,
        "model_labelled": sorted(column.model_labelled),
        "ordered": bool(column.ordered),
        "kind": column.kind or "single choice",
        "stem": filled(column.stem, alternatives),
        "follows": sorted(column.follows),
        "sensitive": column.sensitive or None,
        "attention_check": column.passes or None,
        "in_personas": not is_left_out,
    }
    if column.vignettes:
        levels = {name: list(cells.counts) for name, cells in column.vignettes.factors.items() if cells.counts}
        description["factors"] = levels
        description["context"] = column.context | {name: _alternatives(values) for name, values in levels.items()}
    if piped_names:
        description["variants"] = [{**_wording(column, fills), "counts": column.counts(rows)} for fills, rows in shown]
    return description


def _wording(column: Column, fills: Mapping[str, str]) -> dict[str, Any]:
    return {
        "text": filled(column.text, fills),
        "options": [filled(option, fills) for option in column.options],
        "context": column.context_for(fills),
    }


def _alternatives(values: list[str]) -> str:
    distinct = list(dict.fromkeys(values))
    if len(distinct) == 1:
        return distinct[0]
    if len(distinct) > _MOST_ALTERNATIVES:
        distinct = [*distinct[:_MOST_ALTERNATIVES], "…"]
    return f"[{' / '.join(distinct)}]"
