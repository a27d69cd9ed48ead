"""Turns numbers into options: a short scale as it is, and a slider or an age in bins."""

import math
import re
from bisect import bisect_right
from collections.abc import Collection
from itertools import pairwise

import numpy as np

from narriva.arrays import Floats
from narriva.surveys.cells import Cells
from narriva.surveys.labels import number

_LONGEST_SCALE = 12
_BINS = 5
_AGE_STARTS = (18, 25, 35, 45, 55, 65)
_OLDEST = 120
_NO_ANSWER_CODES = (-999, -99, -98, -97, -88, -77, -66, -9, -8, 97, 98, 99, 997, 998, 999, 9999)
_RANGE = re.compile(r"(?<![\w.])([-+]?\d+)(?: ?\([^()]*\)| ?= ?[^\d,;]+?)? ?(?:to|-|–|…|\.\.+) ?([-+]?\d+)\b")


def numbers_in(cells: Cells) -> Floats:
    """Return the number in each cell, or NaN where there is none, shape (rows,)."""
    return np.array([number(label) for label in (*cells.labels, "")], dtype=float)[cells.codes]


def stated_bounds(text: str, values: Collection[float]) -> tuple[float, float] | None:
    """Return the ends of the last range in the wording, such as "(0 to 100)", that holds all the answers."""
    answers = set(values) - no_answer_codes(values)
    for low, high in reversed(_RANGE.findall(text.replace("\N{MINUS SIGN}", "-"))):
        if answers and float(low) <= min(answers) < max(answers) <= float(high):
            return float(low), float(high)
    return None


def no_answer_codes(values: Collection[float]) -> set[float]:
    """Return the codes such as 99 and -99, where they stand far from a short scale or below a slider."""
    codes = {value for value in values if value in _NO_ANSWER_CODES}
    rest = [value for value in values if value not in codes]
    if not rest:
        return set()
    if min(rest) >= -5 and max(rest) <= _LONGEST_SCALE:
        return codes
    return {code for code in codes if code < 0 <= min(rest) or code > 100 >= max(rest)}


def as_scale(values: Collection[float]) -> dict[float, str] | None:
    """Return the label of each point of a short scale, with any few that nobody chose; or None if it is no scale."""
    if len(values) > _LONGEST_SCALE or max(map(abs, values)) > 100 or any(value * 2 % 1 for value in values):
        return None
    span = max(values) - min(values) + 1
    gapless = all(value.is_integer() for value in values) and span <= min(_LONGEST_SCALE, 1.5 * len(values))
    points = [min(values) + step for step in range(int(span))] if gapless else sorted(values)
    return {point: f"{point:g}" for point in points}


def as_ages(values: Collection[float]) -> dict[float, str] | None:
    """Return the band of each age, or None if the values cannot be ages."""
    if min(values) < 0 or not _AGE_STARTS[0] <= max(values) <= _OLDEST:
        return None
    bands = ["Under 18", *(f"{low}-{high - 1}" for low, high in pairwise(_AGE_STARTS)), f"{_AGE_STARTS[-1]}+"]
    return {value: bands[bisect_right(_AGE_STARTS, value)] for value in sorted(values)}


def as_bins(values: Collection[float], bounds: tuple[float, float] | None) -> dict[float, str] | None:
    """Return the bin of each value and of each bin's start, so that all five equal bins occur.

    Without `bounds`, return None unless the numbers could be a slider's.
    """
    if bounds is None:
        if max(map(abs, values)) > 100 or any(round(value, 1) != value for value in values):
            return None
        top = next(end for end in (1, 5, 10, 20, 50, 100) if end >= max(map(abs, values)))
        bounds = (-top if min(values) < 0 else 0, top)
    low, high = min(bounds[0], *values), max(bounds[1], *values)
    are_integers = high - low >= 2 * _BINS and all(value.is_integer() for value in values)
    starts = [round(low + (high - low) * step / _BINS, 6) for step in range(_BINS)]
    if are_integers:
        starts = [float(math.ceil(start)) for start in starts]
        ends = [f"{start - 1:g}" for start in starts[1:]]
    else:
        ends = [f"under {start:g}" for start in starts[1:]]
    ends.append(f"{high:g}")
    bins = [f"{start:g} to {end}" for start, end in zip(starts, ends, strict=True)]
    return {value: bins[bisect_right(starts, value) - 1] for value in sorted({*starts, *values})}
