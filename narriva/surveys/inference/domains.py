"""Suggests, from English wording, what a question is about."""

import re
from collections.abc import Sequence

from narriva.surveys.inference.names import plain
from narriva.surveys.question import ATTITUDE, BEHAVIOUR, DEMOGRAPHIC
from narriva.text import fold

_NUMBERING = re.compile(r"^((extra )?question \d+|q?\d+[a-z]?)[.:)] ")
_FACTS = (
    r"(age|gender|sex|race|ethnic\w*|income|educat\w*|edu|marital|employment|occupation|religio\w+|nationality"
    r"|citizenship|region|country|state|settlement|party|political|ideology|sexual orientation|(year|place) of birth"
    r"|birth ?year|ses)"
)
_QUALIFIERS = (
    r"(current|highest|total|annual|yearly|monthly|household|family|personal|level of|racial|racial or|census|location"
    r"|biological)"
)
_HEADING = re.compile(rf"(respondent s |your )?({_QUALIFIERS} )*{_FACTS}( \w+){{0,2}}")
_OWN_FACT = re.compile(
    rf"\b(what (is|was)|what's|describes?|indicate|select|specify|enter) your ({_QUALIFIERS} )*{_FACTS}\b"
    r"|how old are you"
    r"|(what|which) year were you born|highest (degree|level|education)|(what|which) (\w+ )?(state|region|country"
    r"|county)\b.*\b(live|lived|reside|born)|which (ethnic|racial|religio|age (group|range|bracket))"
    r"|how do you (describe yourself|identify)|socioeconomic|are you (currently )?(married|employed|of hispanic)"
    r"|do you work in|(how many|number of) .*\b(household|children)|^household\b"
)  # fmt: skip
_ON_DATA = re.compile(
    r"\b(shar(e|es|ed|ing)|sensitiv\w+|collect\w*|disclos\w+|privacy|private|data|information|access|track\w*"
    r"|comfortable|acceptable|allow\w*|permi\w+|concerned|reveal\w*|apps?)\b"
)
_OWN = {
    "health": (
        r"(been|were you|are you) (ever )?(diagnosed|treated|hospitali[sz]ed|pregnant)|do you (currently )?(have"
        r"|suffer|take|live with)\b.{0,40}\b(disabilit|illness|disease|disorder|condition|medication|depress|anxiety"
        r"|diabetes|hiv|cancer)|(rate|describe|is|say) your (\w+ ){0,2}health|^(health( status)?|disability|diagnosis"
        r"|medication)\W*$|have you (ever )?had\b.{0,30}\b(covid|abortion|cancer|surgery|stroke)|(felt|feeling) (down"
        r"|depressed|anxious)|are you vaccinated|do you (ever )?(smoke|drink alcohol|use (illegal )?drugs)"
    ),
    "religion": (
        r"your (\w+ )?(religio|faith)|(which|what) religio|^religio|religious (services|affiliation)|how religious"
        r"|you (pray|believe in god)|born.again"
    ),
    "politics": (
        r"you\b.{0,25}\b(vote|voted) (for|in)|(which|what) (political )?party|political (views?|party|preferences?"
        r"|affiliation|orientation|ideology|leaning)|^(party|ideology)|yourself\b.{0,30}\b(republican|democrat|liberal"
        r"|conservative)|registered to vote"
    ),
    "sexuality": (
        r"sexual (orientation|identity|partners?)|\bsexuality|(yourself|you|identify as)\b.{0,20}\b(gay|lesbian"
        r"|bisexual|transgender|lgbt)"
    ),
    "ethnicity": (
        r"your (\w+ )?(race|racial|ethnic)|^(respondent's )?(race|ethnic)|(which|what) (ethnic|rac(e|ial))|(hispanic"
        r"|latino)\b.{0,25}\b(origin|descent)"
    ),
}  # fmt: skip
_TELLING_OPTIONS = {
    "politics": r"(strong |lean )?(republican|democrat)|(very |slightly |somewhat )?(liberal|conservative)",
    "religion": r"(roman )?catholic|protestant|muslim|jewish|atheist|hindu|christian",
    "sexuality": r"(heterosexual|straight|gay|lesbian|bisexual)\b.*",
    "ethnicity": r"(black or african.american|african.american|hispanic|caucasian|asian)\b.*",
}
_IDENTITY = re.compile(
    r"yourself|identif|affiliation|^political|^party|^ideology|your political|your (present )?religion|orientation"
)
_DOING = re.compile(
    r"\b(have you|did you|how (often|many times|frequently|much time)|do you (ever|currently|usually|use|own|read"
    r"|share|allow|accept|delete|have)|would you (share|allow|give|let|use|install|accept|provide|disclose|grant|sign"
    r"|pay|vote)|willing|likely (are|would|is it that|that) you|may (it|an?|your|the|this)\b|(un)?acceptable)|^i (use"
    r"|have|always|never|usually|often|regularly|read|delete|would)\b"
)  # fmt: skip
_THINKING = re.compile(
    r"\b(agree|think|believe|feel|concern|worr|trust|important|sensitive|should|opinion|consider|aware|familiar|heard"
    r"|favou?r|prefer|fair|rate|rank|like|confident|perceive|surpris)"
)
_DECIDING = re.compile(r"\b(allow|deny|share|block|accept|reject|grant|ask me)\b")
_CHECK = re.compile(
    r"attention.check|(you are|you're) (still )?(paying attention|reading (this|these|the|carefully))|quality.(check"
    r"|control) (question|item)|(select|choose|answer|mark|click|pick) (the option )?(\"[^\"]+\"|'[^']+'|(strongly"
    r"|somewhat) \w+) (for|to|on|in|as your answer to) (this|show|prove)|(^|[-\[.?:] ?)please (select|choose|answer"
    r"|mark) \W?((strongly|somewhat) )?(dis)?agree\W*$"
)  # fmt: skip


