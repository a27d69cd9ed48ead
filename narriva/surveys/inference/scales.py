"""Puts English labels in scale order, where their words tell it."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from itertools import combinations

from narriva.surveys.inference import quantities
from narriva.surveys.labels import is_no_answer, is_off_scale, number
from narriva.text import fold

Places = list[float | None]
_LADDERS = (
    ("^yes$|^true$", "^maybe$|^it depends$|^sometimes$", "^no$|^false$"),
    (
        "never", "almost never|hardly ever|very rarely", "rarely|seldom|not (very )?often",
        "occasionally|once in a while", "sometimes|some of the time", "half (of )?the time",
        "often|frequently|regularly", "very (often|frequently)", "usually|most of the time", "(almost|nearly) always",
        "always|all (of )?the time|every time|constantly",
    ),
    (
        "none|nothing|not at all|no", "very little|hardly any|not (too |very )?much", "(only )?a little|a few|little",
        "some|somewhat", "moderate(ly)?", "a fair amount|quite a (bit|lot)", "a lot|much|many|most",
        "a great deal|very much", "all|all or almost all|completely",
    ),
    (
        "no|none|zero", "very (low|little)|minimal", "low|little|limited|basic|beginner|novice",
        "medium|moderate|average|intermediate|some", "high|good|advanced", "very (high|good)",
        "full|complete|expert|extensive",
    ),
    (
        "(less than|some|no|did not \\w+) (an? )?high ?school( diploma| degree)?|primary|no formal",
        "high ?school|secondary|ged", "vocational|trade", "some (college|university)", "associate'?s?",
        "bachelor.?s?|college (graduate|degree)|undergraduate", "master.?s?|(post-?)?graduate( degree|/professional)",
        "doctora(te|l)|ph\\.?d",
    ),
)  # fmt: skip
_DEGREES = {
    "slightly|a (little|bit)|mildly|lean(ing)?|among": 0.5,
    "somewhat|partly|partially|tend to|rather|probably": 1,
    "moderately": 1.3,
    "fairly|quite|mostly|pretty": 1.6,
    "very( much)?|a lot|a great deal|strongly|highly|much|definitely|far": 3,
    "extremely|completely|totally|absolutely|entirely|fully|perfectly": 4,
}
_PLAIN_DEGREE = 2
_NOT_VERY = -0.4
_NOT_AT_ALL = -5
_OPPOSITES = (
    ("oppose|against", "support|favou?r"), ("poor|bad", "good|well"), ("worse", "better"), ("low(er)?", "high(er)?"),
    ("liberal|left", "conservative|right"), ("negative(ly)?", "positive(ly)?"), ("difficult|hard", "easy"),
    ("false", "true"), ("less", "more"), ("first", "last"), ("weak", "strong"), ("decreased?", "increased?"),
    ("harmful", "beneficial|helpful"), ("useless", "useful"), ("small", "large"), ("no", "yes"),
)  # fmt: skip
_SUPERLATIVES = {"excellent": "extremely good", "terrible": "extremely bad", "awful": "extremely bad"}
_MIDDLE = re.compile(
    r"\b(neither|neutral|middle|undecided|the same|equally|might or might not)\b"
    r"|^(fair|average|moderate|ok|okay|medium)$"
)
_NEGATION = re.compile(r"\b(?:not|don't)( at all| too| very| so| that| really)?\b( at all)?")
_PREFIX = re.compile(r"(un|dis|in|im|ir|il|non|mis)-?(?=\w{4})")
_NEVER_OFFERED = re.compile(r"\W*(off-?line|not online|non-?(internet )?users?)( \(.*\))?\W*")
_ASKS_FOR_A_DEGREE = re.compile(r"\bhow (?!(do|did|does|would|will|can|should|is|are|was|have)\b)|extent|\brate\b")
_NAMES_A_DEGREE = re.compile(
    r"\b(very|somewhat|slightly|extremely|strongly|fairly|quite|rather|mostly|never|always|often|rarely"
    r"|neutral|neither"
    r"|more|less|\w*agree|sehr|eher|gar nicht|überhaupt|ziemlich|voll|weder|très|plutôt|assez|du tout|tout à fait|muy"
    r"|bastante|poco|totalmente|molto|abbastanza|muito|pouco|zeer|helemaal|tamelijk)\b"
)
_ASKS_IN_ENGLISH = re.compile(r"\b(which|what|who|where|why|when|how|you|your|the|should|may)\b")


def in_order(labels: Iterable[str]) -> tuple[tuple[str, ...], bool]:
    """Return the labels in scale order or else in the alphabet's, with those off the scale last, and if it is a scale.

    The order in which they came never counts, since it may tell what the first rows of a file answered.
    """
    return _in_order(tuple(sorted(labels, key=lambda label: (fold(label), label))))


def looks_ordered(options: Sequence[str]) -> bool:
    """Return whether options that a file lists in some order are a scale, and not just a list."""
    on_scale = [label for label in options if not is_off_scale(label)]
    parts = (on_scale, on_scale[1:-1], *(combinations(on_scale, len(on_scale) - 1) if 3 < len(on_scale) < 10 else ()))
    return any(len(part) >= min(3, len(on_scale)) and in_order(part)[1] for part in parts)


def may_be_a_scale(text: str, options: Sequence[str]) -> bool:
    """Return whether options whose order is unknown may have one. Only English wording can rule that out."""
    on_scale = [fold(label) for label in options if not is_off_scale(label)]
    if len(on_scale) < 3:
        return False
    wording = fold(text)
    return names_degrees(on_scale) or bool(_ASKS_FOR_A_DEGREE.search(wording)) or not _ASKS_IN_ENGLISH.search(wording)


def names_degrees(labels: Sequence[str]) -> bool:
    """Return whether several labels have a word such as "very", in one of the commoner European languages."""
    return sum(bool(_NAMES_A_DEGREE.search(fold(label))) for label in labels) > 1


def never_offered(labels: Sequence[str]) -> list[str]:
    """Return the labels, such as "Offline" beside a scale, that mark who was not asked."""
    marks = [label for label in labels if _NEVER_OFFERED.fullmatch(fold(label))]
    if not marks:
        return []
    others = [label for label in labels if label not in marks and not is_no_answer(label)]
    is_a_choice = any(re.search(r"on-?line|\busers?\b", fold(label)) for label in others)
    return marks if not is_a_choice and looks_ordered(others) else []


@lru_cache(maxsize=1000)
def _in_order(labels: tuple[str, ...]) -> tuple[tuple[str, ...], bool]:
    on_scale = [label for label in labels if not is_off_scale(label)]
    off_scale = list(filter(is_off_scale, labels))
    folded = [fold(label) for label in on_scale]
    for system in _SYSTEMS if len(on_scale) > 1 else ():
        places = system(folded)
        if None not in places and len(set(places)) == len(places):
            return (*(label for _, label in sorted(zip(places, on_scale, strict=True))), *off_scale), True
    return (*on_scale, *off_scale), False


def _each(place: Callable[[str], float | None], labels: list[str]) -> Places:
    return [place(label) for label in labels]


def _amounts(labels: list[str]) -> Places:
    """Return each label's amount, if the labels differ by little else: "Plan 9 from Outer Space" is no quantity."""
    wordy = any(len(re.findall(r"[a-z]+", label)) > 8 for label in labels)
    named = len({first_word[0] for label in labels if (first_word := re.match(r"[a-z]{3,}", label))}) > 4
    return [None] if wordy or named else _each(quantities.amount, quantities.with_shared_unit(labels))


