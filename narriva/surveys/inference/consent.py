"""Finds the columns in which people consented to take part, and tells who refused."""

import re

import numpy as np

from narriva.arrays import Flags
from narriva.surveys.column import ATTRIBUTE, EXCLUDED, ID, QUESTION, WEIGHT, Column, Export
from narriva.surveys.inference.names import plain, unaccented
from narriva.surveys.inference.sensitivity import has_wording
from narriva.surveys.labels import BLANKS

_FIRST_FEW = 4
_MOST_ANSWERS = 6
_MOST_REFUSALS = 0.4
"""With a larger share, a column that is merely named "consent" may be an experiment's condition."""
_LAST_CHARACTERS = 150
"""A consent form is long, and its question comes at the end."""

# All patterns match lower-case text without accents.
_CONSENT_NOUN = (
    r"(consent(ed|s|ement|imiento|imento)?|consenso|einwilligung\w*|einverstandnis\w*|zustimmung|toestemming|samtycke"
    r"|samtykke|suostumus|zgoda|согласие|知情同意书?|同意)"
)
_NAME_FILLER = (
    r"(q ?\d*|informed|participant|participation|study|survey|research|gave|given|has|form|statement|yn|ok|agree"
    r"|eclaire|informado|informato|to|participate|take|part|irb|final)"
)
_REFUSAL = (
    r"(declin|disagree|refus|reject|withdr[ae]w|revok|revoc|opt(ed)?.?out|lehne|ablehn|abgelehnt|widerruf|verweiger"
    r"|rechaz|retir[aeo]|rifiut|weiger|ingetrokken)"
)
_NAME_NEGATION = rf"({_REFUSAL}\w*|no|not|non|denied|withheld|without)"
_NAME_WORD = rf"({_NAME_FILLER}|{_NAME_NEGATION}|of|did|is)"
_NAME = re.compile(
    rf"({_NAME_WORD} )*({_CONSENT_NOUN}|withdr[ae]wn?(al)?(?= (from )?(study|survey))( from)?)"
    rf"( {_NAME_WORD})*(?P<number> ?\d+)?"
)
_AGREE = (
    r"(consent|agree|accept|acept|aceit|accett|acconsent|concord|einverstanden|willige|stimme|zustimm|accord|acuerdo"
    r"|akkoord|toestemming|autoriz|同意|соглас)"
)
_WISH = rf"({_AGREE}|wish|want|willing|happy|like to|mochte|souhait|dese[ao]|wilt?\b)"
_TAKE_PART = (
    r"(participat(e|ing)|tak(e|ing) part|teil(zu)?n[ae]hme|particip[ae]r|partecipare|deel ?(te )?ne?e?m|参[加与])"
)
_ASKS_TO_TAKE_PART = re.compile(rf"{_WISH}.{{0,60}}{_TAKE_PART}|{_TAKE_PART}.{{0,60}}{_AGREE}")
_ASKS_TO_USE_ANSWERS = re.compile(
    r"\b(consent|agree|may we|can we)\b.{0,40}\b(your|my) (\w+ )?(answers|responses|data)\b.{0,50}"
    r"\b(this|our) (research|study|survey)"
)
_BARE_CONSENT = re.compile(r"(^|[.?!] )(i (do not |don't )?consent|do you (give (your )?)?consent)\W*$")
_CONSENT_FORM = re.compile(r"informed consent|consent form")
_THIS_STUDY = re.compile(
    r"\b(this|the|our|dieser|der|cette|est[ae]|nest[ae]|dest[ae]|quest[ao]|dit|deze) (\w+ )?(stud|survey|research"
    r"|experiment|questionnaire|umfrage|befragung|etude|enquete|estud|encuesta|pesquisa|ricerca|onderzoek)|本"
)
_ANOTHER_MATTER = re.compile(
    r"\b(would(?! (you )?like)|imagine|suppose|should|have you ever|again|follow.up|future|prize|raffle|lottery"
    r"|interview|contacted|how (often|important|much)|in (a|an|any|further|another))\b"
)
_GRADED = re.compile(r"\b(strongly|somewhat|very|neither|sometimes)\b")