def domain(name: str, text: str, options: Sequence[str], *, on_a_common_scale: bool) -> str:
    """A heading such as "Income" is a fact about the person, unless it is answered as the survey's other items are."""
    wording, labels = _NUMBERING.sub("", fold(text)), {fold(option) for option in options}
    if not _ON_DATA.search(wording):
        headings = (plain(text), plain(wording.partition(":")[0]), *[plain(name)] * (len(wording.split()) < 8))
        headed = any(map(_HEADING.fullmatch, headings)) and not on_a_common_scale
        identity = sensitive(text, options) not in ("", "health") and _IDENTITY.search(wording)
        if (
            headed
            or identity
            or _OWN_FACT.search(wording)
            or {"male", "female"} <= labels
            or {"man", "woman"} <= labels
        ):
            return DEMOGRAPHIC
    doing, thinking = _DOING.search(wording), _THINKING.search(wording)
    if any(map(_DECIDING.search, labels)) or (doing and not (thinking and thinking.start() < doing.start() + 15)):
        return BEHAVIOUR
    return BEHAVIOUR if not thinking and re.search(r"\b(do|are) you\b", wording) else ATTITUDE


def sensitive(text: str, options: Sequence[str]) -> str:
    """The special category that an answer would reveal. Views on sharing such data reveal none."""
    wording = _NUMBERING.sub("", fold(text))
    if _ON_DATA.search(wording) and not re.search(r"diagnos|yourself|prefer not", wording):
        return ""
    told = (
        topic for topic, told in _TELLING_OPTIONS.items() if sum(bool(re.fullmatch(told, fold(o))) for o in options) > 1
    )
    return next((topic for topic, pattern in _OWN.items() if re.search(pattern, wording)), None) or next(told, "")


def right_answer(text: str, counts: dict[str, int]) -> str:
    """For an attention check, the option that its last words name, or else the commonest. Otherwise nothing."""
    wording = fold(text)
    if not counts or not _CHECK.search(wording):
        return ""
    ends = {o: found[-1].end() for o in counts if (found := list(re.finditer(rf"\b{re.escape(fold(o))}\b", wording)))}
    commonest = max(counts, key=counts.__getitem__)
    named = max(ends, key=lambda option: (ends[option], len(option)), default=commonest)
    return named if counts[named] >= counts[commonest] / 4 else commonest
