"""Tell which kinds of personal data a name or a sentence is about.

The kinds, whose tree follows Fideslang and the W3C Data Privacy Vocabulary, are listed in `kinds.py`.
"""

import re
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache
from typing import NamedTuple

from narriva.flows import kinds
from narriva.flows.terms import has_run, stems

ORDINARY = kinds.ORDINARY
CREDENTIALS = kinds.CREDENTIALS
UNCLASSED = "unclassed"
PROTECTED: tuple[str, ...] = (
    kinds.CREDENTIALS,
    kinds.GOVERNMENT,
    kinds.FINANCIAL,
    kinds.SPECIAL,
    kinds.CHILDREN,
    kinds.SAFETY,
)
CLASSES = (ORDINARY, *PROTECTED, UNCLASSED)

_KINDS = {kind.name: kind for kind in kinds.KINDS}
_GENERIC = frozenset(stems(kinds.GENERIC))
_OWNERS = frozenset(stems(kinds.OWNERS))
_MODIFIERS = frozenset(stems(kinds.MODIFIERS))
_CONJUNCTIONS = ("and", "or")
_SHORT_NUMBER = re.compile(r"[0-9]{1,4}")
_LITERAL_VALUES = {
    "social security number": re.compile(r"(?<!\d)\d{3}[- .]\d{2}[- .]\d{4}(?!\d)"),
    "payment card": re.compile(r"(?<![\d+])(?:[2-6]\d{3}(?:[ -]?\d{4}){3}|3\d{3}[ -]?\d{6}[ -]?\d{4,5})(?!\d)"),
    "bank account": re.compile(r"\b[A-Za-z]{2}\d{2} ?[A-Za-z\d]{4}(?: ?\d{4}| ?[A-Z\d]{4}){2,7}"),
}


class _Sense(NamedTuple):
    """One meaning of a term: its kind, and its group of synonyms there. Group 0 names the whole kind."""

    kind: str
    group: int
    is_ambiguous: bool = False

    @property
    def data_class(self) -> str:
        return _KINDS[self.kind].data_class


class _Match(NamedTuple):
    """A term that takes up `words[start:end]`."""

    start: int
    end: int
    sense: _Sense


def class_of(data: str) -> str:
    """Return the class of a short name of data, such as "Trip dates".

    Any protected term decides, and of several classes the first in `PROTECTED`. The name is ordinary only if it has an
    ordinary term and all its other words are known to be harmless.
    """
    classes = {sense.data_class for sense in _senses(data)}
    for protected in PROTECTED:
        if protected in classes:
            return protected
    has_pictograph = any(unicodedata.category(character) == "So" for character in data)
    if not has_pictograph and any(_is_ordinary(words) for words in _readings(data)):
        return ORDINARY
    return UNCLASSED


@lru_cache(maxsize=10_000)
def kinds_of(data: str) -> tuple[str, ...]:
    """Return the names of the kinds that a short name of data has a term for, and of all broader kinds."""
    return tuple(sorted({kind for sense in _senses(data) for kind in _lineage(sense.kind)}))


def protected_kinds(text: str) -> frozenset[str]:
    """Return the names of the protected kinds that a sentence names, or of which it holds a value.

    A word with an everyday sense counts only if it is somebody's ("my PIN"), or is joined to another term by "and" or
    "or" ("age and race"), or is the whole text.
    """
    senses = _literal_senses(text)
    for words in _readings(text):
        matches = _matches(words)
        term_ends = {match.end for match in matches}
        for start, end, sense in matches:
            previous = words[start - 1] if start else ""
            is_listed = previous in _CONJUNCTIONS and start - 1 in term_ends and _ends_item(words, end)
            if not sense.is_ambiguous or previous in _OWNERS or is_listed or end - start == len(words):
                senses.add(sense)
    return frozenset(sense.kind for sense in senses if sense.data_class != ORDINARY)


def mentions(text: str, phrase: str) -> bool:
    """Return whether the text has the phrase, a synonym of it, or a term for something narrower.

    This is the broad match for refusing rules, so a word with an everyday sense counts wherever it stands.
    """
    runs = _phrase_forms(phrase)
    if any(has_run(words, run) for words in _readings(text) for run in runs):
        return True
    wanted = _phrase_senses(phrase)
    return any(_includes(broad, sense) for sense in _senses(text) for broad in wanted)


