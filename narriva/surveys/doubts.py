"""What the reader could only guess about a file, and the codebook lines that settle each guess."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import yaml

from narriva.errors import NarrivaError
from narriva.surveys.building import build
from narriva.surveys.column import (
    EXCLUDED,
    MODEL_LABELLED,
    QUESTION,
    SELECT_ALL,
    TIMED_TRIAL,
    WEIGHT,
    Column,
    Doubt,
    Export,
    column_lines,
)
from narriva.surveys.inference.codes import has_unlabelled_codes, may_be_binned_codes
from narriva.surveys.inference.derived import DERIVED
from narriva.surveys.inference.joined import JOINED, likely_separator
from narriva.surveys.inference.names import is_check
from narriva.surveys.inference.quantities import point
from narriva.surveys.inference.scales import may_be_a_scale
from narriva.surveys.inference.sensitivity import has_wording
from narriva.surveys.inference.write_ins import FEWEST_PEOPLE, is_stock_answer
from narriva.surveys.question import DEMOGRAPHIC
from narriva.surveys.survey import Survey

Setting = tuple[str, ...]
"""Something that a codebook can state: a section, as in `("wording",)`, or `("columns", name, key)`."""
UNREADABLE = "it cannot be read"
_NO_WORDING = (
    "No real wording, so that personas say little and a remote model gets the answers only with --sensitive. "
    "Give the text, or pass a table of codes and texts as --codebook."
)
_NO_WORDING_OR_LABELS = (
    f"{_NO_WORDING} Its numbers are read as an ordered scale: say `ordered: false` if they are the codes of "
    "categories, or `use: attribute` if they are a randomised arm."
)
_NO_ORDER = "No order was found. If the options are a scale, list them in its order and say `ordered: true`."
_NO_LABELS = (
    "Its numbers are read as an ordered scale, but may be codes of categories. Give their labels, or say "
    "`ordered: true` if they are a scale."
)
_MAY_BE_A_CHECK = "It may check attention or understanding. Leave it out if it does, or say `use: question`."
_LEAST_PASSING_SHARE = 0.7
_OR = "  # or: "
"""Starts the comment that holds the other reading of a column."""
_BINNED = (
    "Its numbers were put into a slider's five bins, but they may be the codes of categories. "
    "Leave it out if they are, or say `use: question` if they are amounts."
)
_FEW_ANSWERS = "Too few answered it to tell options from typed text. Leave it out if typed, or say `use: question`."
_ITEM_WITHOUT_STEM = re.compile(r"(\d+、)?\([^()]*\)")
_UNRESOLVED_PIPE = re.compile(r"its piped text .* cannot be resolved")


def find_doubts(export: Export) -> None:
    """Add the doubts about single columns that inference leaves."""
    for column in export.columns:
        export.doubts.extend(_doubts_about(column))


def leave_out_on_a_models_word(column: Column, export: Export) -> None:
    """Leave out a column that a model takes to be derived from other answers, with a doubt that says so."""
    column.leave_out(f"{DERIVED}, {MODEL_LABELLED}")
    reason = "Left out, since a model took it to be computed from other answers. If people were asked it, say so."
    export.doubts = [doubt for doubt in export.doubts if doubt.stops or doubt.column != column.name]
    export.doubts.append(_column_doubt(column, reason, {"use": EXCLUDED}, {"use": QUESTION}))


def lacks_wording(export: Export) -> bool:
    return any(doubt.reason.startswith(_NO_WORDING) for doubt in export.doubts)


def remove_settled(export: Export, stated: Collection[Setting]) -> None:
    """Remove each doubt whose lines the codebook answers, whichever way, or whose column it takes out of use."""
    columns = export.by_name

    def is_settled(doubt: Doubt) -> bool:
        if any(setting in stated for setting in _settings_in(doubt)):
            return True
        if doubt.stops or doubt.column is None:
            return False
        return ("columns", doubt.column, "use") in stated and columns[doubt.column].use != QUESTION

    export.doubts = [doubt for doubt in export.doubts if not is_settled(doubt)]


def build_around_faults(export: Export, *, demographics: bool) -> Survey:
    """Build the survey. A column that cannot be built is left out, with a doubt that gives the cause."""
    try:
        return build(export, demographics=demographics)
    except NarrivaError:
        for column in export.used_as(QUESTION) + export.used_as(WEIGHT):
            _leave_out_if_faulty(column, export, demographics)
    return build(export, demographics=demographics)


def open_doubts(export: Export) -> list[Doubt]:
    """Return every doubt that is not settled, starting with those that stop a compile."""
    doubts = [*map(_consent_doubt, export.unclear_consent), *export.doubts]
    return sorted(doubts, key=lambda doubt: not doubt.stops)


def stop_if_in_doubt(export: Export) -> None:
    """Raise an error, with the lines that settle them, if there are doubts about respondents, consent or layout."""
    if messages := [_as_error(doubt) for doubt in open_doubts(export) if doubt.stops]:
        raise NarrivaError("\n".join(messages))


def as_dict(doubt: Doubt) -> dict[str, Any]:
    reason = f"{doubt.reason} {doubt.alternative}".strip()
    return {"column": doubt.column, "reason": reason, "codebook": doubt.codebook, "stops": doubt.stops}


def _doubts_about(column: Column) -> Iterator[Doubt]:
    if column.use == EXCLUDED:
        if column.reason == DERIVED:
            yield _column_doubt(
                column,
                "Left out, since it seems to be computed from other answers and would give hidden ones away. "
                "If people were asked it, say so.",
                {"use": EXCLUDED},
                {"use": QUESTION},
            )
        elif column.reason == JOINED:
            yield _column_doubt(
                column,
                "Left out, since its cells seem to join several answers. Name the separator, or say "
                "`use: question` if each cell is one answer.",
                {"use": EXCLUDED},
                {"use": QUESTION, "split": likely_separator(column)},
            )
        elif column.reason == TIMED_TRIAL:
            reason = "Left out, since it has a reaction time, as a task's trials do. If it is a question, say so."
            yield _column_doubt(column, reason, {"use": EXCLUDED}, {"use": QUESTION})
        elif _UNRESOLVED_PIPE.fullmatch(column.reason):
            reason = "Left out, since the file does not hold the text that was piped into it. Give the wording."
            yield _column_doubt(column, reason, {"use": EXCLUDED}, {"use": QUESTION, "text": "..."})
    elif column.use == QUESTION and not column.passes:
        if may_be_binned_codes(column):
            yield _column_doubt(column, _BINNED, {"use": EXCLUDED}, {"use": QUESTION})
        if _may_be_typed(column):
            yield _column_doubt(column, _FEW_ANSWERS, {"use": EXCLUDED}, {"use": QUESTION})
        if _may_be_a_check(column):
            yield _column_doubt(column, _MAY_BE_A_CHECK, {"use": EXCLUDED}, {"use": QUESTION})
        if column.domain != DEMOGRAPHIC:
            yield from _doubts_about_meaning(column)


def _doubts_about_meaning(column: Column) -> Iterator[Doubt]:
    if not _is_worded(column):
        may_be_codes = column.ordered and len(column.options) > 2 and all(map(str.isdecimal, column.options))
        reason = _NO_WORDING_OR_LABELS if may_be_codes else _NO_WORDING
        yield _column_doubt(column, reason, {"text": column.text}, {"text": "..."})
    elif has_unlabelled_codes(column):
        labels = {code: f"label of {code}" for code in column.options}
        yield _column_doubt(column, _NO_LABELS, {"ordered": False}, {"recode": labels, "ordered": False})
    if not column.ordered and column.kind != SELECT_ALL and may_be_a_scale(column.text, column.options):
        yield _column_doubt(column, _NO_ORDER, {"ordered": False}, {"options": list(column.options), "ordered": True})


def _may_be_a_check(column: Column) -> bool:
    """Return whether the column is named like a check, and most people gave it the same answer."""
    counts = column.cells.counts.values()
    is_one_choice = not column.kind and not column.vignettes
    return is_one_choice and is_check(column.name) and max(counts) >= _LEAST_PASSING_SHARE * sum(counts)


def _may_be_typed(column: Column) -> bool:
    """Return whether a few people of many answered, and one of them in words that nobody else used."""
    counts = column.cells.counts
    if not sum(counts.values()) < FEWEST_PEOPLE <= len(column.cells) / 5:
        return False
    return any(count == 1 and not is_stock_answer(label) and point(label) is None for label, count in counts.items())


def _is_worded(column: Column) -> bool:
    if _ITEM_WITHOUT_STEM.fullmatch(column.text):
        return False
    return bool(column.pipes()) or has_wording(column.text, column.options, has_context=len(column.context) > 1)


def _column_doubt(
    column: Column, reason: str, safe: Mapping[str, Any], other: Mapping[str, Any] | None = None, *, stops: bool = False
) -> Doubt:
    """Return a doubt whose lines state the safe entry, since they may be taken unedited. The other is a comment."""
    lines = column_lines({column.name: safe})
    if other:
        lines += f"\n{_OR}{_in_one_line(other)}"
    return Doubt(column.name, reason, lines, stops)


def _in_one_line(entry: Mapping[str, Any]) -> str:
    text = yaml.safe_dump(dict(entry), default_flow_style=True, sort_keys=False, allow_unicode=True, width=10**6)
    return " ".join(text.splitlines())


def _consent_doubt(column: Column) -> Doubt:
    counts = Counter(column.cells.counts).most_common()
    values = [f'"{label}" ({count:,})' for label, count in counts]
    if blanks := int((~column.cells.given).sum()):
        values.append(f"blank ({blanks:,})")
    name = json.dumps(column.name, ensure_ascii=False)
    commonest = json.dumps([label for label, _ in counts[:1]], ensure_ascii=False)
    return Doubt(
        column.name,
        f"{name} looks like consent to take part, but its values do not tell who refused: {', '.join(values)}. "
        "Keep the rows whose value means yes.",
        f"keep_rows: {{{name}: {commonest}}}",
        stops=True,
        alternative=f"If it is an ordinary question, write `columns: {{{name}: {{use: question}}}}` instead.",
    )


def _leave_out_if_faulty(column: Column, export: Export, demographics: bool) -> None:
    try:
        build(replace(export, columns=[column]), demographics=demographics)
    except NarrivaError as error:
        cause = str(error).removeprefix(f'column "{column.name}": ')
        reason = f"It cannot be read: {cause} Correct it, or leave it out."
        # Without its weights, the panel would stand for other people.
        export.doubts.append(_column_doubt(column, reason, {"use": EXCLUDED}, stops=column.use == WEIGHT))
        column.leave_out(UNREADABLE)


def _as_error(doubt: Doubt) -> str:
    if not doubt.codebook:
        return doubt.reason
    if "\n" in doubt.codebook:
        remedy = f"Write these lines in a file, and pass it with --codebook:\n{doubt.codebook}\n"
    else:
        remedy = f"Write `{doubt.codebook}` in a file, and pass it with --codebook. "
    return f"{doubt.reason} {remedy}{doubt.alternative}".rstrip()


def _settings_in(doubt: Doubt) -> list[Setting]:
    """Return what the doubt's lines state, in either reading."""
    lines, _, other = doubt.codebook.partition(f"\n{_OR}")
    settings: list[Setting] = [
        ("columns", doubt.column or "", key) for key in yaml.load(other or "{}", yaml.BaseLoader)
    ]
    for section, entries in (yaml.load(lines, yaml.BaseLoader) or {}).items():
        if section == "columns":
            settings += [(section, name, key) for name, entry in entries.items() for key in entry]
        elif section in ("keep_rows", "drop_rows"):
            settings += [("rows", name) for name in entries]
        else:
            settings.append((section,))
    return settings
