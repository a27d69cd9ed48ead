"""What a column's name, or the look of its values, says about it."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from itertools import filterfalse, islice

from narriva.text import fold, words

IDENTIFYING = "could identify a person"
TIME = "a time or a timer"
INTERVIEW = "about the interview, not an answer"
_WEIGHT = re.compile(
    r"((survey|sample|sampling|final|post ?strat\w*|raked?|person|design|base|p|f) ?)?(weights?|wt|wgt|wght)"
    r"( ?(w? ?\d+|final|all|pop\w*|\w{1,3}))*"
)
_UNIT_OF_MASS = re.compile(r"(\b|weight|wt)(kgs?|kilo\w*|lbs?|pounds|oz|ounces|grams)\b")
_IDENTIFIER = re.compile(
    r"(\w+ )?((respondent|resp|response|participant|user|subject|case|worker|session|panel(ist)?) ?)?(p|ps|uu|gu)?id"
    r"|respondent|participant|subject|qkey|lfdn|(respondent|participant|subject|case) (no|number|code)"
)
_SERIAL_NUMBER = re.compile(r"[A-Za-z]?_?\d{1,9}")
_PERSONAL_ID = re.compile(r".*(prolific|worker|m ?turk|panel|psid|student|employee|mail|user ?name).*")
_PERSONAL = re.compile(
    r"((what is|please (enter|provide|give|type)) )?(your |recipient ?|contact )?(((first|last|full|user|sur|given"
    r"|family) ?)?name|e ?mail( ?address)?|ip( ?addr(ess)?)?|(phone|telephone|mobile|cell)( ?(phone|number))*|(zip"
    r"|post(al)?) ?(code)?|(location ?)?(lat(itude)?|long?(itude)?|lng|accuracy)|((home|street|postal) )?address( \d)?"
    r"|(date of birth|birth ?date|dob)|(prolific|worker|m ?turk|student) ?(p?id|number)|external (data )?reference"
    r"|token|ssn|city|town|contact (info\w*|details)|(vor|nach|familien)name|(pre)?nom( complet)?|apellidos?"
    r"|nombre( completo)?|(cog)?nome( completo)?|(voor|achter)?naam"
    r"|(\d+ )?([你您]的)?(姓名|学号|手机号码?|电话|邮箱|微信号)是?|(participant|respondent|subject|student"
    r"|patient|employee|child|parent|interviewer|enumerator)( s)? (full )?name|signature|initials)"
)
_BOOKKEEPING = {
    TIME: (
        r"time( ?stamp)?|date( ?(stamp|submitted|started|created|modified|last action))?|submit ?date|(total|group"
        r"|question|completion|response|reaction) time\b.*|((interview|int|survey) )?((start(ed)?|end(ed)?"
        r"|recorded)( ?(date|time|at))?|dur(ation)?( in| sec\w*| min\w*)*|length)|.*\b(first click|last click"
        r"|page submit|click count|timer|timing|rt)( \d+)?"
    ),
    "a display order": (
        r".*\bdisplay order\b.*|do (q|bl|br) .*|fl \d+ do\b.*|(question|item|block) order"
        r"|(row|column|display|screen) position of .*"
    ),
    INTERVIEW: (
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
_ASKS_FOR_A_PERSON = re.compile(
    r"\b(interviewer|enumerator|moderator|researcher|assistant|supervisor|manager|teacher|tutor|doctor|physician|gp"
    r"|therapist|colleague|friend|partner|contact|(completed|entered|filled in|referred|recruited|signed) by)$"
    r"|\bwho (referred|recruited|interviewed|invited)|\bname of your\b|\b(s|full|first|last) name\b"
)
_PERSONAL_CODE = re.compile(
    r"\b(create|generate|make up|build|construct|form)\b.{0,30}\b(personal|individual|unique|anonymous|participant"
    r"|identification) (code|identifier|id)\b|\bself generated (\w+ )?(code|id)|\bpersonlichen? code"
    r"|\b(first|second|third|last|final|initial|\d(st|nd|rd|th)) (\w+ ){0,3}(letters?|digits?|characters?)"
    r" (of|in|from)\b.{0,50}(name|birth|born|phone|street|address|zip|postcode)|buchstaben?\b.{0,40}(name|geburts)"
    r"|\b(day|month) (of (your )?birth|were you born)|^(your )?birth ?(day|month)$|\bgeburts(monat|tag)\b"
)
_ASKS_FOR_A_VIEW = re.compile(r"\b(would you|comfortable|willing|sensitive|acceptable|concerned|how likely)\b")
_ATTENTION_CHECK = re.compile(r"((attention|attn)( ?(check|test))?|att ?check|imc)( ?\d+)?")
_CHECK = re.compile(
    r"((scenario|vignette|manip(ulation)?|comp(rehension)?|memory|recall) ?check|comprehension|val(idation)?)( ?\d+)?"
)
_NAME_PARTICLE = re.compile(r"van|von|de[nrl]?|d[aiu]|dos|l[ae]|bin|al|el|ter")
_ROLE = re.compile(r"participant|respondent|person|subject|user|case|test|group|anon\w*|id", re.I)
_RELATION = re.compile(
    r"\b(my|our) (\w+ )?(son|daughter|wife|husband|mother|father|mum|mom|dad|brother|sister|aunt|uncle|neighbou?r|boss"
    r"|friend|ex|partner),? \w|\b(dr|mrs?|ms|prof)\b\.? \w\w",
    re.I,
)
_LONGEST_NAME = 5
_MOMENT = re.compile(r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[/.-]\d\d?[/.-]\d{2,4}( |$)|\d\d?:\d\d:\d\d")
_LOOKED_AT = 200
_SHORTEST_PERSONAL = 7


def is_weight(name: str) -> bool:
    return bool(_WEIGHT.fullmatch(plain(name)))


def names_a_unit_of_mass(name: str) -> bool:
    return bool(_UNIT_OF_MASS.search(plain(name)))


def is_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.fullmatch(plain(name)))


def is_factor(name: str) -> bool:
    return bool(_FACTOR.fullmatch(plain(name)))


def is_personal(name: str) -> bool:
    return is_identifier(name) or bool(_PERSONAL.fullmatch(plain(name)))


def asks_for_a_personal_code(text: str) -> bool:
    """Return whether the answer is part of a code that people build from their names and dates of birth."""
    wording = unaccented(plain(text))
    return bool(_PERSONAL_CODE.search(wording)) and not _ASKS_FOR_A_VIEW.search(wording)


def is_attention_check(name: str) -> bool:
    return bool(_ATTENTION_CHECK.fullmatch(plain(name)))


def is_check(name: str) -> bool:
    """Return whether the name is that of any check on a respondent, such as `scenario_check` or `comprehension_2`."""
    return is_attention_check(name) or bool(_CHECK.fullmatch(plain(name)))


def is_personal_id(name: str, values: Iterable[str]) -> bool:
    """Return whether an id means something outside this file, as an e-mail address or a full name does."""
    if _PERSONAL_ID.fullmatch(plain(name)) or _PERSONAL.fullmatch(plain(name)):
        return True
    return any(
        _spells_a_name(value) or (len(value) >= _SHORTEST_PERSONAL and _PERSONAL_VALUE.search(value))
        for value in filterfalse(_SERIAL_NUMBER.fullmatch, values)
    )


def is_full_name(label: str) -> bool:
    """Return whether the label is written as a full name is: a few words, each with a capital."""
    parts = [part for part in re.split(r"[ ,.]+", label) if part and not _NAME_PARTICLE.fullmatch(part)]
    are_capitalised = all(part[0].isupper() and re.sub("['’-]", "", part).isalpha() for part in parts)
    return 2 <= len(parts) <= _LONGEST_NAME and are_capitalised


def mentions_a_person(label: str) -> bool:
    return is_full_name(label) or bool(_RELATION.search(label))


def asks_for_a_person(heading: str) -> bool:
    """Return whether the answers under this heading, such as "Who is your doctor?", may be people's names."""
    return bool(_ASKS_FOR_A_PERSON.search(plain(heading)))


