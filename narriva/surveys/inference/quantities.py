"""Reads the size that a label names: a number, a range, a length of time, or how often."""

import math
import re

_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_COUNTS = {word: float(value) for value, word in enumerate(_WORDS)} | {
    "once": 1, "twice": 2, "couple": 2.1, "other": 2, "few": 3.1, "several": 4.1, "multiple": 4.2, "many": 8.1,
    "half": 0.5,
}  # fmt: skip
_DAYS = {
    "second": 1 / 86400, "minute": 1 / 1440, "min": 1 / 1440, "hour": 1 / 24, "hr": 1 / 24, "day": 1, "week": 7,
    "fortnight": 14, "month": 30, "quarter": 91, "year": 365, "yr": 365,
}  # fmt: skip
_ADVERBS = {"hourly": "hour", "daily": "day", "weekly": "week", "monthly": "month", "quarterly": "quarter"}
_ADVERBS |= {"yearly": "year", "annually": "year", "fortnightly": "fortnight", "everyday": "day"}
_COUNT = re.compile(rf"(\d+(?:[,. ]\d{{3}}\b)*(?:\.\d+)?)(k\b)?|\b({'|'.join(_COUNTS)})\b")
_UNIT = re.compile(rf"(?<![a-z])({'|'.join(_DAYS)})s?\b")
_BELOW = re.compile(r"^\W*(less|fewer|under|below|younger|up to|almost|nearly)\b|^<|^≤|or (less|fewer|under|younger)")
_ABOVE = re.compile(r"^\W*(more|over|above|older|longer|greater)\b|^>|^≥|\+|(or|and) (more|over|older|above|longer)")
_NOTHING = re.compile(r"(i )?(have )?(never|none|no time|not at all|nothing)\b.*")
_POINT = re.compile(r"\(?([-+]?\d+)\)?(?:$|[ .:=)]+(?![\d\s,.]|- ?\W?\d|to \W?\d))|.*\(([-+]?\d+)\)$")


def point(label: str) -> float | None:
    """Return the number of a scale point, as in "7 = very much" or "Agree (4)"."""
    match = None if _UNIT.search(label) else _POINT.match(label)
    return float(match[1] or match[2]) if match else None


def amount(label: str) -> float | None:
    """Return where a range starts, nudged for "less than" and "more than". Time is in days."""
    if _NOTHING.fullmatch(label):
        return -math.inf
    count, unit = _COUNT.search(label), _UNIT.search(label)
    if not count and not unit:
        return None
    # "Up to 5" ends where "5 to 9" starts, and "more than 5" starts after "5".
    return _value(count) * (_DAYS[unit[1]] if unit else 1) * (1 + _nudge(label)) + _nudge(label) * 1e-6


def with_shared_unit(labels: list[str]) -> list[str]:
    """Return the labels with their one unit of time added to any number that lacks it, as "65 and older" may."""
    units = {unit for label in labels for unit in _UNIT.findall(label)}
    if len(units) != 1:
        return labels
    [unit] = units
    return [f"{label} {unit}" if _COUNT.search(label) and not _UNIT.search(label) else label for label in labels]


def rate(label: str) -> float | None:
    """Return how many times a day the label stands for, or None if it is no frequency."""
    if _NOTHING.fullmatch(label):
        return -math.inf
    if rare := re.fullmatch(r"(less (often|frequently)|rarely|seldom|hardly ever)|(almost )?constantly", label):
        return 1e-9 if rare[1] else math.inf
    for adverb, unit in _ADVERBS.items():
        label = re.sub(rf"\b{adverb}\b", f"a {unit}", label)
    period = re.search(
        rf"\b(?:an?|per|every|each|most)\b([^,]*?){_UNIT.pattern}", re.sub(r"a (few|couple)", r"\1", label)
    )
    if not period or not re.search(r"once|twice|times?\b|every|each|days\b|^(\w+ (than )?)?an? ", label):
        return None
    times = _value(_COUNT.search(period.string[: period.start()]))
    return times / (max(_value(_COUNT.search(period[1])), 0.1) * _DAYS[period[2]]) * (1 + _nudge(label))


def _value(count: re.Match[str] | None) -> float:
    if count is None:
        return 1
    if count[3]:
        return _COUNTS[count[3]]
    return float(re.sub(r"[,. ](?=\d{3}\b)", "", count[1])) * (1000 if count[2] else 1)


def _nudge(label: str) -> float:
    """Return a small step down for "less than", up for "more than", and otherwise zero."""
    if _BELOW.search(label):
        return -1e-3
    return 1e-3 if _ABOVE.search(label) else 0
