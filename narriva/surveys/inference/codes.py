"""Notices numbers that were read as a scale or a slider, but may be the codes of categories."""

import re

import numpy as np

from narriva.surveys.column import SELECT_ALL, SLIDER, Column
from narriva.surveys.inference.numbers import stated_bounds
from narriva.text import fold

_ASKS_FOR_A_CATEGORY = re.compile(
    r"\b(which|where|who|why|what(?! (extent|degree|percent\w*|share))|choose one|select one)\b"
    r"|(^|[.?:,] )(do|did|are|is|have|has|would|will|were) (you|your)\b"
)
_ASKS_FOR_AN_AMOUNT = re.compile(r"\b(how|extent|degree|rate|rating|scale|rank|agree|percent\w*)\b|%|\d ?=")
_LAST_BIN_OF_A_SLIDER = 80


def has_unlabelled_codes(column: Column) -> bool:
    """Return whether the options are bare numbers, although the wording asks for a category."""
    if column.kind not in ("", SELECT_ALL) or not all(option.isdecimal() for option in column.options):
        return False
    if column.kind == SELECT_ALL:
        return True
    return _asks_for_a_category(column) and not stated_bounds(column.text, [float(code) for code in column.options])


def may_be_binned_codes(column: Column) -> bool:
    """Return whether whole numbers were binned, although neither the file nor their range shows a slider."""
    if column.kind != SLIDER or column.bounds or column.numbers is None:
        return False
    values = np.unique(column.numbers[~np.isnan(column.numbers)])
    if not values.size or values[0] < 0 or (values % 1).any() or stated_bounds(column.text, values.tolist()):
        return False
    if _ASKS_FOR_AN_AMOUNT.search(fold(column.text)):
        return False
    return bool(values[-1] < _LAST_BIN_OF_A_SLIDER) or _asks_for_a_category(column)


def _asks_for_a_category(column: Column) -> bool:
    wording = fold(column.text)
    return bool(_ASKS_FOR_A_CATEGORY.search(wording)) and not _ASKS_FOR_AN_AMOUNT.search(wording)
