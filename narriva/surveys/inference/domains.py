"""Suggests whether a question asks for a behaviour, an attitude or a demographic, and finds attention checks."""

import re
from collections.abc import Sequence

from narriva.surveys.inference.names import is_attention_check, plain, unaccented
from narriva.surveys.inference.sensitivity import has_wording, sensitive_topic, without_assurances
from narriva.surveys.question import ATTITUDE, BEHAVIOUR, DEMOGRAPHIC
from narriva.text import fold

_FACTS = (
    r"(age|gender|sex|race|ethnic\w*|income|educat\w*|edu|marital|employment|occupation|religio\w+|nationality"
    r"|citizenship|region|country|state|settlement|party|political|ideology|sexual orientation|(year|place) of birth"
    r"|birth ?year|ses|yob|educ|(hh|h) ?inc(ome)?|age ?(group|cat|band|range)|alter|geschlecht|einkommen|bildung"
    r"|familienstand|sexe|revenus?|edad|sexo|genero|ingresos|sesso|reddito|idade|leeftijd|geslacht|inkomen|opleiding"
    r"|(iso)?cntry|bundesland|([你您]的)?(性别|年龄段?|学历|职业|国籍|民族|[月年]?收入|婚姻状况)是?)"
)
_QUALIFIERS = (
    r"(current|highest|total|entire|annual|yearly|monthly|household|family|personal|level of|racial|racial or|census"
    r"|location|biological|average)"
)
_HEADING = re.compile(rf"(respondent s |your )?({_QUALIFIERS} )*{_FACTS}( \w+){{0,2}}")
_NOMINAL = re.compile(
    r"(.* )?(gender|sex|race|ethnicity|ethnic group|religion|religious affiliation|denomination|marital( status)?"
    r"|occupation|employment( status)?|nationality|citizenship|region|country|state|party|sexual orientation)"
)
_LEAST_PASSING_SHARE = 0.6
_NAME_PREFIX = re.compile(r"^(([a-z]|qid|bg|dem|demo|demog\w*|background|profile|resp|pp|sd|hh)? ?\d* )+")
_AGE_BAND = re.compile(r"(1[68]|2[015]|3[05]|4[05]|5[05]) ?(-|to) ?(2[0459]|3[459]|4[459]|5[459]|6[45])( years.*)?")
_INCOME_BAND = re.compile(r"[$£€] ?\d\d+([,. ]?000|k)|\d\d[,. ]?000 ?[$£€]")
_DEGREE = re.compile(r"\b(high ?school|bachelor|master|doctora|some college)")
_MARITAL_STATUS = re.compile(r"married|divorced|widowed|single")
_SEXES = (
    {"male", "female"}, {"man", "woman"}, {"m", "f"}, {"mannlich", "weiblich"}, {"homme", "femme"}, {"hombre", "mujer"},
    {"masculino", "femenino"}, {"masculino", "feminino"}, {"uomo", "donna"}, {"man", "vrouw"}, {"男", "女"},
)  # fmt: skip
_LONGEST_HEADING = 7
_ASKS_FOR_A_DEMOGRAPHIC = re.compile(
    rf"\b(what (is|was)|what's|describes?|indicate|select|specify|enter) (your|you(?= age)) ({_QUALIFIERS} )*{_FACTS}\b"
    r"|how old are you|\b(races?|ethnicit\w+)\b.*\byou (consider yourself|identify)"
    r"|(what|which) year were you born|highest (degree|level|education)|(what|which) (\w+ )?(state|region|country"
    r"|county)\b.*\b(live|lived|reside|born)|which (ethnic|racial|religio|age (group|range|bracket))"
    r"|how do you (describe yourself|identify)|socioeconomic|are you (currently )?(married|employed)"
    r"|are you (of )?(spanish|hispanic|latin[oax])\b|^50 states\b"
    r"|do you work in|(how many|number of) .*\b(household|children)|^household\b"
)  # fmt: skip
_ON_DATA = re.compile(
    r"\b(shar(e|es|ed|ing)|sensitiv\w+|collect\w*|disclos\w+|privacy|private|data|information|access|track\w*"
    r"|comfortable|acceptable|allow\w*|permi\w+|concerned|reveal\w*|apps?)\b"
)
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
    """Return the question's domain. `on_a_common_scale` says whether other columns have the same options."""
    wording = without_assurances(text)
    if not _ON_DATA.search(wording) and _is_demographic(name, text, options, on_a_common_scale=on_a_common_scale):
        return DEMOGRAPHIC
    if any(_DECIDING.search(fold(option)) for option in options):
        return BEHAVIOUR
    doing, thinking = _DOING.search(wording), _THINKING.search(wording)
    if doing and thinking:
        # In "Do you think you would share it?", the verb of thinking comes first and decides.
        return ATTITUDE if thinking.start() < doing.start() + 15 else BEHAVIOUR
    if doing or (not thinking and re.search(r"\b(do|are) you\b", wording)):
        return BEHAVIOUR
    return ATTITUDE


