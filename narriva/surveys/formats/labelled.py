"""Reads SPSS and Stata files, whose variables and values carry labels. Pew's panel files are among them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narriva.errors import NarrivaError
from narriva.surveys.cells import Cells
from narriva.surveys.column import FREE_TEXT, TICK, Column, Export
from narriva.surveys.files import check_size, opening
from narriva.surveys.formats.markup import unmarked
from narriva.surveys.formats.qualtrics import interpret
from narriva.surveys.inference import domains
from narriva.surveys.inference.derived import DERIVED
from narriva.surveys.inference.grids import YES_NO
from narriva.surveys.inference.names import plain
from narriva.surveys.inference.scales import names_degrees, never_offered
from narriva.surveys.inference.write_ins import RARE, find_write_ins
from narriva.surveys.labels import is_no_answer, is_off_scale, number
from narriva.surveys.question import DEMOGRAPHIC
from narriva.text import fold

SUFFIXES = {".sav": "SPSS", ".zsav": "SPSS", ".por": "SPSS", ".dta": "Stata"}
_LONGEST_LABEL = {"SPSS": 255, "Stata": 80}
_DERIVED_NAME = re.compile(
    r".*((?<!ac)(?<!dis)count|flag|sum|index|score|recode|total|correct|oe ?\d?)|(flag|num|tot) .*|filter"
)
_DERIVED_LABEL = re.compile(
    r"(flag|count|sum|index|recode|derived|computed|constructed|total)\b|number of .*(correct|answer|item)"
)
_PANEL_TOPICS = {"party|ideo|reg$|vote": "politics", "relig|born|attend": "religion", "race|hisp": "ethnicity"}
_LONGEST_SCALE = 12
_RARE_SHARE = 0.02
_INTERVIEWERS_DK = re.compile(r"dk\b.*")


def read(path: Path) -> Export:
    import pyreadstat

    suffix = path.suffix.lower()
    kind = SUFFIXES[suffix]
    load = getattr(pyreadstat, f"read_{suffix[1:].removeprefix('z')}")
    with opening(path, f"a file of {kind}"):
        # Only with `user_missing` does the metadata say which codes are declared missing. Without it they are blank.
        with_missing_codes = {} if suffix == ".por" else {"user_missing": True}
        _, meta = load(path, metadataonly=True, **with_missing_codes)
        check_size(path, meta.number_rows or 0, meta.number_columns)
        table, _ = load(path)
    filled = (table.notna() & (table != "")).any(axis=1).to_numpy()
    if not filled.any():
        raise NarrivaError(f"{path} has no rows of data.")
    columns = [_column(table[name][filled], meta) for name in table.columns]
    export = Export(kind, columns, rows=np.flatnonzero(filled) + 1)
    for response_set in (meta.mr_sets or {}).values():
        _mark_select_all(response_set, export, table[filled])
    if not filled.all():
        export.dropped["empty"] = int((~filled).sum())
    cut_off = [name for name, label in meta.column_names_to_labels.items() if _may_be_cut_off(label or "", kind)]
    if cut_off:
        export.notes.append(f"The wording of {', '.join(cut_off)} may be cut off. A codebook can complete it.")
    return export


def _mark_select_all(response_set: Mapping[str, Any], export: Export, table: pd.DataFrame) -> None:
    """Make ticks of the variables that SPSS groups as a multiple response set with one counted value."""
    members = {name.casefold() for name in response_set["variable_list"]}
    parts = [column for column in export.columns if column.name.casefold() in members and not column.use]
    if not response_set["is_dichotomy"] or response_set["counted_value"] is None or not parts:
        return
    stem = unmarked(response_set["label"] or "")
    was_asked = np.any([column.cells.given for column in parts], axis=0)
    for column in parts:
        is_ticked = Cells.of(table[column.name]).among([str(response_set["counted_value"])])
        column.cells = Cells((~is_ticked).astype(np.int8), YES_NO).where(was_asked)
        column.options, column.ordered, column.kind, column.together = YES_NO, False, TICK, parts[0].name
        if stem and " - " not in column.text and not column.text.startswith(stem):
            column.text = f"{stem} - {column.text}"


def _is_declared_missing(code: Any, name: str, meta: Any) -> bool:
    """Return whether the code is in one of SPSS's missing ranges, or is one of Stata's `.a` to `.z`."""
    if isinstance(code, str) and meta.readstat_variable_types[name] != "string":
        return True
    return any(bounds["lo"] <= code <= bounds["hi"] for bounds in meta.missing_ranges.get(name, ()))


def _may_be_cut_off(label: str, kind: str) -> bool:
    """Return whether the label is within one byte of the longest that the format stores."""
    return abs(len(label.encode()) - _LONGEST_LABEL[kind]) <= 1


def _column(values: pd.Series, meta: Any) -> Column:
    name = str(values.name)
    column = Column(name, _wording(name, meta.column_names_to_labels.get(name) or ""), Cells.of(values))
    labels = {
        code: unmarked(str(label))
        for code, label in meta.variable_value_labels.get(name, {}).items()
        if not _is_declared_missing(code, name, meta)
    }
    if labels:
        _apply_labels(column, labels)
    if name.upper().startswith("F_"):
        column.domain = DEMOGRAPHIC
        column.sensitive = _panel_topic(name)
    elif _is_derived(column, unlabelled=bool(meta.variable_value_labels) and name not in meta.variable_value_labels):
        column.leave_out(DERIVED)
    elif meta.readstat_variable_types[name] == "string" and name.upper().endswith(("_TEXT", "_OE", "_OTH")):
        column.leave_out(FREE_TEXT)
    else:
        interpret(column)
    return column


def _panel_topic(name: str) -> str | None:
    """Return the sensitive topic of one of Pew's profile variables, whose names start with `F_`."""
    for pattern, topic in _PANEL_TOPICS.items():
        if re.search(pattern, plain(name)):
            return topic
    return None


