"""Reduce text to words that can be compared, however they were typed."""

import re
import unicodedata
from functools import lru_cache

# Latin, Greek and Cyrillic accents, then the letters and marks that print as nothing.
_DROPPED = re.compile("[\u0300-\u036f\u115f\u1160\u17b4\u17b5\u180b-\u180f\ufe00-\ufe0f\U000e0100-\U000e01ef]")
_PLAIN_LETTERS = {"ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "\u0131": "i", "\u02bc": "'", "’": "'", "‘": "'"}
_ENDING = re.compile(r"(?<=\w)(?:'s\b|\(e?s\))", re.IGNORECASE)
_DOTTED_LETTERS = re.compile(r"(?<![^\W_])[A-Za-z](?:\.[A-Za-z](?![^\W_]))+")
# The second branch splits "APIKey" and leaves "SSNs" whole.
_CAMEL_BOUNDARY = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s(?![a-z]))[a-z])")
_DIGIT_BOUNDARY = re.compile(r"(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[A-Za-z])")
_SEPARATOR = re.compile(r"[.'()]")
_EMAIL = re.compile(r"\be +(?=mail)")
_ARTICLE = re.compile(r"^(?:a|an|the|my|your) ", re.IGNORECASE)
_NOT_PLURAL = frozenset({"aids", "as", "does", "gps", "has", "his", "ios", "is", "news", "sms", "this", "us", "was"})
_IRREGULAR = {
    "children": "child",
    "feet": "foot",
    "lives": "life",
    "men": "man",
    "people": "person",
    "teeth": "tooth",
    "wives": "wife",
    "women": "woman",
}


def stems(text: str) -> tuple[str, ...]:
    """Return the words of the text, ignoring case, accents, punctuation, possessives and plurals.

    Names in snake_case, camelCase and kebab-case are split. A stem is for comparing, and need not be a real word.
    """
    plain = "".join(map(_plain_character, unicodedata.normalize("NFKD", text)))
    plain = _ENDING.sub("", unicodedata.normalize("NFC", plain))
    plain = _DOTTED_LETTERS.sub(lambda letters: letters[0].replace(".", ""), plain)
    for boundary in (_CAMEL_BOUNDARY, _DIGIT_BOUNDARY, _SEPARATOR):
        plain = boundary.sub(" ", plain)
    return tuple(map(_stem, _EMAIL.sub("e", plain.casefold()).split()))


def contains(text: str, phrase: str) -> bool:
    """Return whether the phrase's stems occur in a row in the text's. A phrase without words occurs nowhere."""
    return has_run(stems(text), stems(phrase))


def without_article(name: str) -> str:
    """Return the name without a leading "the", "your" or the like."""
    return _ARTICLE.sub("", name)


def has_run(words: tuple[str, ...], run: tuple[str, ...]) -> bool:
    """Return whether the stems of `run`, of which there must be at least one, occur in a row in `words`."""
    return bool(run) and f" {' '.join(run)} " in f" {' '.join(words)} "


@lru_cache(maxsize=4096)
def _plain_character(character: str) -> str:
    """Return nothing for an accent or an invisible character, and a space for one that separates words."""
    if character in _PLAIN_LETTERS:
        return _PLAIN_LETTERS[character]
    if character.isspace():
        return " "
    category = unicodedata.category(character)
    if category in ("Cc", "Cf") or _DROPPED.match(character):
        return ""
    return character if category[0] in "LMN" or _SEPARATOR.match(character) else " "


def _stem(word: str) -> str:
    """Return the form that the singular and the plural of an English noun share."""
    word = _IRREGULAR.get(word, word)
    if len(word) < 3 or word in _NOT_PLURAL:
        return word
    if word.endswith("sis"):
        return word[:-2]
    if word.endswith("s") and not word.endswith("ss"):
        word = word[:-1]
    if len(word) > 3 and word.endswith("ie"):
        return word[:-2] + "y"
    if len(word) > 3 and word.endswith(("se", "xe", "che", "she", "oe")):
        word = word[:-1]
    # "Status" has lost its "s" above, so "statuses" must lose it too.
    if len(word) > 4 and word.endswith(("us", "as")):
        return word[:-1]
    return word
