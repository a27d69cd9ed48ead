"""Tells whether wording is in one of the languages whose sensitive words `topics.py` lists."""

import re
from functools import cache, lru_cache

from spellchecker import SpellChecker

from narriva.surveys.inference.names import unaccented

_LEAST_ENGLISH_SHARE = 0.6
_SHORTEST_TELLING_WORD = 3
"""In letters. Shorter words, such as "to" and "on", occur in many languages."""
_ENGLISH = re.compile(r"\b(the|you|your|with|would|should|how|what|which|this|that|when|their)\b")
# Words that other languages use too, such as "du", "de" and "la", are left out.
_FUNCTION_WORDS = re.compile(
    r"\b(sie|ihre?[nmr]?|ich|und|nicht|eine[nmr]?|ein|das|wie|welche[nmrs]?|darf|durfen|fur|von|auf|sind|[dm]eine?[nmr]?"
    r"|vous|votre|vos|une|des|pour|avec|dans|quel(le)?s?|peut|sont|aux"
    r"|usted|los|las|cual(es)?|puede|tiene|sus|tus|datos|estas?|cuant[oa]s?"
    r"|che|della|delle|degli|gli|sono|tuo|tuoi|suo|suoi|quale|quanto|puo|dati|il tuo|la tua|la sua"
    r"|voce|seus?|suas|uma|nao|pode|dados|qual e|a sua"
    r"|uw|jouw|een|het|niet|heeft|hebt|bent|zou|welke|hoe|voor|mijn|zijn)\b"
)


def is_in_another_script(text: str) -> bool:
    """Return whether the text has letters that none of the known languages uses, and is not English."""
    has_other_letters = any(letter.isalpha() and letter > "ÿ" and letter not in "œŒ" for letter in text)
    return has_other_letters and not _ENGLISH.search(text.casefold())


@lru_cache(maxsize=20_000)
def is_in_a_known_language(text: str) -> bool:
    """Return whether the text has a known language's function words, or consists mostly of English words."""
    wording = unaccented(text)
    if _ENGLISH.search(wording) or _FUNCTION_WORDS.search(wording):
        return True
    words = [word for word in re.findall(r"[^\W\d_]+", wording) if len(word) >= _SHORTEST_TELLING_WORD]
    english = [word for word in words if word in _english_dictionary()]
    return len(english) > _LEAST_ENGLISH_SHARE * len(words)


@cache
def _english_dictionary() -> SpellChecker:
    return SpellChecker(language="en")