def _wording(name: str, label: str) -> str:
    """Return the variable's label without the variable's name in front, or the name if there is no label."""
    upper_name = name.upper()
    if punctuated := re.match(r"(\w+) ?[.:] ?(?=\S)", label):
        # As in "TRUST. How much...", where the name may lack its wave or its item's letter.
        if upper_name.startswith(punctuated[1].upper()):
            label = label[punctuated.end() :]
    elif spaced := re.match(r"(\w+) (?:- )?(?=\S)", label):
        # As in "TRUST How much...". Only a word in capitals counts, since any other may start the question.
        first_word = spaced[1]
        if first_word.isupper() and first_word.upper() in (upper_name, upper_name.split("_W")[0]):
            label = label[spaced.end() :]
    # Qualtrics puts a select-all's option straight after "Selected Choice".
    return re.sub(r" - Selected Choice (?!- )", " - ", unmarked(label)) or name


def _apply_labels(column: Column, labels: Mapping[Any, str]) -> None:
    """Replace the column's codes by their value labels, set its options, and blank the codes for no answer."""
    by_code = {f"{code:.15g}" if isinstance(code, float) else str(code): label for code, label in labels.items()}
    by_code = {code: label or _name_for_empty_label(code, by_code) for code, label in by_code.items()}
    not_offered = never_offered(list(by_code.values()))
    # "Don't know" under a negative code was recorded by an interviewer, not offered. So was an unused "DK".
    missing = {
        code
        for code, label in by_code.items()
        if is_no_answer(label, list(by_code.values()))
        or label in not_offered
        or (code.startswith("-") and is_off_scale(label))
        or (_INTERVIEWERS_DK.fullmatch(fold(label)) and code not in column.cells.counts)
    }
    answers = {code: label for code, label in by_code.items() if code not in missing}
    missing |= _unlabelled_gaps(column, answers) - by_code.keys()
    unlabelled = [code for code in column.cells.counts if code not in by_code and code not in missing]
    if len(unlabelled) > _LONGEST_SCALE or not answers:
        # A number, with labels at most for its ends.
        column.cells = column.cells.relabel(lambda code: "" if code in missing else code)
        return
    # A string variable may hold typed answers beside its labelled codes.
    write_ins = find_write_ins(column.cells.counts, (), expected=True)
    answers |= {code: RARE if code in write_ins and number(code) is None else code for code in unlabelled}
    spellings: dict[str, str] = {}
    answers = {code: spellings.setdefault(fold(label), label) for code, label in answers.items()}
    column.options = _options_in_order(answers)
    if _is_numbered_scale(answers):
        column.ordered = True
    column.cells = column.cells.relabel(lambda code: answers.get(code, ""))


def _unlabelled_gaps(column: Column, answers: Mapping[str, str]) -> set[str]:
    """Return the codes below options that are labelled from 1 up: any negative one, and 0 if it is rare."""
    if not {"1", "2", "3"} <= answers.keys():
        return set()
    counts = column.cells.counts
    gaps = {code for code in counts if (number(code) or 0) < 0}
    if counts.get("0", 0) <= _RARE_SHARE * sum(counts.values()):
        gaps.add("0")
    return gaps


def _is_numbered_scale(labels: Mapping[str, str]) -> bool:
    """Return whether the labels speak of degrees, and their codes count up without a gap."""
    steps = {code: label for code, label in labels.items() if not is_off_scale(label)}
    codes = sorted(number(code) or 0 for code in steps)
    return len(steps) > 3 and set(np.diff(codes)) == {1} and names_degrees(list(steps.values()))


def _name_for_empty_label(code: str, labels: Mapping[str, str]) -> str:
    """Return "Ticked" beside a lone "Not ticked", and so on. Otherwise the code stands for itself."""
    others = [label for label in labels.values() if label]
    if len(labels) == 2 and others and others[0].casefold().startswith("not "):
        return others[0].partition(" ")[2].capitalize()
    return code


def _options_in_order(labels: Mapping[str, str]) -> tuple[str, ...]:
    """Return the distinct labels in the order of their codes, with those off the scale last."""
    values = {code: number(code) or 0 for code in labels}
    runs_through_zero = {-1, 1} <= set(values.values())

    def position(code: str) -> tuple[bool, float]:
        off_scale = is_off_scale(labels[code]) or (values[code] < 0 and not runs_through_zero)
        return off_scale, values[code]

    return tuple(dict.fromkeys(labels[code] for code in sorted(labels, key=position)))


def _is_derived(column: Column, *, unlabelled: bool) -> bool:
    """Return whether the column was computed from other answers. `unlabelled`: only others have value labels."""
    name = plain(column.name)
    text = fold(column.text)
    if "?" in text or re.search(r"\b(id|weight|wt|wgt|qkey)\b|id$|weight", f"{name} {text}"):
        return False
    if domains.domain(column.name, column.text, column.options, on_a_common_scale=False) == DEMOGRAPHIC:
        return False
    is_about_the_person = re.search(r"\b(you|your|i|my)\b", text)
    if not is_about_the_person and (_DERIVED_LABEL.match(text) or _DERIVED_NAME.fullmatch(name)):
        return True
    numeric = all(number(label) is not None for label in column.cells.counts)
    return unlabelled and numeric and column.text == column.name
