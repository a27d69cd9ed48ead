"""The language-model module that predicts answers from a persona."""

import json
import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

import dspy
import numpy as np

from narriva.arrays import Floats
from narriva.models.gateway import together
from narriva.programs import signatures
from narriva.programs.adapter import Overflow, Unusable, ask, insist, model_for, object_schema
from narriva.programs.brief import Brief
from narriva.programs.questionnaire import arrangement, letter
from narriva.seeds import digest
from narriva.surveys.question import MAX_OPTIONS, Question
from narriva.text import count_tokens, fold

Result = TypeVar("Result")
QUESTIONS_PER_CALL = 60
_PLACES = {letter(place).casefold(): place for place in range(MAX_OPTIONS)}
_STRICT_ATTEMPTS = 2
"""After these, percentages that do not sum to 100 are read as relative weights: small models cannot add."""


class Predict(dspy.Module):
    def __init__(self, lm: Any = None) -> None:
        super().__init__()
        self.lm = lm
        self.weigh, self.choose = dspy.Predict(signatures.Predict), dspy.Predict(signatures.Choose)

    def forward(
        self, brief: Brief, persona: str, questions: Sequence[Question], stage: str = "predict", top_only: bool = False
    ) -> Any:
        """With `top_only` the reply is a letter for each question, which is much shorter, and it gets probability 1."""

        def answer(chunk: list[int]) -> list[Floats]:
            return self._answer(persona, [questions[index] for index in chunk], stage, top_only or brief.paper)

        return dspy.Prediction(probabilities=in_chunks(answer, questions, 1 if brief.paper else QUESTIONS_PER_CALL))

    def _answer(self, persona: str, questions: list[Question], stage: str, top_only: bool) -> list[Floats]:
        """Ask until every question has an answer; each further attempt asks only what is still missing."""
        found: dict[int, Floats] = {}

        def ask_missing(attempt: int) -> list[Floats]:
            missing = [index for index in range(len(questions)) if index not in found]
            replies = self._ask(persona, [questions[index] for index in missing], stage, top_only, attempt)
            found.update({index: reply for index, reply in zip(missing, replies, strict=True) if reply is not None})
            if len(found) < len(questions):
                raise Unusable(f"{len(questions) - len(found)} of {len(questions)} questions had no valid answer")
            return [found[index] for index in range(len(questions))]

        try:
            return insist(digest(persona, [question.text for question in questions], top_only), ask_missing)
        except Overflow:
            if len(questions) == 1:
                raise
        halves = questions[: len(questions) // 2], questions[len(questions) // 2 :]
        first, second = together(lambda half: self._answer(persona, half, stage, top_only), halves)
        return first + second

    def _ask(
        self, persona: str, questions: list[Question], stage: str, top_only: bool, attempt: int
    ) -> list[Floats | None]:
        by_number = {str(number): question for number, question in enumerate(questions, 1)}
        sizes = {number: len(question.options) for number, question in by_number.items()}
        full = json.dumps({n: "A" if top_only else [100 // size] * size for n, size in sizes.items()})
        config = {
            "stage": stage,
            "temperature": 0,
            "max_tokens": (2 * count_tokens(full) + 60) << min(attempt, 2),
            "rollout": attempt,
            "full_reply": full,
            "schema": _schema(sizes, top_only),
        }
        predictor = self.choose if top_only else self.weigh
        reply = ask(predictor, model_for(self.lm, predictor), config, questions=questions, persona=persona)
        reply = {str(number).strip(" .Qq"): value for number, value in reply.items()}
        if reply.keys() - by_number.keys() and by_number.keys() - reply.keys():
            raise Unusable("the reply's question numbers were not the ones asked")
        if top_only:
            return [_chosen(reply.get(number), question) for number, question in by_number.items()]
        return [_shares(reply.get(number), size, strict=attempt < _STRICT_ATTEMPTS) for number, size in sizes.items()]


class Score(dspy.Module):
    """Each candidate's likeliest options, side by side."""

    def __init__(self, predict: Predict) -> None:
        super().__init__()
        self.predict = predict

    def forward(self, brief: Brief, personas: Sequence[str], questions: Sequence[Question]) -> Any:
        found = together(lambda own: self.predict(brief, own, questions, "score", top_only=True), personas)
        return dspy.Prediction(choices=[[int(chances.argmax()) for chances in own.probabilities] for own in found])


def in_chunks(work: Callable[[list[int]], list[Result]], questions: Sequence[Question], most: int) -> list[Result]:
    """A result for each question, from even chunks of their indexes in which alike questions stand together."""
    order = arrangement(questions)
    chunks = [chunk.tolist() for chunk in np.array_split(order, math.ceil(len(order) / most))]
    by_index = dict(zip(order, (result for chunk in together(work, chunks) for result in chunk), strict=True))
    return [by_index[index] for index in range(len(questions))]


def _schema(sizes: dict[str, int], top_only: bool) -> dict[str, Any]:
    @cache
    def one(size: int) -> dict[str, Any]:
        if top_only:
            return {"type": "string", "enum": [letter(place) for place in range(size)]}
        percentage = {"type": "integer", "minimum": 0, "maximum": 100}
        return {"type": "array", "items": percentage, "minItems": size, "maxItems": size}

    return object_schema({number: one(size) for number, size in sizes.items()})


def _chosen(value: object, question: Question) -> Floats | None:
    """From an option's letter, or from its words."""
    given = fold(value) if isinstance(value, str) else ""
    place = _PLACES.get(given.partition(")")[0], MAX_OPTIONS)
    if place >= len(question.options):
        if given not in question.scale:
            return None
        place = question.labels.index(given)
    chances = np.zeros(len(question.options))
    chances[place] = 1
    return chances


def _shares(value: object, size: int, *, strict: bool) -> Floats | None:
    if not isinstance(value, list) or len(value) != size or not all(type(n) in (int, float) for n in value):
        return None
    if not all(0 <= n <= 100 for n in value) or not (total := sum(value)):
        return None
    if strict and not (90 <= total <= 110 or 0.9 <= total <= 1.1):
        return None
    return np.asarray(np.array(value) / total)
