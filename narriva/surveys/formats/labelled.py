"""Reads SPSS and Stata files, whose variables and values carry labels. Pew's panel files are among them."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from narriva.errors import NarrivaError
from narriva.surveys.cells import Cells
from narriva.surveys.column import FREE_TEXT, Column, Export
from narriva.surveys.files import check_size, opening
from narriva.surveys.formats.markup import unmarked
from narriva.surveys.formats.qualtrics import interpret
from narriva.surveys.inference import domains
from narriva.surveys.inference.names import plain
from narriva.surveys.labels import is_no_answer, is_off_scale, number
from narriva.surveys.question import DEMOGRAPHIC
from narriva.text import fold

SUFFIXES = {".sav": "SPSS", ".zsav": "SPSS", ".por": "SPSS", ".dta": "Stata"}
_LONGEST_LABEL = {"SPSS": 255, "Stata": 80}
_DERIVED_NAME = re.compile(r".*(count|flag|sum|index|score|recode|total|correct|oe ?\d?)|(flag|num|tot) .*|filter")
_DERIVED_LABEL = re.compile(
    r"(flag|count|sum|index|recode|derived|computed|constructed|total)\b|number of .*(correct|answer|item)"
)
_PANEL_TOPICS = {"party|ideo|reg$|vote": "politics", "relig|born|attend": "religion", "race|hisp": "ethnicity"}
_LONGEST_SCALE = 12


def read(path: Path) -> Export:
    import pyreadstat

    suffix = path.suffix.lower()
    kind, load = SUFFIXES[suffix], getattr(pyreadstat, f"read_{suffix[1:].removeprefix('z')}")
    with opening(path, f"a file of {kind}"):
        stated = load(path, metadataonly=True)[1]
        check_size(path, stated.number_rows or 0, stated.number_columns)
        table, meta = load(path)
    filled = (table.notna() & (table != "")).any(axis=1).to_numpy()
    if not filled.any():
        raise NarrivaError(f"{path} has no rows of data.")
    columns = [_column(table[name][filled], meta) for name in table.columns]
    export = Export(
        kind, columns, np.flatnonzero(filled) + 1, dropped={"empty": n} if (n := int((~filled).sum())) else {}
    )
    labels = {name: label or "" for name, label in meta.column_names_to_labels.items()}
    if cut := [name for name, label in labels.items() if 0 <= _LONGEST_LABEL[kind] + 1 - len(label.encode()) <= 2]:
        export.notes.append(f"The wording of {', '.join(cut)} may be cut off. A codebook can complete it.")
    return export


def _column(values: pd.Series, meta: Any) -> Column:
    name = str(values.name)
    column = Column(name, _wording(name, meta.column_names_to_labels.get(name) or ""), Cells.of(values))
    labels = {code: unmarked(str(label)) for code, label in meta.variable_value_labels.get(name, {}).items()}
    if labels:
        _apply_labels(column, labels)
    if name.upper().startswith("F_"):
        column.domain = DEMOGRAPHIC
        column.sensitive = next((own for told, own in _PANEL_TOPICS.items() if re.search(told, plain(name))), None)
    elif _is_derived(column, unlabelled=bool(meta.variable_value_labels) and not labels):
        column.leave_out("a count or a flag derived from other answers")
    elif meta.readstat_variable_types[name] == "string" and name.upper().endswith(("_TEXT", "_OE", "_OTH")):
        column.leave_out(FREE_TEXT)
    else:
        interpret(column)
    return column


def _wording(name: str, label: str) -> str:
    """Without the variable's name in front, which may lack its wave or its item's letter."""
    lead = re.match(r"(\w+) ?[.:] ?(?=\S)|(\w+) (?:- )?(?=\S)", label)
    short = (lead[1] or lead[2]).upper() if lead else ""
    named = lead and (
        name.upper().startswith(short) if lead[1] else short in (name.upper(), name.upper().split("_W")[0])
    )
    return unmarked(label[lead.end() :] if lead and named and (lead[1] or lead[2].isupper()) else label) or name


def _apply_labels(column: Column, labels: Mapping[Any, str]) -> None:
    named = {f"{code:.15g}" if isinstance(code, float) else str(code): label for code, label in labels.items()}
    # "Don't know" under a negative code was recorded by an interviewer, not offered.
    missing = {
        code
        for code, label in named.items()
        if is_no_answer(label, list(named.values())) or (code.startswith("-") and is_off_scale(label))
    }
    answers = {code: label for code, label in named.items() if code not in missing}
    bare = [code for code in column.cells.counts if code not in named]
    if len(bare) > _LONGEST_SCALE or not answers:
        # A number, with labels at most for its ends.
        column.cells = column.cells.relabel(lambda code: "" if code in missing else code)
        return
    answers |= {code: code for code in bare}
    spellings: dict[str, str] = {}
    answers = {code: spellings.setdefault(fold(label), label) for code, label in answers.items()}
    values = {code: number(code) or 0 for code in answers}
    # A negative code is off the scale, unless the scale runs through zero.
    apart = not {-1, 1} <= set(values.values())
    order = sorted(answers, key=lambda c: (is_off_scale(answers[c]) or (apart and values[c] < 0), values[c]))
    column.options = tuple(dict.fromkeys(answers[code] for code in order))
    column.cells = column.cells.relabel(lambda code: answers.get(code, ""))


def _is_derived(column: Column, *, unlabelled: bool) -> bool:
    name, text = plain(column.name), fold(column.text)
    if "?" in text or re.search(r"\b(id|weight|wt|wgt|qkey)\b|id$|weight", f"{name} {text}"):
        return False
    if _DERIVED_LABEL.match(text) or (_DERIVED_NAME.fullmatch(name) and not re.search(r"\b(you|your|i)\b", text)):
        return True
    is_fact = domains.domain(column.name, column.text, (), on_a_common_scale=False) == DEMOGRAPHIC
    numeric = all(number(label) is not None for label in column.cells.counts)
    return unlabelled and numeric and column.text == column.name and not is_fact
