"""What a column's name, or the look of its values, says about it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from narriva.text import words

IDENTIFYING = "could identify a person"
_WEIGHT = re.compile(
    r"((survey|sample|sampling|final|post ?strat\w*|raked?|person|design|base|p|f) ?)?(weights?|wt|wgt|wght)"
    r"( ?(w? ?\d+|final|all|pop\w*|\w{1,3}))*"
)
_IDENTIFIER = re.compile(
    r"(\w+ )?((respondent|resp|response|participant|user|subject|case|worker|session|panel(ist)?) ?)?(p|ps|uu|gu)?id"
    r"|respondent|participant|subject|qkey|(respondent|participant|subject|case) (no|number|code)"
)
_PERSONAL_ID = re.compile(r".*(prolific|worker|m ?turk|panel|psid|student|employee|mail|user ?name).*")
_PERSONAL = re.compile(
    r"((what is|please (enter|provide|give|type)) )?(your |recipient ?|contact )?(((first|last|full|user|sur|given"
    r"|family) ?)?name|e ?mail( ?address)?|ip( ?addr(ess)?)?|(phone|telephone|mobile|cell)( ?(phone|number))*|(zip"
    r"|post(al)?) ?(code)?|(location ?)?(lat(itude)?|long?(itude)?|lng|accuracy)|((home|street|postal) )?address( \d)?"
    r"|(date of birth|birth ?date|dob)|(prolific|worker|m ?turk|student) ?(p?id|number)|external (data )?reference"
    r"|token|ssn|city|town|contact (info\w*|details))"
)
_BOOKKEEPING = {
    "a time or a timer": (
        r"time( ?stamp)?|date( ?(stamp|submitted|started|created|modified|last action))?|submit ?date|(total|group"
        r"|question|completion|response|reaction) time\b.*|((interview|int|survey) )?((start(ed)?|end(ed)?"
        r"|recorded)( ?(date|time|at))?|dur(ation)?( in| sec\w*| min\w*)*|length)|.*\b(first click|last click"
        r"|page submit|click count|timer|timing|rt)( \d+)?"
    ),
    "a display order": r".*\bdisplay order\b.*|do (q|bl|br) .*|fl \d+ do\b.*|(question|item|block) order",
    "about the interview, not an answer": (
        r"status|response (type|set)|progress|finished|completed?|distribution channel|((user|start|int"
        r"|interview) )?lang(uage)?|last ?page|seed|ref(errer)? ?url|collector id|custom data( \d)?|(q )?(recaptcha"
        r"|relevant id|ballot|duplicate|data policy|straightlining|unanswered|terminate)\w*( \w+)*"
        r"|browser meta info .*|user agent|device type|mode|intid|interviewer( code| id| number)?|strat(um|a)|psu"
        r"|cluster|wave|sc \d+|(total )?score"
    ),
    "only numbers the rows or questions": (
        r"(q|question|item|row) ?(id|code|no|number|name)|code|index|row|order|(column|unnamed) \d+"
    ),
}  # fmt: skip
_FACTOR = re.compile(
    r"(exp(eriment(al)?)?|random\w*|survey)( (group|condition|arm))?|group|cond(ition)?|treat(ment)?|arm|form"
)
_PERSONAL_VALUE = re.compile(
    r"[\w.+-]{1,64}@[\w-]+\.\w{2}|(?<![\d.])\d{1,3}(\.\d{1,3}){3}(?![\d.])|^[\da-f]{0,4}(:[\da-f]{0,4}){3,7}$"
    r"|\b[\da-f]{24}\b|^A(?=.*\d)[A-Z\d]{11,20}$|(\+\d{1,3}[ .-]?)?\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}|^\+\d[\d ]{8,}$"
    r"|\d{3}-\d\d-\d{4}"
)
_MOMENT = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[/.-]\d\d?[/.-]\d{2,4}( |$)|\d\d?:\d\d:\d\d")
_LOOKED_AT = 200
_SHORTEST_PERSONAL = 7


def is_weight(name: str) -> bool:
    return bool(_WEIGHT.fullmatch(plain(name)))


def is_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(plain(name)))


def is_factor(name: str) -> bool:
    return bool(_FACTOR.fullmatch(plain(name)))


def is_personal(name: str) -> bool:
    return is_identifier(name) or bool(_PERSONAL.fullmatch(plain(name)))


def is_personal_id(name: str, values: Iterable[str]) -> bool:
    """Whether an id means something outside this file."""
    return bool(_PERSONAL_ID.fullmatch(plain(name))) or any(
        _PERSONAL_VALUE.search(value) for value in values if len(value) >= _SHORTEST_PERSONAL
    )


def bookkeeping(name: str) -> str | None:
    """What the survey tool recorded in this column, if it is no answer."""
    if "?" in name:
        return None
    return next((reason for reason, pattern in _BOOKKEEPING.items() if re.fullmatch(pattern, plain(name))), None)


def telling_values(values: Iterable[str]) -> str | None:
    """Why some of these values must go no further: they could tell who somebody is, or when they answered."""
    for value in islice(values, _LOOKED_AT):
        if _PERSONAL_VALUE.search(value):
            return IDENTIFYING
        if _MOMENT.match(value):
            return "a time or a timer"
    return None


@lru_cache(maxsize=20_000)
def plain(name: str) -> str:
    """Lower-case words, without the suffix of a repeated name or of a panel's wave."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\.\d+$|(?i:_w\d+)$", "", name))
    return " ".join(words(name.replace("_", " ")))
