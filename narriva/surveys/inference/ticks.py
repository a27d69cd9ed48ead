"""Splits the cells of a select-all, whose options may hold the very comma that joins them."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from narriva.text import fold

ALL_THAT_APPLY = re.compile(
    r"(all|any|as many) (that|which|as) appl|(select|check|tick|choose) all\b|multiple answers", re.I
)
_JOINS = ((";", r" ?; ?"), ("|", r" ?\| ?"), (",", r",(?! |\d{3}\b)"), (", ", ", "))
_RECURRING_SHARE = 0.8
_MOST_OPTIONS = 60


def find_ticks(counts: Mapping[str, int], wording: str) -> dict[str, list[str]] | None:
    """Each label's ticked options, if the column is a select-all: options recur in different company."""
    for join, pattern in _JOINS:
        if not any(join in label for label in counts):
            continue
        parts = _mended({label: [part for part in re.split(pattern, label) if part] for label in counts}, join)
        company = Counter(part for own in parts.values() for part in set(own))
        ticks: Counter[str] = Counter()
        for label, own in parts.items():
            ticks.update(dict.fromkeys(own, counts[label]))
        recurring = [count for count in ticks.values() if count > 1]
        joined = [own for own in parts.values() if len(own) > 1]
        said = bool(ALL_THAT_APPLY.search(wording))
        # "1,5" is as likely a decimal.
        decimals = all(len(own) == 2 and "".join(own).isdigit() for own in joined)
        shown = not decimals and any(all(company[part] > 1 for part in own) for own in joined)
        covered = sum(recurring) >= ticks.total() * (0.5 if said else _RECURRING_SHARE)
        if joined and (said or shown) and covered and len(recurring) <= _MOST_OPTIONS:
            return parts
    return None


def named_options(label: str, options: Sequence[str]) -> list[str] | None:
    """The known options that make up a label, or None if it holds anything else."""
    rest, found = f",{fold(label)},", []
    for option in sorted(options, key=len, reverse=True):
        rest, count = re.subn(rf"[,;] ?{re.escape(fold(option))} ?(?=[,;])", "", rest)
        found += [option] * bool(count)
    return None if rest.strip(",; ") else found


def _mended(parts: dict[str, list[str]], join: str) -> dict[str, list[str]]:
    """Rejoins a piece that never opens a cell, if it starts in lower case or never leaves its neighbour."""
    openers = {own[0] for own in parts.values() if own}
    before: dict[str, set[str]] = defaultdict(set)
    after: dict[str, set[str]] = defaultdict(set)
    for own in parts.values():
        for first, second in pairwise([*own, ""]):
            before[second].add(first)
            after[first].add(second)
    capitalised = sum(opener[0].isupper() for opener in openers) > len(openers) / 2

    def continues(previous: str, piece: str) -> bool:
        inseparable = before[piece] == {previous} and after[previous] == {piece}
        return piece not in openers and (inseparable or (join == ", " and capitalised and piece[0].islower()))

    def mend(pieces: list[str]) -> list[str]:
        whole = pieces[:1]
        for previous, piece in pairwise(pieces):
            whole[-1:] = [whole[-1] + join + piece] if continues(previous, piece) else [whole[-1], piece]
        return whole

    return {label: mend(own) for label, own in parts.items()}
