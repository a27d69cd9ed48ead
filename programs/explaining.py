"""The language-model module that names the lines behind a prediction. It is the model's own account."""

import re
from collections.abc import Sequence
from typing import Any

import dspy

from narriva.personas.statements import sentences
from narriva.programs import signatures
from narriva.programs.layout import letter, numbered
from narriva.programs.predictor import Predictor
from narriva.programs.prompting import QUESTIONS_PER_CALL
from narriva.programs.stage import Stage, in_chunks
from narriva.seeds import digest
from narriva.settings import LM
from narriva.surveys.question import Question

_MOST_LINES = 3
_SCHEMA = {"type": "array", "items": {"type": "integer"}, "maxItems": _MOST_LINES}
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+(?=[A-Z])")


class Cite(Stage):
    def __init__(self, lm: LM | None = None) -> None:
        super().__init__(lm)
        self.predictor = Predictor(signatures.Cite, lm)

    def forward(self, persona: str, questions: Sequence[Question], choices: Sequence[int]) -> Any:
        lines = [sentence for line in sentences(persona) for sentence in _BETWEEN_SENTENCES.split(line)]

        def read(numbers: object) -> list[str] | None:
            if not isinstance(numbers, list):
                return None
            return [line for number, line in enumerate(lines, 1) if number in numbers[:_MOST_LINES]]

        def cite(chunk: list[int]) -> list[list[str]]:
            asked = tuple(questions[index] for index in chunk)
            chosen = [choices[index] for index in chunk]
            return self.ask_for_each_number(
                self.predictor,
                stage="explain",
                longest=[[10, 11, 12]] * len(asked),
                schema=_SCHEMA,
                read=read,
                task=digest(lines, [question.text for question in asked], chosen),
                persona="\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1)),
                questions=numbered(asked),
                predicted=" ".join(f"{number}:{letter(choice)}" for number, choice in enumerate(chosen, 1)),
            )

        return dspy.Prediction(lines=in_chunks(cite, questions, QUESTIONS_PER_CALL))
