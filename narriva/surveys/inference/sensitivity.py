"""Decides which questions are kept from a remote model, by their name, wording and options together.

A question that touches a sensitive topic is taken to be about the person, unless it plainly asks for a view on such
data or about an imagined case. A question whose wording cannot be judged is kept back too.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from narriva.surveys.inference.languages import is_in_a_known_language, is_in_another_script
from narriva.surveys.inference.names import plain, unaccented
from narriva.surveys.inference.topics import TOPICS, Topic
from narriva.surveys.question import Question

UNKNOWN_LANGUAGE = "questions in a language that cannot be checked"
_LONGEST_HEADING = 4
_SHORTEST_SENTENCE = 3
"""Both are numbers of words."""
_NUMBERING = re.compile(r"^((extra )?question \d+|q?\d+[a-z]?)[.:)] | \(\d+ of \d+\)$")
_SENTENCE_BREAK = re.compile(r"(?<=[.?!;]) | - |(?=\()|(?<=\))")
_ASSURANCE = re.compile(
    r"^\(|\b(kept|keep|stays?|remains?|treated|held|stored|is|are) (\w+ ){0,3}(private|confiden|anonym|secure|optional)"
    r"|^\W*(we|our|note)\b|\b(never|not|won't|only) (be )?(shared|disclosed|sold|used|revealed)|\byou (may|can) skip"
    r"|^\W*(this|the next|the following) (\w+ )?(is|are|may be) (\w+ ){0,2}sensitive|privacy (policy|notice)\W*$"
    r"|vertraulich|confiden[ct]i[ae]l|vertrouwelijk|riservat|nicht weitergegeben|^\W*(wir|nous|wij)\b"
)
_COURTESY = re.compile(
    r"\bif you('re| are| feel| do not| don't)? (comfortable|willing|happy|mind|wish)\b[^,:?]{0,40}|prefer not to \w+"
    r"|please (share|disclose)\b"
)
_ASKS_FOR_A_FACT = re.compile(
    r"\b(what (is|was|are) your|what's your|(describes?|specify|state|enter) your"
    r"|are you(?! \w+ (to|with|about|that)\b)"
    r"(?! (\w+ )?(comfortable|concerned|worried|willing|happy|ok))|do you (\w+ )?(have|suffer|take|live with|identify)"
    r"|have you (ever )?(had|been|used|taken)|consider yourself)\b(?P<fact>( [\w'-]+){1,4})"
)
_DATA = re.compile(r"\b(data|information|records?|details|history|privacy|apps?|daten|donnees|datos|dati|dados)\b")
_SHARING = re.compile(
    r"\b(shar(e|es|ed|ing)\b|disclos|reveal|sensitiv|privacy|allow|permi[st]|deny\b|(un)?acceptab|(in)?appropriate"
    r"|teilen|weiterg|weiterzug|erlaub|sensib|partag|autoris|compart|condivid|partilh|delen\b|toestaan)"
    r"|\b(may|can|should) (it|an?|the|this|your|darf)\b.{0,60}\b(use|see|know|keep|read|access|collect|store|ask)\b"
    r"|\b(darf|durfen)\b|\bwould you (\w+ ){0,3}(tell|give|provide|let|post|mind)\b"
)
_JUDGING = re.compile(
    r"\b(would|willing|(un)?comfortable|concern|worr|trust|should|mind\b|ok\b|okay|fine\b|bother|important|fair\b"
    r"|agree|think|feel about|happy|likely|private|protect|safe|confident)"
)
_HANDLING = re.compile(
    r"\b(data|information|records?\b|collect|access|track|monitor|stor(e|ing)|sell|sold|infer|know(s|ing)\b|advert"
    r"|ads\b|compan|private|public|protect|f[oi]u?nd out)"
)
_IMAGINED = re.compile(
    r"\b(imagine|suppose|assume|scenario|hypothetical)|(^|\bif )(an? ([\w-]+ )?(man|woman|person|patient)|someone)\b"
)
_OWNER = (
    r"\b(your|my|(respondent|child|baby|son|daughter|mother|father|parent|partner|spouse|family|member)('s|s')"
    r"|ihre?[nmr]?|deine?[nmr]?|votre|su|tu|sua|tua|uw|je) ([\w-]+ ){0,2}"
)
_OWN_AILMENT = re.compile(
    r"\b(do|did|have) you\b.*\byour (\w+ )?(diabet|insulin|cancer|depress|antidepress|anxiety|asthma|disabilit|illness"
    r"|diagnos|therap|pregnan|abortion|hiv(?! status))"
)
_VERDICT = re.compile(
    r"\b(allow|deny|(share|sharing)\b|block\b|(un)?acceptable|(in)?appropriate|sensitive|erlauben|autoriser|permitir)"
)
_ABOUT_ONESELF = re.compile(
    r"\b(i( do not| don't| never| also| already)? (have|had|take|suffer|use|live with|identify|voted?|attend)|i've"
    r"|i (am|was)|i'm|(because of|due to|given) my|as an?|ich (habe|bin)|j'ai|je suis|tengo|soy|ho|sono|tenho|sou"
    r"|ik (heb|ben))\b( [\w'-]+){1,4}"
)
_HOUSEMATE = re.compile(r"\b(someone|anyone|people) (who |whom |that )?you share (\w+ ){1,4}with\b", re.I)
"""This sharing is of a home or an account, and does not make the question a view on sharing data."""
_WORD = re.compile(r"\W*[^\W\d_]+([-'/][^\W\d_]+)*\W*")
_FILLER = re.compile(r"\W*(q|question|item|var|variable|column|response|answer)\W*")


def reasons_to_withhold(questions: Sequence[Question], origin: Mapping[str, Any]) -> list[str]:
    """Return `why_withheld` for each question of a survey, and "" for those that its codebook cleared."""
    cleared = set(origin.get("not_sensitive", ()))
    return [
        "" if question.id in cleared and not question.sensitive else why_withheld(question) for question in questions
    ]


def why_withheld(question: Question) -> str:
    """Return words that complete "answers on ..." if the question is kept from a remote model, or else "".

    The question is judged afresh, since it may have been typed by a user or stored under weaker rules.
    """
    if topic := question.sensitive or sensitive_topic(question.id, question.text, question.options):
        return f"people's own {topic}"
    if is_in_another_script(question.text):
        return UNKNOWN_LANGUAGE
    if not has_wording(question.text, question.options, has_context=len(question.context) > 1):
        return "questions without real wording"
    if not (_gives_a_verdict(question.options) or is_in_a_known_language(question.text)):
        return UNKNOWN_LANGUAGE
    return ""


@lru_cache(maxsize=20_000)
def sensitive_topic(name: str, text: str, options: tuple[str, ...]) -> str:
    """Return the special category that an answer would reveal, or ""."""
    text = _HOUSEMATE.sub("someone", text)
    labels = [unaccented(option) for option in options]
    for topic in TOPICS:
        if sum(bool(topic.groups.search(label)) for label in labels) > 1:
            return topic.name
    if fact := _fact_stated_in(labels):
        return fact
    wording, asked = _bare(text), without_assurances(text)
    gives_a_verdict = _gives_a_verdict(options)
    if not gives_a_verdict and (fact := _fact_asked_for(wording)):
        return fact
    if gives_a_verdict or _is_a_view(asked.replace("_", " "), labels) or _IMAGINED.search(asked):
        return ""
    # A name is short for its question, so it adds something only where the wording says little.
    headings = [plain(name), plain(text), plain(asked)] if len(asked.split()) <= _LONGEST_HEADING else []
    for topic in TOPICS:
        if _is_mentioned(topic, wording) or _heads(topic, headings) or any(map(topic.specific.search, labels)):
            return topic.name
    return next((topic.name for topic in TOPICS if name != text and topic.specific.search(_words_of(name))), "")


def without_assurances(text: str) -> str:
    """Return the folded wording without its number, and without asides such as "This is kept private."."""
    sentences = [sentence.strip() for sentence in _SENTENCE_BREAK.split(_COURTESY.sub("", _bare(text)))]
    asking = [
        sentence
        for place, sentence in enumerate(sentences)
        if sentence.endswith("?") or not _ASSURANCE.search(sentence) or (place == 0 and len(sentences) == 1)
    ]
    return " ".join(asking).strip()


def has_wording(text: str, options: Sequence[str] = (), *, has_context: bool = False) -> bool:
    """Return whether the text tells what was asked, as a column's short name or code does not.

    A heading such as "Photos" is enough if the options are verdicts such as "Allow", or if there is context.
    """
    wording = _bare(text)
    words = [token for token in wording.split() if _WORD.fullmatch(token) and not _FILLER.fullmatch(token)]
    if len(words) >= _SHORTEST_SENTENCE or is_in_another_script(text):
        return True
    is_explained = has_context or any(_VERDICT.search(unaccented(option)) for option in options)
    return bool(words) and ("?" in wording or wording.endswith((":", ".")) or is_explained)


def _bare(text: str) -> str:
    return _NUMBERING.sub("", unaccented(text))


def _words_of(name: str) -> str:
    """Return a name as separate words, without digits: "phq" for `PHQ9_1`."""
    return " ".join(re.findall(r"[^\W\d_]+", unaccented(plain(name))))


def _fact_asked_for(wording: str) -> str:
    """Return the topic if the wording asks outright, as "Are you pregnant?" does, whatever else it says."""
    for question in _ASKS_FOR_A_FACT.finditer(wording):
        if _DATA.search(question["fact"]) or _SHARING.search(question["fact"]):
            continue
        for topic in TOPICS:
            if _is_mentioned(topic, question[0]):
                return topic.name
    return "health" if _OWN_AILMENT.search(wording) else ""


def _fact_stated_in(labels: Sequence[str]) -> str:
    """Return the topic if an option speaks of the person, as "I have HIV and would not" does, whatever was asked."""
    for label in labels:
        for statement in _ABOUT_ONESELF.finditer(label):
            if _SHARING.search(statement[0].partition(" and ")[0]) and _JUDGING.search(statement[0]):
                continue
            for topic in TOPICS:
                if topic.specific.search(statement[0]):
                    return topic.name
    return ""


def _gives_a_verdict(options: Sequence[str]) -> bool:
    labels = map(unaccented, options)
    return any(_VERDICT.search(_COURTESY.sub("", label)) for label in labels if "not to" not in label)


def _is_a_view(wording: str, labels: Sequence[str]) -> bool:
    """Return whether the question is about what may happen to data."""
    judges = _JUDGING.search(wording) or any(map(_JUDGING.search, labels))
    return bool(_SHARING.search(wording) or (judges and _HANDLING.search(wording)))


def _is_mentioned(topic: Topic, wording: str) -> bool:
    return bool(topic.specific.search(wording) or re.search(_OWNER + topic.broad.pattern, wording))


def _heads(topic: Topic, headings: Sequence[str]) -> bool:
    return any(topic.specific.search(words) or topic.broad.search(words) for words in map(_words_of, headings))
