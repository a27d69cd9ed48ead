"""The telling words of a text, and short names for long texts."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from narriva.text import fold

ELLIPSIS = "…"
_STEM_LENGTH = 5
"""Words that begin alike for this long count as one."""
_WORD = re.compile(r"[^\W_]+(?:['’-][^\W_]+)*")
_CLAUSE_END = re.compile(r"[^\w\s'’&/-]")
_STOP_WORDS = frozenset(
    "a about all also am an and any are as at be been but by can could did do does each following for from had has "  # noqa: SIM905
    "have he her him his how i i'm if in into is it its may me might most much my no not of on or our please she "
    "should so some than that the their them then there these they this those to us very was we were what when where "
    "which who why will with would you your".split()
)


@lru_cache(maxsize=50_000)
def content_words(text: str) -> tuple[str, ...]:
    """Return the folded words that carry meaning."""
    return tuple(word for word in _WORD.findall(fold(text)) if word not in _STOP_WORDS and len(word) > 1)


class Rarity:
    """The inverse document frequency of words among some texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        distinct = set(texts)
        self._holders = Counter(word for text in distinct for word in set(content_words(text)))
        self._most = 1 + math.log(1 + len(distinct))

    def __call__(self, word: str) -> float:
        return self._most - math.log(1 + self._holders.get(word, 0))

    def unit_vector(self, text: str) -> dict[str, float]:
        weights = {word[:_STEM_LENGTH]: self(word) for word in content_words(text)}
        norm = math.hypot(*weights.values())
        return {word: weight / norm for word, weight in weights.items()}

    def key_phrases(self, text: str, longest: int) -> list[str]:
        """Return the runs of whole words in the text that have at most `longest` characters, most telling first."""
        scores: dict[str, float] = {}
        for clause in _CLAUSE_END.split(text):
            words = [word for word in _WORD.finditer(clause) if content_words(word[0])]
            for place, first in enumerate(words):
                score = 0.0
                for last in words[place:]:
                    phrase = clause[first.start() : last.end()]
                    if len(phrase) > longest:
                        break
                    score += self(fold(last[0]))
                    scores[phrase] = score - len(phrase) / longest
        return sorted(scores, key=lambda phrase: -scores[phrase])


def abbreviations(texts: Sequence[str], longest: int) -> dict[str, str]:
    """Return a name for each text: itself if it is short, or else a phrase that no other has, between ellipses."""
    rarity, folded = Rarity(texts), [fold(text) for text in texts]
    return {text: abbreviation(text, folded, rarity, longest) for text in texts}


def abbreviation(text: str, folded_texts: Sequence[str], rarity: Rarity, longest: int) -> str:
    for limit in (longest, 2 * longest):
        if len(text) <= limit + longest // 2:
            return text
        for phrase in rarity.key_phrases(text, limit):
            if sum(fold(phrase) in other for other in folded_texts) == 1:
                return (
                    f"{'' if text.startswith(phrase) else ELLIPSIS}{phrase}{'' if text.endswith(phrase) else ELLIPSIS}"
                )
    return text


def shortened(text: str, longest: int) -> str:
    """Return the text, or as many of its first words as fit and an ellipsis."""
    if len(text) <= longest:
        return text
    return text[:longest].partition(' "')[0].rsplit(" ", 1)[0].rstrip(",:") + ELLIPSIS


def is_named_by(name: str, text: str) -> bool:
    """Return whether a folded name, which may be an abbreviation, stands for a folded text."""
    if name == text:
        return True
    phrase = name.strip(ELLIPSIS)
    return phrase != name and bool(phrase) and phrase in text