_CODE = re.compile(r"^\W*(\d+\W+(?=\w))?")
_RESERVATION = re.compile(r"\b(but|although|except|however|aber|mais|pero|maar|mas|ma)\b.*")
_YES = re.compile(r"(yes|true|ok|okay|ja|oui|si|sim|tak|kylla|да|checked)\b|[yjtx]$|是|はい")
_NO = re.compile(r"(no|false|nein|non|nee|nao|nej|nei|nie|ei|нет|unchecked)\b(?! (problem|objection))|[nf]$|否|いいえ")
_NOT = r"(\b(not|never|cannot|nicht|keine?|pas|no|non|nao|niet|geen|не)\b|n't\b|不)"
_DECLINES = re.compile(
    rf"\b{_REFUSAL}"
    rf"|{_NOT} ?(\w+ ){{0,2}}(d')?({_WISH}|{_TAKE_PART})|{_WISH}\w* (\w+ )?{_NOT}|^{_NOT} given"
)
_DECLINES_TO_TAKE_PART = re.compile(rf"{_NOT} (\w+ ){{0,3}}{_TAKE_PART}|{_NOT} consent\W*$")
_WITHDRAWS = re.compile(
    rf"\b(i|do you|would you like to) ((hereby|now|want to|wish to|would like to) )?{_REFUSAL}\w*"
    rf"( (my |your |to )?(consent|participat\w+|take part|answers|responses))?"
    r"( (from|in|for) (this|the|our) (\w+ )?(study|survey|research|experiment)( \w+)?)?\W*$"
    rf"|\b({_REFUSAL}\w*|remove|delete)\b.{{0,30}}\bfrom (this|our) (study|survey|research)"
    r"|\b(ich widerrufe meine|je retire mon|retiro (mi|o meu)|revoco il mio|ik trek mijn) "
    rf"{_CONSENT_NOUN}( in)?\W*$"
)
_READ_AND_PROCEEDS = re.compile(
    r"\b(i have|i've|have you) read\b.{0,60}\b(information|above|consent form)\b"
    rf".{{0,80}}{_WISH}.{{0,20}}\b(proceed|continue|begin|start)"
)
_ASIDE = re.compile(
    r"\b(may|can|could|free to|right to|able to|how to) (\w+ ){0,2}(withdraw|refuse|decline|opt.out|not)\b[^.?!,]*"
    r"|\b(if|whether) (you|i)\b[^.?!]*|\bor not\b"
)
"""Matches what a consent form says about the right to refuse, which is no refusal."""
_AGREES = re.compile(rf"{_WISH}|{_TAKE_PART}|^given$")
_HEDGE = re.compile(rf"{_NOT}|\b(without|maybe|unsure|partly|pending)\b")


def consent_columns(export: Export) -> list[Column]:
    early = [column for column in export.columns if column.use in ("", QUESTION)][:_FIRST_FEW]
    candidates = [column for column in export.columns if column.use not in (ID, WEIGHT)]
    return [column for column in candidates if _is_consent(column, early=column in early)]


def refusals(column: Column, export: Export) -> Flags | None:
    """Return a mask of who refused, shape (respondents,), or None if the values do not tell."""
    counts = {label: count for label, count in column.cells.counts.items() if label not in BLANKS}
    yes_consents = _yes_consents(column)
    verdicts = {label: consents(label, yes_consents=yes_consents) for label in counts}
    if yes_consents and set(counts) == {"0", "1"} and counts["1"] > counts["0"]:
        verdicts = {"0": False, "1": True}
    if yes_consents is False and set(counts) <= {"0", "1"} and counts.get("0", 0) > counts.get("1", 0):
        verdicts = {"0": True, "1": False}
    refused = column.cells.among([label for label, verdict in verdicts.items() if verdict is False])
    if not yes_consents and (None in verdicts.values() or refused.mean() > _MOST_REFUSALS):
        # People also answer "No" to "I do not wish to take part" when they mean that they do not.
        return None
    if len(counts) == 1 and not refused.any():
        # A box to tick. A blank beside other answers may be a refusal, or a gap in the export.
        return None if _answered(export, column.cells.among(BLANKS)) else refused
    if None in verdicts.values() or refused.all():
        return None
    if not has_wording(column.text) and len(counts) > 1 and column not in export.used_as("")[:_FIRST_FEW]:
        name = _NAME.fullmatch(unaccented(plain(column.name)))
        is_one_of_a_series = name is not None and name["number"] is not None
        if is_one_of_a_series or refused.mean() > _MOST_REFUSALS:
            return None
    return refused


