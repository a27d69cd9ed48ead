"""Splits the cells of a select-all, whose options may hold the very comma that joins them."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from narriva.surveys.column import JOIN
from narriva.surveys.inference.write_ins import ticks_per_option
from narriva.text import fold

ALL_THAT_APPLY = re.compile(
    r"(all|any|as many) (that|which|as) appl|(select|check|tick|choose) all\b|multiple answers", re.I
)
_SEPARATORS = {";": ";", "|": r"\|", ",": r",(?! |\d{3}\b)", ", ": ", "}
"""Each separator, in the order in which they are tried, with the pattern that splits at it."""
_RECURRING_SHARE = 0.8
_RECURRING_SHARE_IF_ANNOUNCED = 0.5
_MOST_OPTIONS = 60

Parts = dict[str, list[str]]
"""The options in each cell's label."""


def find_ticks(counts: Mapping[str, int], wording: str) -> Parts | None:
    """Return each label's ticked options if the column is a select-all, or else None."""
    if any(JOIN in label for label in counts):
        # The format's reader knew the separator.
        return _with_one_spelling({label: label.split(JOIN) for label in counts})
    for separator, pattern in _SEPARATORS.items():
        if not any(separator in label for label in counts):
            continue
        pieces = {label: _pieces(label, pattern) for label in counts}
        parts = _with_one_spelling(_rejoined(pieces, separator))
        if _is_select_all(counts, parts, is_announced=bool(ALL_THAT_APPLY.search(wording))):
            return parts
    return None


def named_options(label: str, options: Sequence[str]) -> list[str] | None:
    """Return the known options that make up a label, or None if it holds anything else."""
    rest = f",{fold(label)},"
    named = []
    for option in sorted(options, key=len, reverse=True):
        rest, count = re.subn(rf"[,;] ?{re.escape(fold(option))} ?(?=[,;])", "", rest)
        if count:
            named.append(option)
    return None if rest.strip(",; ") else named


def _pieces(label: str, pattern: str) -> list[str]:
    """Split the label wherever the pattern matches outside brackets."""
    pieces = re.split(rf"(?:{pattern})(?![^()]*\))" if "(" in label else pattern, label)
    return [piece.strip() for piece in pieces if piece.strip()]


def _is_select_all(counts: Mapping[str, int], parts: Parts, *, is_announced: bool) -> bool:
    """Return whether the parts behave as options do: most recur, and in different combinations.

    `is_announced` says that the wording asks for all that apply, which makes less evidence enough.
    """
    combinations = [options for options in parts.values() if len(options) > 1]
    ticks = ticks_per_option(counts, parts)
    recurring = [count for count in ticks.values() if count > 1]
    least_share = _RECURRING_SHARE_IF_ANNOUNCED if is_announced else _RECURRING_SHARE
    if not combinations or len(recurring) > _MOST_OPTIONS or sum(recurring) < ticks.total() * least_share:
        return False
    if is_announced:
        return True
    # "1,5" is as likely a decimal.
    if all(len(options) == 2 and "".join(options).isdigit() for options in combinations):
        return False
    labels_with = Counter(option for options in parts.values() for option in set(options))
    return any(all(labels_with[option] > 1 for option in options) for options in combinations)


def _with_one_spelling(parts: Parts) -> Parts:
    """Return the parts with each option in the first of its spellings."""
    spellings: dict[str, str] = {}
    return {
        label: [spellings.setdefault(fold(option), option) for option in options] for label, options in parts.items()
    }


def _rejoined(pieces_by_label: Parts, separator: str) -> Parts:
    """Return the pieces, with the options that hold the separator put together again.

    A piece continues the one before if it never opens a cell, and either starts in lower case among capitalised
    options or is never seen apart from that piece.
    """
    openers = {pieces[0] for pieces in pieces_by_label.values() if pieces}
    before: dict[str, set[str]] = defaultdict(set)
    after: dict[str, set[str]] = defaultdict(set)
    for pieces in pieces_by_label.values():
        for first, second in pairwise([*pieces, ""]):
            before[second].add(first)
            after[first].add(second)
    case_tells = separator == ", " and sum(opener[0].isupper() for opener in openers) > len(openers) / 2

    parts = {}
    for label, pieces in pieces_by_label.items():
        options = pieces[:1]
        for previous, piece in pairwise(pieces):
            is_inseparable = before[piece] == {previous} and after[previous] == {piece}
            if piece not in openers and (is_inseparable or (case_tells and piece[0].islower())):
                options[-1] += separator + piece
            else:
                options.append(piece)
        parts[label] = options
    return parts
