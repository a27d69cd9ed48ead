"""What a person's earlier answers say about a request, and which of them still count."""

from collections.abc import Sequence

from narriva.assistant.request import Flow, Request, flow_of
from narriva.flows.meanings import Meaning
from narriva.flows.taxonomy import mentions
from narriva.flows.terms import contains
from narriva.surveys.question import Answer
from narriva.text import fold

_REVERSALS_FOR_A_CHANGE = 3
_MOST_CLOSED_FIRST = (Meaning.WITHHOLD, Meaning.ASK, Meaning.SHARE)


def standing_answer(request: Request, surveyed: Sequence[Answer], recorded: Sequence[Answer]) -> Answer | None:
    """The person's latest answer to the request's flow.

    A yes holds only for the very same flow, and any other answer for every purpose. Survey answers have no order in
    time, so among those the very same flow comes first, and then the most closed answer.
    """
    for answer in reversed(recorded):
        if flow_of(answer.question) == request.flow or _closes(answer, request):
            return answer
    same_flow = [answer for answer in surveyed if flow_of(answer.question) == request.flow]
    candidates = same_flow or [answer for answer in surveyed if _closes(answer, request)]
    return min(candidates, key=lambda answer: _MOST_CLOSED_FIRST.index(answer.meaning.outcome), default=None)


def refusal_of_wider_data(request: Request, answers: Sequence[Answer]) -> Answer | None:
    """A standing no to data that takes in the request's, as "Location" takes in "GPS", for the same recipient."""
    latest = {flow_of(answer.question): answer for answer in answers}
    for flow, answer in latest.items():
        is_same_recipient = flow.recipient in ("", request.flow.recipient)
        if answer.meaning.refuses and flow.data and is_same_recipient and mentions(request.flow.data, flow.data):
            return answer
    return None


def still_counting(surveyed: Sequence[Answer], recorded: Sequence[Answer]) -> list[Answer]:
    """The answers that the persona is written from.

    A recorded answer replaces earlier ones to the same flow. After a change of mind, earlier yeses no longer count. A
    no is never set aside for an answer to another flow.
    """
    answers = [*surveyed, *recorded]
    change = _latest_change_of_mind(answers, len(surveyed))
    last_recorded = {flow_of(answer.question): place for place, answer in enumerate(recorded, len(surveyed))}
    return [
        answer
        for place, answer in enumerate(answers)
        if last_recorded.get(flow_of(answer.question), place) == place
        and not (place < change and answer.meaning.consents)
    ]


def _latest_change_of_mind(answers: Sequence[Answer], first_recorded: int) -> int:
    """Where the person began to refuse several flows that they had agreed to, with no yes in between; or else 0."""
    agreed: set[Flow] = set()
    reversals: list[int] = []
    change = 0
    for place, answer in enumerate(answers):
        flow = flow_of(answer.question)
        if answer.meaning.consents:
            agreed.add(flow)
            reversals = []
        elif answer.meaning.refuses and place >= first_recorded and flow in agreed:
            agreed.discard(flow)
            reversals.append(place)
            if len(reversals) >= _REVERSALS_FOR_A_CHANGE:
                change = reversals[0]
    return change


def _closes(answer: Answer, request: Request) -> bool:
    """Whether an answer other than yes is about the request's data and recipient, under any name or purpose."""
    if answer.meaning == Meaning.SHARE or not request.is_permission or not answer.question.is_permission:
        return False
    earlier, flow, text = flow_of(answer.question), request.flow, answer.question.text
    if fold(text) == fold(request.asked.text):
        # Wording such as "May I share this?" says nothing of the flow, but any other is the same request.
        names_the_flow = contains(text, earlier.data) and (contains(text, earlier.recipient) or not flow.is_complete)
        if not earlier.is_complete or names_the_flow:
            return True
    if not flow.is_complete:
        return False
    if earlier.is_complete:
        return _is_same(earlier.recipient, flow.recipient) and _is_same(earlier.data, flow.data)
    return contains(earlier.data or text, flow.data) and contains(earlier.recipient or text, flow.recipient)


def _is_same(name: str, other: str) -> bool:
    return name == other or (mentions(name, other) and mentions(other, name))