def _is_demographic(name: str, text: str, options: Sequence[str], *, on_a_common_scale: bool) -> bool:
    wording = without_assurances(text)
    labels = {re.sub(r" ?[\[(]\d+[\])]$", "", unaccented(option)) for option in options}
    if _ASKS_FOR_A_DEMOGRAPHIC.search(wording) or any(sexes <= labels for sexes in _SEXES):
        return True
    # "Income" is a fact about the person, unless it is answered as the survey's other items are.
    if not on_a_common_scale and _has_demographic_heading(name, wording):
        return True
    topic = sensitive_topic(name, text, tuple(options))
    if has_wording(text):
        return topic not in ("", "health") and bool(_IDENTITY.search(wording))
    if topic:
        # Under a short name, a rating may be an opinion, but a yes or no, or a group, is a fact.
        return len(options) == 2 or (topic != "health" and not on_a_common_scale)
    bands = (_AGE_BAND.fullmatch, _INCOME_BAND.search, _DEGREE.search, _MARITAL_STATUS.fullmatch)
    return any(sum(bool(matches(label)) for label in labels) >= max(2, len(labels) / 2) for matches in bands)


def _has_demographic_heading(name: str, wording: str) -> bool:
    headings = [plain(wording), plain(wording.partition(":")[0])]
    if len(wording.split()) <= _LONGEST_HEADING:
        headings.append(unaccented(plain(name)))
    return any(_HEADING.fullmatch(_NAME_PREFIX.sub("", heading)) for heading in headings)


def is_nominal(name: str, text: str, options: Sequence[str]) -> bool:
    """Return whether a demographic is a set of categories, such as religion, whose codes have no order."""
    heading = plain(text if has_wording(text) else name)
    is_a_degree = re.search(r"\b(how|years?|importan\w+|strength)\b", heading)
    return bool(_NOMINAL.fullmatch(heading)) and not is_a_degree and any(option[0].isdigit() for option in options)


def right_answer(name: str, text: str, counts: dict[str, int]) -> str:
    """Return the option that passes an attention check, or "" if the question is none.

    It is the option that the wording names last, unless few chose that; then it is the commonest.
    """
    wording = fold(text)
    if not counts:
        return ""
    is_named = is_attention_check(name) and max(counts.values()) >= _LEAST_PASSING_SHARE * sum(counts.values())
    if not _CHECK.search(wording) and not (is_named and not has_wording(text)):
        return ""
    last_mention = {
        option: mention.end()
        for option in counts
        for mention in re.finditer(rf"\b{re.escape(fold(option))}\b", wording)
    }
    commonest = max(counts, key=counts.__getitem__)
    named = max(last_mention, key=lambda option: (last_mention[option], len(option)), default=commonest)
    return named if counts[named] >= counts[commonest] / 4 else commonest
