"""The module with which a question model estimates new questions."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import dspy
import numpy as np

from narriva.embedded.informed import QuestionEstimate
from narriva.errors import CallFailed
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
        """Returns `estimates`, and the reason for each of the `failures`, both by question.

        `earlier` has other conditions of the same experiments. A further attempt asks only for what is still missing.
        """
        estimates: dict[Question, QuestionEstimate] = {}
        faults: dict[Question, str] = {}

        def attempt(number: int) -> None:
            faults.clear()
            missing = _in_prompt_order([question for question in questions if question not in estimates])
            known = _known_text(briefing, {**(earlier or {}), **conditions_beside(missing, estimates)})
            try:
                reply = self.ask(
                    self.predictor, _expected(missing, stage, number), known=known, questions=numbered(missing)
                )
            except UnusableReply as fault:
                faults.update(dict.fromkeys(missing, str(fault)))
                raise
            for key, question in enumerate(missing, 1):
                try:
                    estimates[question] = _read(
                        reply.get(str(key)), question, briefing, is_strict=number < _STRICT_ATTEMPTS
                    )
                except UnusableReply as fault:
                    faults[question] = str(fault)
            if faults:
                raise UnusableReply(next(iter(faults.values())))

        try:
            retry(digest(_known_text(briefing, earlier or {}), numbered(_in_prompt_order(questions))), attempt)
        except CallFailed:
            if not faults:
                # No reply came at all, which is no fault of these questions.
                raise
        return dspy.Prediction(estimates=estimates, failures=faults)


def conditions_beside(
    questions: Sequence[Question], estimates: Mapping[Question, QuestionEstimate]
) -> dict[Question, QuestionEstimate]:
    """The estimates that belong to the same experiments as these questions."""
    experiments = {question.scenario for question in questions} - {""}
    return {question: estimate for question, estimate in estimates.items() if question.scenario in experiments}


def _in_prompt_order(questions: Sequence[Question]) -> tuple[Question, ...]:
    return tuple(questions[place] for place in prompt_order(questions))


def _known_text(briefing: Briefing, earlier: Mapping[Question, QuestionEstimate]) -> str:
    if not earlier:
        return briefing.text
    figures = [percentages(np.array(estimate.shares)) for estimate in earlier.values()]
    return f"{briefing.text}\n\nYour earlier estimates:\n{labelled(list(earlier), ['-'] * len(earlier), figures)}"


def _expected(questions: Sequence[Question], stage: str, attempt: int) -> Expected:
    links = [{"to": "K100", "r": -0.45}] * MOST_LINKS
    longest = {
        str(number): {"shares": [100 // len(question.options)] * len(question.options), "links": links}
        for number, question in enumerate(questions, 1)
    }
    schema = object_schema({number: _schema(question) for number, question in zip(longest, questions, strict=True)})
    return Expected(stage=stage, longest=longest, attempt=attempt, rollout=attempt, schema=schema)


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
    """Bad shares make the entry unusable. A link that is malformed, or to something that was not shown, is dropped."""
    entry = value if isinstance(value, dict) else {}
    shares, links = entry.get("shares"), entry.get("links")
    if not isinstance(shares, list) or len(shares) != len(question.options) or not all(map(_is_number, shares)):
        raise UnusableReply("the shares were missing or malformed")
    if min(shares) < 0 or not sum(shares) or (is_strict and abs(sum(shares) - 100) > _SUM_TOLERANCE):
        raise UnusableReply("the shares did not sum to 100")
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