def _spells_a_name(respondent_id: str) -> bool:
    """Return whether an id holds two or more words, as in "Ada Byron", "ada.byron" or "AdaByron (2)"."""
    if respondent_id.isalpha() and len(respondent_id) > 1 and respondent_id.lower() == respondent_id.upper():
        # A script without capitals, such as Chinese, may put no space in a name.
        return True
    if re.fullmatch(r"([A-Z][a-z]{2,}){2,}", respondent_id):
        return True
    parts = [part for part in re.split(r"[ ,._()'’-]+", respondent_id) if part.isalpha() and not _ROLE.fullmatch(part)]
    long_parts = [part for part in parts if len(part) > 1]
    # A random code, such as a UUID, may have runs of letters too.
    is_code = " " not in respondent_id and bool(re.search(r"\d[a-zA-Z]", respondent_id))
    return not is_code and (len(long_parts) > 1 or (bool(long_parts) and len(parts) > 1 and " " in respondent_id))


def bookkeeping(name: str) -> str | None:
    """Return what the survey tool recorded in this column, or None if it may be an answer."""
    if "?" in name:
        return None
    return next((reason for reason, pattern in _BOOKKEEPING.items() if re.fullmatch(pattern, plain(name))), None)


def telling_values(values: Iterable[str]) -> str | None:
    """Return a reason to leave these values out if they could tell who somebody is or when they answered."""
    for value in islice(values, _LOOKED_AT):
        if _PERSONAL_VALUE.search(value):
            return IDENTIFYING
        if _MOMENT.match(value):
            return TIME
    return None


@lru_cache(maxsize=20_000)
def unaccented(text: str) -> str:
    """Return the folded text without accents, so that one pattern matches "santé" and "sante"."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", fold(text)))


@lru_cache(maxsize=20_000)
def plain(name: str) -> str:
    """Return the name as lower-case words, without the suffix of a repeated name or of a panel's wave."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"\.\d+$|(?i:_w\d+)$", "", name))
    return " ".join(words(name.replace("_", " ")))
