"""What an option of a permission question means: share, withhold, or ask the person."""

import re
from enum import StrEnum
from functools import lru_cache

from narriva.text import fold


class Meaning(StrEnum):
    SHARE = "share"
    SHARE_AND_ASK = "share and ask"
    """A yes for this once, from somebody who wants to be asked the next time."""
    ASK = "ask"
    WITHHOLD_AND_ASK = "withhold and ask"
    WITHHOLD = "withhold"

    @property
    def consents(self) -> bool:
        return self in (Meaning.SHARE, Meaning.SHARE_AND_ASK)

    @property
    def refuses(self) -> bool:
        return self in (Meaning.WITHHOLD, Meaning.WITHHOLD_AND_ASK)

    @property
    def outcome(self) -> "Meaning":
        """What an assistant does for somebody who answered so: `SHARE`, `WITHHOLD` or `ASK`."""
        return self if self in (Meaning.SHARE, Meaning.WITHHOLD) else Meaning.ASK


_YES = r"yes|y|true|ja|oui|si|sí|sì|sim"
_CONSENT = (
    rf"{_YES}|allow(ed)?|share|permit|grant|accept|approve|consent|ok|okay|go ahead|proceed|opt in|acceptable"
    r"|appropriate|willing|comfortable|always|erlauben|zulassen|autoriser|permitir|consenti|toestaan"
)
_REFUSAL = (
    r"no|n|false|nein|non|não|nee|deny|denied|block|refuse|reject|decline|withhold|disallow|forbid|cancel|opt out"
    r"|unacceptable|inappropriate|unwilling|uncomfortable|never|ablehnen|refuser|denegar|rifiuta|weigeren"
    rf"|(do not|don't|not( at all)?|never) ({_CONSENT})"
)
_FILLER = r"always|completely|very|totally|definitely|it|this|access|sharing|all the time|automatically|i|would|please"
_WITHOUT_ASKING = re.compile(r"(and )?((don't|do not|never) ask( me)?( again)?|without asking( me)?)")
_ASKS = re.compile(
    r"\b(ask|prompt|check with|confirm with|notify)\b|depends|not sure|unsure|don't know|^maybe|^neutral|^neither"
    r"|^sometimes$|^later$|^not now$"
)
# A label means share only if all of it does. "Yes, if it is anonymous" does not.
_PLAIN_CONSENT = re.compile(rf"(({_FILLER}) )*({_CONSENT})( ({_CONSENT}|{_FILLER}))*")
_PLAIN_REFUSAL = re.compile(rf"(({_FILLER}) )*({_REFUSAL})( ({_REFUSAL}|{_FILLER}))*")
_HEDGE = r"(somewhat|slightly|probably|rather|only)"
_LIMITED_CONSENT = re.compile(
    rf"({_CONSENT}) (.+ )?(but|if|only|once|when|while|unless|this time|ask)\b.*|{_HEDGE} ({_CONSENT})|only this time"
)
_LIMITED_REFUSAL = re.compile(rf"({_REFUSAL}) (.+ )?(but|unless|once|this time|ask)\b.*|{_HEDGE} ({_REFUSAL})")
_BARE_YES_OR_NO = re.compile(rf"{_YES}|no|n|false|nein|non|não|nee")
_ASKS_FOR_AN_OBJECTION = re.compile(
    r"\b(do|would) you (mind|object)\b|\b(should|shall|may|can) (i|we) (block|refuse|withhold|deny|prevent|stop)\b"
)


@lru_cache(maxsize=10_000)
def meaning_of(label: str) -> Meaning | None:
    """Return what an option means, or None if it is no answer to a request for permission."""
    text = " ".join(re.findall(r"[\w']+", _WITHOUT_ASKING.sub("", fold(label))))
    if _PLAIN_REFUSAL.fullmatch(text):
        return Meaning.WITHHOLD
    if _PLAIN_CONSENT.fullmatch(text):
        return Meaning.SHARE
    if _LIMITED_REFUSAL.fullmatch(text):
        return Meaning.WITHHOLD_AND_ASK
    if _LIMITED_CONSENT.fullmatch(text) and not text.startswith("always ask"):
        return Meaning.SHARE_AND_ASK
    return Meaning.ASK if _ASKS.search(text) else None


def is_bare_yes_or_no(label: str) -> bool:
    """Return whether the option would answer any question, and so says nothing about what was asked."""
    return bool(_BARE_YES_OR_NO.fullmatch(fold(label)))


def is_ambiguous_answer(wording: str, label: str) -> bool:
    """Return whether the option may mean its opposite, as a plain yes does to "Do you mind if I share this?"."""
    return is_bare_yes_or_no(label) and bool(_ASKS_FOR_AN_OBJECTION.search(fold(wording)))
