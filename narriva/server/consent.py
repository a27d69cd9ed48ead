"""What the server itself asks the person, and what follows from their reply."""

from dataclasses import dataclass
from typing import Self

from narriva.assistant.decision import ANSWER, Decision
from narriva.assistant.person import Person
from narriva.assistant.request import Request
from narriva.errors import NarrivaError
from narriva.flows.meanings import Meaning, meaning_of
from narriva.personas.rules import Rule
from narriva.server.arguments import FLOW_FIELDS, DecideArguments

REPLY = "reply"
"""The basis of a decision that the person has just made."""
# The agent's options are never shown, since it could word a yes to look like a no.
_REPLIES = {
    "No, but ask me next time": Meaning.WITHHOLD_AND_ASK,
    "No, never share": Meaning.WITHHOLD,
    "Yes, but ask me next time": Meaning.SHARE_AND_ASK,
    "Yes, always share": Meaning.SHARE,
}


@dataclass(frozen=True)
class ConsentForm:
    request: Request
    wording: str
    """The agent's, or "" if it gave none."""
    replies: list[str]

    @classmethod
    def of(cls, person: Person, arguments: DecideArguments) -> Self | None:
        """Return None if there is no exact flow to show, or if a rule of theirs forbids a yes."""
        request = person.read_request(arguments.question, arguments.options, arguments.context)
        if arguments.unnamed or not request.is_permission or not (request.flow.is_complete or request.repeated):
            return None
        rules = person.closing_rules(request)
        if not all(map(_wants_asking, rules)):
            return None
        # A rule to ask would override "always".
        replies = [reply for reply, meaning in _REPLIES.items() if not rules or meaning != Meaning.SHARE]
        return cls(request, arguments.question, replies)

    @property
    def message(self) -> str:
        """Values are quoted with their control characters escaped, so that none can pass for the server's words."""
        question, context = self._recorded
        lines = ["Your assistant asks to share your data. Your answer will be recorded for exactly this:"]
        if question:
            lines.append(f"Question: {question!r}")
        lines += [f"{name.capitalize()}: {value!r}" for name, value in context.items()]
        if self.wording and not question:
            lines.append(f"The assistant's own words, which are not checked or recorded: {self.wording!r}")
        return "\n".join(lines)

    def settle(self, person: Person, reply: object) -> Decision:
        """Record the reply, and return what it means for this one request."""
        if not isinstance(reply, str) or reply not in self.replies:
            raise NarrivaError("The reply is none of those offered, so nothing was granted or recorded.")
        question, context = self._recorded
        person.record(question, reply, list(_REPLIES), context)
        meaning, asked = _REPLIES[reply], self.request.asked
        outcome = Meaning.SHARE if meaning.consents else Meaning.WITHHOLD
        answer = asked.option_meaning(meaning) or asked.option_meaning(outcome) or reply
        return Decision(ANSWER, answer, 1.0, [], "They have just answered.", answer, outcome=str(outcome), basis=REPLY)

    @property
    def _recorded(self) -> tuple[str, dict[str, str]]:
        """The question and context to record: the flow alone, or else the known question that stands for it."""
        question = self.request.question
        if not self.request.flow.is_complete:
            return question.text, dict(question.context)
        return "", {field: question.fields[field] for field in FLOW_FIELDS if field in question.fields}


def _wants_asking(rule: Rule) -> bool:
    meaning = meaning_of(rule.label)
    return rule.always and meaning is not None and meaning.outcome == Meaning.ASK