def consents(label: str, *, yes_consents: bool | None) -> bool | None:
    """Return whether this answer gives consent, or None if it does not tell. "Yes, but..." gives it."""
    answer = _CODE.sub("", unaccented(label))
    main_clause = _RESERVATION.sub("", answer)
    if yes_or_no := _NO.match(answer) or _YES.match(answer):
        is_yes = yes_or_no.re is _YES
        if _WITHDRAWS.search(_ASIDE.sub("", answer)):
            return False
        if yes_consents is None:
            return None
        if is_yes != yes_consents:
            return False
        rest = _ASIDE.sub("", main_clause)
        contradicts = _DECLINES_TO_TAKE_PART.search(answer) or (is_yes and re.search(rf"\b{_REFUSAL}", rest))
        return None if contradicts else True
    if declines := _DECLINES.search(main_clause):
        # "I agree, and know that I may withdraw" says both.
        says_both = re.search(rf"{_AGREE}\w*\b.*(,|\band\b|\bthat\b)", main_clause[: declines.start()])
        return None if says_both else False
    return True if _AGREES.search(main_clause) and not _HEDGE.search(main_clause) else None


def _yes_consents(column: Column) -> bool | None:
    """Return True if "Yes" gives consent, False if it refuses, and None if the heading does not tell."""
    for heading in (column.text, column.name):
        name = unaccented(plain(heading))
        if _NAME.fullmatch(name):
            negations = re.findall(rf"\b{_NAME_NEGATION}\b", re.sub(r"\byes no\b", "", name))
            if negations:
                return False if len(negations) == 1 and heading == column.text else None
    sentences = re.split(r"(?<=[.?!]) | - ", _ASIDE.sub("", unaccented(column.text)))
    for sentence in reversed(sentences):
        declines = _DECLINES.search(sentence) or _WITHDRAWS.search(sentence)
        if declines:
            before, after = sentence[: declines.start()], sentence[declines.end() :]
            says_both = _AGREES.search(before) and not _WITHDRAWS.search(sentence)
            is_negative_question = "?" in sentence and re.search(_NOT, sentence)
            is_negated_twice = re.search(_NOT, before) or _DECLINES.search(after)
            return None if says_both or is_negative_question or is_negated_twice or " or " in sentence else False
        if _AGREES.search(sentence):
            break
    return True


def _is_consent(column: Column, *, early: bool) -> bool:
    """Privacy surveys ask about consent too, so further on the wording has to speak of this very study."""
    if not 0 < len(column.cells.counts) <= _MOST_ANSWERS:
        return False
    labels = [unaccented(label) for label in column.cells.counts]
    if any(map(_GRADED.search, labels)):
        return False
    wording = unaccented(column.text)
    is_named = any(_NAME.fullmatch(unaccented(plain(heading))) for heading in (column.name, column.text))
    if is_named and (early or not has_wording(column.text) or _NAME.fullmatch(plain(wording))):
        return True
    if column.use in (EXCLUDED, ATTRIBUTE):
        return False
    texts = (wording, *labels)
    asks = any(_ASKS_TO_TAKE_PART.search(text) or _BARE_CONSENT.search(text) for text in texts)
    if _ANOTHER_MATTER.search(wording[-_LAST_CHARACTERS:]):
        return False
    withdraws = _WITHDRAWS.search(_ASIDE.sub("", wording))
    # "I refuse" at the end of a scenario is an answer to that scenario.
    if withdraws and (_THIS_STUDY.search(withdraws[0]) or withdraws.start() == 0):
        return True
    if _READ_AND_PROCEEDS.search(wording):
        return True
    if _ASKS_TO_USE_ANSWERS.search(wording) or _BARE_CONSENT.match(wording):
        return True
    if early or is_named:
        return asks or any(map(_CONSENT_FORM.search, texts))
    ends_with_taking_part = re.search(rf"{_TAKE_PART}\w*\W*$", wording)
    return asks and bool(ends_with_taking_part or any(map(_THIS_STUDY.search, texts)))


def _answered(export: Export, rows: Flags) -> bool:
    """Return whether anybody in these rows answered most of the columns that may be questions."""
    given = [column.cells.given[rows] for column in export.columns if column.use in ("", QUESTION)]
    return bool((np.mean(given, axis=0) > 0.5).any()) if given else False
