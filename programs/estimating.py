"""The module with which a question model estimates new questions."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import dspy
import numpy as np

from narriva.embedded.informed import QuestionEstimate
from narriva.models.faults import UnusableReply
from narriva.programs import signatures
from narriva.programs.briefing import Briefing, percentages
from narriva.programs.layout import labelled, numbered, prompt_order
from narriva.programs.predictor import Predictor
from narriva.programs.stage import Expected, Stage, object_schema, retry
from narriva.seeds import digest
from narriva.settings import LM
from narriva.surveys.question import Question

QUESTIONS_PER_CALL = 24
MOST_LINKS = 4
_STRONGEST_LINK = 0.9
_STRICT_ATTEMPTS = 2
"""After these, percentages need not sum to 100, which small models seldom manage."""
_SUM_TOLERANCE = 10


class EstimateQuestions(Stage):
    def __init__(self, lm: LM | None = None) -> None:
        super().__init__(lm)
        self.predictor = Predictor(signatures.EstimateQuestions, lm)

    def forward(
        self,
        briefing: Briefing,
        questions: Sequence[Question],
        earlier: Mapping[Question, QuestionEstimate] | None = None,
        stage: str = "questions",
    ) -> Any:
        """Returns `estimates`, by question. `earlier` has other conditions of the same experiments."""
        ordered = tuple(questions[place] for place in prompt_order(questions))
        known = briefing.text
        if earlier:
            figures = [percentages(np.array(estimate.shares)) for estimate in earlier.values()]
            known += f"\n\nYour earlier estimates:\n{labelled(list(earlier), ['-'] * len(earlier), figures)}"
        new = numbered(ordered)
        links = [{"to": "K100", "r": -0.45}] * MOST_LINKS
        longest = {
            str(number): {"shares": [100 // len(question.options)] * len(question.options), "links": links}
            for number, question in enumerate(ordered, 1)
        }
        schema = object_schema({number: _schema(question) for number, question in zip(longest, ordered, strict=True)})

        def attempt(number: int) -> dict[Question, QuestionEstimate]:
            expected = Expected(stage=stage, longest=longest, attempt=number, rollout=number, schema=schema)
            reply = self.ask(self.predictor, expected, known=known, questions=new)
            return {
                question: _read(reply.get(key), question, briefing, is_strict=number < _STRICT_ATTEMPTS)
                for key, question in zip(longest, ordered, strict=True)
            }

        return dspy.Prediction(estimates=retry(digest(known, new), attempt))


def in_calls(questions: Sequence[Question]) -> list[list[Question]]:
    """Divide questions among as few calls as will do. The conditions of one experiment, or a grid, stay together."""
    groups: dict[object, list[Question]] = {}
    for question in questions:
        groups.setdefault(question.scenario or question.text, []).append(question)
    calls: list[list[Question]] = []
    for group in groups.values():
        for part in np.array_split(np.arange(len(group)), math.ceil(len(group) / QUESTIONS_PER_CALL)):
            with_room = next((call for call in calls if len(call) + len(part) <= QUESTIONS_PER_CALL), None)
            if with_room is None:
                calls.append(with_room := [])
            with_room += [group[place] for place in part]
    return calls


def _schema(question: Question) -> dict[str, Any]:
    size = len(question.options)
    share = {"type": "integer", "minimum": 0, "maximum": 100}
    link = object_schema({"to": {"type": "string", "maxLength": 4}, "r": {"type": "number"}})
    shares = {"type": "array", "items": share, "minItems": size, "maxItems": size}
    return object_schema({"shares": shares, "links": {"type": "array", "items": link, "maxItems": MOST_LINKS}})


def _read(value: object, question: Question, briefing: Briefing, *, is_strict: bool) -> QuestionEstimate:
    """Bad shares make the reply unusable. A link that is malformed, or to something that was not shown, is dropped."""
    entry = value if isinstance(value, dict) else {}
    shares, links = entry.get("shares"), entry.get("links")
    if not isinstance(shares, list) or len(shares) != len(question.options) or not all(map(_is_number, shares)):
        raise UnusableReply("a question's shares were missing or malformed")
    if min(shares) < 0 or not sum(shares) or (is_strict and abs(sum(shares) - 100) > _SUM_TOLERANCE):
        raise UnusableReply("a question's shares did not sum to 100")
    strengths: dict[str, float] = {}
    for link in links if isinstance(links, list) else ():
        if isinstance(link, dict) and _is_number(link.get("r")) and 0 < abs(link["r"]) <= 1:
            label = str(link.get("to")).strip().upper()
            if (label in briefing.known or label in briefing.traits) and len(strengths) < MOST_LINKS:
                strengths.setdefault(label, float(np.clip(link["r"], -_STRONGEST_LINK, _STRONGEST_LINK)))
    return QuestionEstimate(
        shares=[share / sum(shares) for share in shares],
        known_links=[(briefing.known[label], r) for label, r in strengths.items() if label in briefing.known],
        trait_links=[(briefing.traits[label], r) for label, r in strengths.items() if label in briefing.traits],
    )


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)
