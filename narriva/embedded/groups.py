"""Finds groups of items that people treat alike and that can be given an honest name."""

import re
from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import linkage
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from narriva.arrays import Floats

_FEWEST_ITEMS = 4
_LISTED_AGREEMENT = 0.25
_IMPLIED_AGREEMENT = 0.5
"""A name that spells its members out is true of any group. One word, or "the like", needs a tight one."""
_LONGEST_LIST = 3
_LONGEST_PHRASE = 4
_LONGEST_NAME = 8
_WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")


def sharing_a_phrase(names: list[str], points: Floats) -> Iterator[tuple[str, list[int]]]:
    """Each group of all the names that hold some phrase, under the longest such phrase."""
    holders: dict[str, list[int]] = {}
    spellings: dict[str, str] = {}
    for place, name in enumerate(names):
        for phrase, spelling in _phrases(name).items():
            holders.setdefault(phrase, []).append(place)
            spellings[phrase] = max(spelling, spellings.get(phrase, ""))
    best = {tuple(holders[phrase]): phrase for phrase in sorted(holders, key=lambda phrase: (len(phrase), phrase))}
    for group, phrase in best.items():
        # One word says what a short name is about, but not what a sentence is.
        if " " not in phrase and any(len(names[place].split()) > _LONGEST_NAME for place in group):
            continue
        needed = _LISTED_AGREEMENT if " " in phrase else _IMPLIED_AGREEMENT
        if 1 < len(group) <= len(names) / 2 and _agreement(points[list(group)]) >= needed:
            yield spellings[phrase], list(group)


def alike(points: Floats) -> Iterator[tuple[list[int], list[int]]]:
    """Tight clusters of unit vectors, each with the members to name: all of a small one, or the most typical."""
    if len(points) < _FEWEST_ITEMS:
        return
    groups = [[place] for place in range(len(points))]
    for left, right, *_ in linkage(points, "ward")[:-1]:
        groups.append(group := groups[int(left)] + groups[int(right)])
        if _agreement(points[group]) >= (_LISTED_AGREEMENT if len(group) <= _LONGEST_LIST else _IMPLIED_AGREEMENT):
            typical = np.argsort(-points[group] @ points[group].mean(axis=0), kind="stable")
            yield group, [group[place] for place in typical[:_LONGEST_LIST]]


def _agreement(points: Floats) -> float:
    """The mean cosine between different members."""
    total = points.sum(axis=0)
    return float((total @ total - len(points)) / (len(points) * (len(points) - 1)))


def _phrases(name: str) -> dict[str, str]:
    """Runs of whole words within a clause that begin and end on a word with meaning, by their folded form."""
    found: dict[str, str] = {}
    for clause in re.split(r"[^\w\s'’-]", name):
        words = list(_WORD.finditer(clause))
        telling = [len(word[0]) > 3 and word[0].casefold() not in ENGLISH_STOP_WORDS for word in words]
        for first in np.flatnonzero(telling):
            lasts = first + np.flatnonzero(telling[first : first + _LONGEST_PHRASE])
            phrases = [clause[words[first].start() : words[last].end()] for last in lasts]
            found |= {phrase.casefold(): phrase for phrase in phrases}
    return found