def _rung(ladder: Sequence[str], label: str) -> float | None:
    """Return the place of the rung that the label names first. Of two that start together, the longer counts."""
    mentions = [
        (match.start(), -len(match[0]), place)
        for place, rung in enumerate(ladder)
        for phrase in re.split(r"\|(?![^(]*\))", rung)
        if (match := re.search(rf"\b(?:{phrase})\b", label))
    ]
    return min(mentions)[2] if mentions else None


def _graded(labels: list[str]) -> Places:
    """Place degrees of one quality and of its opposite, such as "somewhat agree" and "strongly disagree"."""
    parts = [None if _MIDDLE.search(label) else _degree(_SUPERLATIVES.get(label, label)) for label in labels]
    vocabulary = {word for part in parts if part for word in part[1]}
    places: Places = []
    qualities = set()
    for part in parts:
        degree, words = part or (0.0, [])
        signed = [_polarity(word, vocabulary) for word in words]
        places.append(degree * (-1) ** sum(negative for _, negative in signed))
        if words:
            qualities.add(frozenset(word for word, _ in signed))
    return places if len(qualities) <= 1 else [None]


def _graded_against_codes(labels: list[str]) -> Places:
    """Place labels by their words, if their numbers plainly break that order: "Agree (5)", "Somewhat agree (8)"."""
    codes = [code for label in labels if (code := quantities.point(label)) is not None]
    wordings = [re.sub(r"\(?[-+]?\d+\)?[.:= ]*", "", label).strip() for label in labels]
    if len(codes) < len(labels) or not all(wordings):
        return [None]
    degrees = [degree for degree in _graded(wordings) if degree is not None]
    if len(degrees) < len(labels):
        return [None]
    steps = [later - earlier for (_, earlier), (_, later) in combinations(sorted(zip(codes, degrees, strict=True)), 2)]
    # Close degrees, such as "fairly" and "moderately", may stand either way round.
    rising, falling = sum(step >= 1 for step in steps), sum(step <= -1 for step in steps)
    if not rising or not falling:
        return [None]
    return [degree if rising >= falling else -degree for degree in degrees]


def _degree(label: str) -> tuple[float, list[str]]:
    """Return how strong a label is, which is below zero if it says "not", and the label's other words."""
    label = re.sub(r"\(.*\)", "", label)
    degree = float(_PLAIN_DEGREE)
    if negation := _NEGATION.search(label):
        if "at all" in label:
            degree = _NOT_AT_ALL
        elif negation[1]:
            degree = _NOT_VERY
        else:
            degree = -degree
        label = label.replace(negation[0], " ").replace("at all", " ")
    for pattern, strength in _DEGREES.items():
        label, matches = re.subn(rf"\b({pattern})\b", " ", label)
        if matches:
            degree = strength if degree > 0 else -strength
    return degree, [word for word in re.findall(r"[\w'-]+", label) if word not in ("i", "do", "the", "a", "yes")]


def _polarity(word: str, vocabulary: set[str]) -> tuple[str, bool]:
    """Return the quality that the word names, and whether it names its opposite, as "unsafe" does of "safe"."""
    for low, high in _OPPOSITES:
        if re.fullmatch(f"{low}|{high}", word):
            return high, bool(re.fullmatch(low, word))
    bare = _PREFIX.sub("", word, count=1)
    return (bare, True) if bare != word and bare in vocabulary and _PREFIX.match(word) else (word, False)


_SYSTEMS: tuple[Callable[[list[str]], Places], ...] = (
    partial(_each, number),
    partial(_each, quantities.rate),
    _graded_against_codes,
    partial(_each, quantities.point),
    _amounts,
    partial(_each, partial(_rung, _LADDERS[0])),
    _graded,
    *(partial(_each, partial(_rung, ladder)) for ladder in _LADDERS[1:]),
)
