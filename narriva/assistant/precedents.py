"""What a person's earlier answers say about a request, and which of them still count."""

import re
from collections.abc import Sequence
from functools import lru_cache

from narriva.assistant.request import Flow, Request, flow_of
from narriva.flows.meanings import Meaning
from narriva.flows.synonyms import has_synonym
from narriva.flows.taxonomy import has_broader_term, mentions
from narriva.flows.terms import contains, without_article
from narriva.surveys.question import Answer, Question
from narriva.text import fold

_REVERSALS_FOR_A_CHANGE = 3
_BUNDLE_SEPARATOR = re.compile(r" (?:and|or|with|plus) |[,;/&+]")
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


def like_refusal(request: Request, surveyed: Sequence[Answer], recorded: Sequence[Answer]) -> Answer | None:
    """A standing no, for the same recipient, to data that takes in the request's or is part of it."""
    latest = {flow_of(answer.question): answer for answer in recorded}
    standing = [*latest.values(), *(answer for answer in surveyed if flow_of(answer.question) not in latest)]
    refusals = (answer for answer in standing if answer.meaning.refuses and answer.question.is_permission)
    return next((answer for answer in refusals if _is_like(answer.question, request.question)), None)


def recorded_since(answer: Answer, recorded: Sequence[Answer]) -> Sequence[Answer]:
    """The recorded answers that came after this one. All came after an answer from the survey."""
    last_place = max((place for place, other in enumerate(recorded) if other is answer), default=-1)
    return recorded[last_place + 1 :]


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
        names_the_flow = _names(text, earlier.data) and (_names(text, earlier.recipient) or not flow.is_complete)
        if not earlier.is_complete or names_the_flow:
            return True
    if not flow.is_complete:
        return False
    if earlier.is_complete:
        return _is_same(earlier.recipient, flow.recipient) and _is_same(earlier.data, flow.data)
    return _names(earlier.data or text, flow.data) and _names(earlier.recipient or text, flow.recipient)


def _names(text: str, name: str) -> bool:
    return contains(text, without_article(name))


def _is_like(refused: Question, asked: Question) -> bool:
    """Where one of the two does not give its data or its recipient, its wording stands in."""
    earlier, flow = flow_of(refused), flow_of(asked)
    if earlier.recipient:
        is_same_recipient = _has_recipient(flow.recipient or asked.text, earlier.recipient)
    else:
        is_same_recipient = bool(earlier.data) or _has_recipient(refused.text, flow.recipient)
    if not is_same_recipient:
        return False
    if earlier.data and flow.data:
        return _overlap(earlier.data, flow.data)
    if earlier.data:
        return _speaks_of(asked.text, earlier.data)
    return _speaks_of(refused.text, flow.data)


@lru_cache(maxsize=10_000)
def _has_recipient(text: str, recipient: str) -> bool:
    return text == recipient or mentions(text, recipient) or has_synonym(text, recipient)


@lru_cache(maxsize=10_000)
def _overlap(data: str, other: str) -> bool:
    """Whether either name takes in any part of the other, as "Photos and location" does "City"."""
    return any(mentions(data, part) for part in _parts(other)) or any(mentions(other, part) for part in _parts(data))


def _speaks_of(wording: str, data: str) -> bool:
    return any(mentions(wording, part) for part in _parts(data)) or has_broader_term(wording, data)


def _parts(data: str) -> set[str]:
    return {data, *_BUNDLE_SEPARATOR.split(data)}


def _is_same(name: str, other: str) -> bool:
    return name == other or (mentions(name, other) and mentions(other, name))
