"""The language-model module that predicts answers from a persona."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import dspy
import numpy as np

from narriva.arrays import Floats
from narriva.models.concurrency import concurrently
from narriva.models.faults import ContextOverflow, UnusableReply
from narriva.models.gateway import open_gateway
from narriva.programs import signatures
from narriva.programs.demos import readable_demos
from narriva.programs.layout import letter, numbered
from narriva.programs.predictor import Predictor
from narriva.programs.stage import Expected, Stage, in_chunks, object_schema, retry
from narriva.seeds import derive, digest
from narriva.settings import LM
from narriva.surveys.question import MAX_OPTIONS, Question
from narriva.text import fold

_PLACE_OF_LETTER = {letter(place).casefold(): place for place in range(MAX_OPTIONS)}
_STRICT_ATTEMPTS = 2
"""After these, percentages that do not sum to 100 are read as relative weights, because small models cannot add."""


class PredictAnswers(Stage):
    """`weigh` asks for percentages. `choose` asks for one letter, which is much shorter, and gives it probability 1."""

    def __init__(self, lm: LM | None = None) -> None:
        super().__init__(lm)
        self.weigh = Predictor(signatures.Predict, lm)
        self.choose = Predictor(signatures.Choose, lm)

    def forward(self, persona: str, questions: Sequence[Question], stage: str, per_call: int, percentages: bool) -> Any:
        def answer(chunk: list[int]) -> list[Floats]:
            return self._answer_all(persona, [questions[index] for index in chunk], stage, percentages)

        return dspy.Prediction(probabilities=in_chunks(answer, questions, per_call))

    def _answer_all(self, persona: str, questions: list[Question], stage: str, percentages: bool) -> list[Floats]:
        """Ask until every question has an answer. Each further attempt asks only what is still missing."""
        answers: dict[int, Floats] = {}

        def ask_missing(attempt: int) -> list[Floats]:
            missing = [index for index in range(len(questions)) if index not in answers]
            replies = self._ask_once(persona, [questions[index] for index in missing], stage, percentages, attempt)
            answers.update({index: reply for index, reply in zip(missing, replies, strict=True) if reply is not None})
            if unanswered := len(questions) - len(answers):
                raise UnusableReply(f"{unanswered} of {len(questions)} questions had no valid answer")
            return [answers[index] for index in range(len(questions))]

        try:
            return retry(digest(persona, [question.text for question in questions], not percentages), ask_missing)
        except ContextOverflow:
            if len(questions) == 1:
                raise
        middle = len(questions) // 2
        halves = questions[:middle], questions[middle:]
        first, second = concurrently(lambda half: self._answer_all(persona, half, stage, percentages), halves)
        return first + second

    def _ask_once(
        self, persona: str, questions: list[Question], stage: str, percentages: bool, attempt: int
    ) -> list[Floats | None]:
        """Each question's probabilities, or None where the reply has no valid answer to it."""
        sizes = {str(number): len(question.options) for number, question in enumerate(questions, 1)}
        longest = {number: [100 // size] * size if percentages else "A" for number, size in sizes.items()}
        schema = object_schema({number: _answer_schema(size, percentages) for number, size in sizes.items()})
        gateway = open_gateway()
        temperature = gateway.settings.predict_temperature if gateway else None
        # A chosen temperature of 0 must not get the stored replies of the default, which some models raise to 1.
        rollout = attempt if temperature is None else derive("chosen temperature", attempt)
        expected = Expected(
            stage=stage, longest=longest, attempt=attempt, rollout=rollout, temperature=temperature, schema=schema
        )
        predictor = self.weigh if percentages else self.choose
        inputs: dict[str, Any] = {"questions": numbered(tuple(questions)), "persona": persona}
        if demos := predictor.predictors()[-1].demos:
            inputs["demos"] = readable_demos(demos, persona, percentages)
        reply = self.ask(predictor, expected, **inputs)
        by_number = {str(number).strip(" .Qq"): value for number, value in reply.items()}
        # Invented numbers are harmless by themselves. With others missing too, the whole reply may be shifted.
        if by_number.keys() - sizes.keys() and sizes.keys() - by_number.keys():
            raise UnusableReply("the reply's question numbers were not the ones asked")
        pairs = zip(map(by_number.get, sizes), questions, strict=True)
        if percentages:
            return [_read_percentages(value, question, attempt < _STRICT_ATTEMPTS) for value, question in pairs]
        return [_read_letter(value, question) for value, question in pairs]


@cache
def _answer_schema(options: int, percentages: bool) -> dict[str, Any]:
    if percentages:
        percentage = {"type": "integer", "minimum": 0, "maximum": 100}
        return {"type": "array", "items": percentage, "minItems": options, "maxItems": options}
    return {"type": "string", "enum": [letter(place) for place in range(options)]}


def _read_letter(value: object, question: Question) -> Floats | None:
    """Probability 1 for the option that is named, by its letter or by its words."""
    given = fold(value) if isinstance(value, str) else ""
    place = _PLACE_OF_LETTER.get(given.partition(")")[0], MAX_OPTIONS)
    if place >= len(question.options):
        if given not in question.scale:
            return None
        place = question.labels.index(given)
    probabilities = np.zeros(len(question.options))
    probabilities[place] = 1
    return probabilities


def _read_percentages(value: object, question: Question, must_add_up: bool) -> Floats | None:
    if not isinstance(value, list) or len(value) != len(question.options):
        return None
    if not all(type(number) in (int, float) and 0 <= number <= 100 for number in value):
        return None
    total = sum(value)
    adds_up = 90 <= total <= 110 or 0.9 <= total <= 1.1
    if total == 0 or (must_add_up and not adds_up):
        return None
    return np.asarray(np.array(value) / total)