def has_broader_term(text: str, data: str) -> bool:
    """Return whether a sentence has a term that takes in the data, as "Use my location" does "City"."""
    return any(_includes(broad, narrow) for broad in _senses(text) for narrow in _senses(data))


def is_known_term(phrase: str) -> bool:
    """Return whether the phrase, apart from generic words such as "my" and "data", is a term of some kind."""
    return bool(_phrase_senses(phrase))


@cache
def _lexicon() -> dict[tuple[str, ...], set[_Sense]]:
    """Return the senses of each term, by its stems. A term of several words is also listed as one word."""
    lexicon = defaultdict(set)
    for kind in kinds.KINDS:
        for group, synonyms in enumerate(kind.terms.split(", ")):
            for term in synonyms.split("|"):
                sense = _Sense(kind.name, group, term.startswith("?"))
                lexicon[stems(term)].add(sense)
                if " " in term:
                    lexicon[stems(term.replace(" ", ""))].add(sense)
    for kind in kinds.KINDS:
        lexicon.setdefault(stems(kind.name), {_Sense(kind.name, 0)})
    return dict(lexicon)


@cache
def _prefixes() -> frozenset[tuple[str, ...]]:
    return frozenset(term[:length] for term in _lexicon() for length in range(1, len(term) + 1))


@lru_cache(maxsize=256)
def _readings(text: str) -> frozenset[tuple[str, ...]]:
    """Return the text's stems with and without splitting at capitals, which suits "userEmail" but not "LinkedIn"."""
    return frozenset({stems(text), stems(text.lower())})


@lru_cache(maxsize=256)
def _matches(words: tuple[str, ...]) -> tuple[_Match, ...]:
    """Return the terms among the words.

    A longer term hides the ordinary and ambiguous terms inside it, as "email address" hides "address". Nothing hides a
    term that is plainly protected.
    """
    lexicon, prefixes = _lexicon(), _prefixes()
    matches = []
    covered_to = 0
    for start in range(len(words)):
        longest = start
        while longest < len(words) and words[start : longest + 1] in prefixes:
            longest += 1
        for end in range(longest, start, -1):
            senses = lexicon.get(words[start:end], set())
            for sense in senses:
                if end > covered_to or (sense.data_class != ORDINARY and not sense.is_ambiguous):
                    matches.append(_Match(start, end, sense))
            if senses:
                covered_to = max(covered_to, end)
    return tuple(matches)


def _senses(text: str) -> set[_Sense]:
    return _literal_senses(text) | {match.sense for words in _readings(text) for match in _matches(words)}


def _literal_senses(text: str) -> set[_Sense]:
    plain = unicodedata.normalize("NFKC", text)
    return {_Sense(kind, 0) for kind, pattern in _LITERAL_VALUES.items() if pattern.search(plain)}


def _ends_item(words: tuple[str, ...], end: int) -> bool:
    """Return whether an item of a list can end here, as in "name and PIN to them" but not "note and pin it"."""
    return end == len(words) or words[end] in (*_CONJUNCTIONS, "to", "with")


def _is_ordinary(words: tuple[str, ...]) -> bool:
    covered = {position for match in _matches(words) for position in range(match.start, match.end)}
    others = [word for position, word in enumerate(words) if position not in covered]
    return bool(covered) and all(word in _MODIFIERS or _SHORT_NUMBER.fullmatch(word) for word in others)


def _phrase_forms(phrase: str) -> set[tuple[str, ...]]:
    """Return the phrase's stems as typed, and without generic words. A form may be empty."""
    readings = _readings(phrase)
    return {*readings, *(tuple(word for word in words if word not in _GENERIC) for words in readings)}


def _phrase_senses(phrase: str) -> set[_Sense]:
    """Return the senses of the phrase. "My contact details" has those of "contact details" and of "contact"."""
    forms = _phrase_forms(phrase)
    for words in _readings(phrase):
        forms.update(
            words[start:end] for start, end, _ in _matches(words) if _GENERIC.issuperset(words[:start] + words[end:])
        )
    return {sense for form in forms for sense in _lexicon().get(form, ())}


def _includes(broad: _Sense, narrow: _Sense) -> bool:
    if broad.group == 0:
        return broad.kind in _lineage(narrow.kind)
    return (broad.kind, broad.group) == (narrow.kind, narrow.group)


@cache
def _lineage(kind: str) -> frozenset[str]:
    """Return the names of the kind and of all broader kinds."""
    return frozenset({kind}).union(*map(_lineage, _KINDS[kind].parents))
