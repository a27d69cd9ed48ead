"""The telling words of a text, and short names for long texts."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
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
_FILLERS = frozenset(
    "above after ask asked before below best between consider describe describes don't during e.g etc even ever "  # noqa: SIM905
    "example feel general get given here got i'd i'll i've it's just like made make many more nearly now number "
    "often only other over own really same say see select shown such think through throughout today under up use "
    "used using versus want whether while without yourself myself".split()
)
"""Words that help to compare questions, but name no topic."""
_LINKS = frozenset({"of", "and", "or"})
_DETERMINERS = frozenset({"a", "an", "the", "your", "my", "their", "this", "these", "what", "which", "following"})
_BEFORE_A_VERB = frozenset({"i", "you", "we", "they", "it", "that", "would", "will", "can", "could", "should", "be"})
_AFTER_NO_TOPIC = frozenset({"a", "an", "the", "your", "my", "me", "their", "these", "about"})
"""The word before one of these is a verb, or is like "details" in "details about"."""
_NOT_NOUNS = ("ted", "ded", "med", "ned", "sed", "ged", "ally", "tly", "ely")
_AFTER_A_DETERMINER = 1.3
_AT_THE_START = 1.35
_FOR_EACH_BREAK = 0.45
_TYPICAL_OVERLAP = 0.75
"""As a share of the median text's."""


@lru_cache(maxsize=50_000)
def content_words(text: str) -> tuple[str, ...]:
    """Return the folded words that carry meaning."""
    return tuple(word for word in _WORD.findall(fold(text)) if word not in _STOP_WORDS and len(word) > 1)


def telling_words(text: str) -> list[str]:
    """Return the folded words that could name a topic."""
    return [word for word in content_words(text) if _is_telling(word)]


def without_determiner(phrase: str) -> str:
    """Return "bank" for the folded phrase "a bank" or "your bank"."""
    first, _, rest = phrase.partition(" ")
    return rest if rest and first in _DETERMINERS else phrase


def typical_text(texts: Sequence[str]) -> str:
    """Return the shortest of the texts that share about as many words with the others as most do."""
    word_sets = [set(content_words(text)) for text in texts]
    holders = Counter(word for words in word_sets for word in words)
    overlaps = [sum(holders[word] - 1 for word in words) / max(len(words), 1) for words in word_sets]
    least = _TYPICAL_OVERLAP * statistics.median(overlaps)
    return min((text for text, overlap in zip(texts, overlaps, strict=True) if overlap >= least), key=len)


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


def key_phrases(text: str, longest: int, weight: Callable[[str], float]) -> list[str]:
    """Return the runs of whole words that have at most `longest` characters, the best name for the text first.

    A run scores the weights of its folded words, less where it does not read as a whole noun phrase.
    """
    scores: dict[str, float] = {}
    for clause in _CLAUSE_END.split(text):
        matches = list(_WORD.finditer(clause))
        words = [fold(match[0]) for match in matches]
        telling = [place for place, word in enumerate(words) if _is_telling(word)]
        for number, first in enumerate(telling):
            total = 0.0
            for size, last in enumerate(telling[number:], 1):
                phrase = clause[matches[first].start() : matches[last].end()]
                if len(phrase) > longest:
                    break
                total += weight(words[last])
                score = total / math.sqrt(size) * _wholeness(words, first, last)
                is_opening = text.startswith(phrase)
                scores[phrase] = max(scores.get(phrase, 0), score * (_AT_THE_START if is_opening else 1))
    return sorted(scores, key=lambda phrase: -scores[phrase])


def _is_telling(word: str) -> bool:
    return len(word) > 1 and word not in _STOP_WORDS and word not in _FILLERS


def _wholeness(words: Sequence[str], first: int, last: int) -> float:
    """How much the words from `first` to `last` look like a noun phrase, judged by the small words around them."""
    before = words[first - 1] if first else ""
    after = words[last + 1] if last + 1 < len(words) else ""
    goes_on = _is_telling(after) and not after.endswith(_NOT_NOUNS)
    breaks = [_is_telling(before), goes_on, before in _BEFORE_A_VERB, words[last].endswith(_NOT_NOUNS)]
    breaks.append(after in _AFTER_NO_TOPIC)
    breaks += [not _is_telling(word) and word not in _LINKS for word in words[first:last]]
    return (_AFTER_A_DETERMINER if before in _DETERMINERS else 1) * _FOR_EACH_BREAK ** sum(breaks)


def abbreviations(texts: Sequence[str], longest: int) -> dict[str, str]:
    """Return a name for each text: itself if it is short, or else a phrase that no other has, between ellipses."""
    rarity, folded = Rarity(texts), [fold(text) for text in texts]
    return {text: abbreviation(text, folded, rarity, longest) for text in texts}


def abbreviation(text: str, folded_texts: Sequence[str], rarity: Rarity, longest: int) -> str:
    for limit in (longest, 2 * longest):
        if len(text) <= limit + longest // 2:
            return text
        for phrase in key_phrases(text, limit, rarity):
            if sum(fold(phrase) in other for other in folded_texts) == 1:
                return (
                    f"{'' if text.startswith(phrase) else ELLIPSIS}{phrase}{'' if text.endswith(phrase) else ELLIPSIS}"
                )
    return text


def shortened(text: str, longest: int) -> str:
    """Return the text, or as many of its first words as fit and an ellipsis."""
    if len(text) <= longest:
        return text
    words = text[: longest + 1].split(" ")[:-1] or [text[:longest]]
    # It stops before a quotation, which could not be closed, and on a word that carries meaning.
    words = " ".join(words).partition(' "')[0].split(" ")
    telling = [place for place, word in enumerate(words) if word.lower() not in _STOP_WORDS]
    return " ".join(words[: max(telling, default=len(words)) + 1]).rstrip(",:;") + ELLIPSIS


def is_named_by(name: str, text: str) -> bool:
    """Return whether a folded name, which may be an abbreviation, stands for a folded text."""
    if name == text:
        return True
    phrase = name.strip(ELLIPSIS)
    return phrase != name and bool(phrase) and phrase in text
