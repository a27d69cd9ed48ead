"""A request for permission, and the flow of data that it stands for."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from narriva.flows.fields import DATA, PURPOSE, RECIPIENT
from narriva.flows.taxonomy import is_known_term, mentions, protected_kinds
from narriva.surveys.question import Question
from narriva.text import fold

_BEGIN_A_NEW_PHRASE = ("a", "an", "the", "my", "your", "their", "his", "her", "our", "any", "all", "of", "about")


class Flow(NamedTuple):
    """Folded, so that equal flows compare equal. A part that was not given is ""."""

    data: str
    recipient: str
    purpose: str
    wording: str
    """Where the data or the recipient is not given, the question itself tells this flow from others."""

    @property
    def is_complete(self) -> bool:
        return not self.wording


@lru_cache(maxsize=50_000)
def flow_of(question: Question) -> Flow:
    fields = {name: fold(value) for name, value in question.fields.items()}
    data, recipient, purpose = (fields.pop(name, "") for name in (DATA, RECIPIENT, PURPOSE))
    wording = "" if data and recipient else repr((fold(question.text), sorted(fields.items())))
    return Flow(data, recipient, purpose, wording)


@dataclass(frozen=True)
class Request:
    """Get one from `Catalogue.request`."""

    asked: Question
    """As the caller gave it."""
    question: Question
    """The same, with the context of any known question that it repeats."""
    repeated: Question | None
    """The question with this wording, data and recipient that the survey asked, or that the person said yes to."""
    is_permission: bool

    @property
    def flow(self) -> Flow:
        return flow_of(self.question)

    @cached_property
    def texts(self) -> tuple[str, ...]:
        """The wording, and the value of every field."""
        return self.asked.text, *self.question.fields.values(), *self.asked.fields.values()

    def protected_data_left_out(self) -> list[str]:
        """The kinds of protected data that the caller's words name, and the flow's data does not."""
        known_fields = self.repeated.fields if self.repeated else {}
        texts = [
            value
            for name, value in self.asked.fields.items()
            if name not in (DATA, RECIPIENT) and fold(value) != fold(known_fields.get(name, ""))
        ]
        if not self.repeated:
            texts.append(self.asked.text)
        recipient = self.question.fields.get(RECIPIENT, "")
        named = {kind for text in texts for kind in protected_kinds(_without_recipient(text, recipient))}
        return sorted(kind for kind in named if not mentions(self.question.fields.get(DATA, ""), kind))


def _without_recipient(text: str, recipient: str) -> str:
    """A recipient such as "a bank" is no data, unless it begins a longer term, such as "a bank account"."""
    if not recipient:
        return text

    def blanked(match: re.Match[str]) -> str:
        following = match["following"]
        is_longer_term = (
            following
            and following.lower() not in _BEGIN_A_NEW_PHRASE
            and is_known_term(f"{recipient.split()[-1]} {following}")
        )
        return match[0] if is_longer_term else " "

    return re.sub(rf"(?<!\w){re.escape(recipient)}(?!\w)(?= (?P<following>\w+)|)", blanked, text)
