"""The language-model module that names the lines behind a prediction. It is the model's own account."""

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import dspy

from narriva.personas.statements import sentences
from narriva.programs import signatures
from narriva.programs.adapter import Unusable, ask, insist, model_for, object_schema
from narriva.programs.brief import Brief
from narriva.programs.predicting import QUESTIONS_PER_CALL, in_chunks
from narriva.programs.questionnaire import letter
from narriva.seeds import digest
from narriva.surveys.question import Question
from narriva.text import count_tokens


class Cite(dspy.Module):
    def __init__(self, lm: Any = None) -> None:
        super().__init__()
        self.lm, self.predictor = lm, dspy.Predict(signatures.Cite)

    def forward(self, brief: Brief, persona: str, questions: Sequence[Question], choices: Sequence[int]) -> Any:
        lines = [part for line in sentences(persona) for part in re.split(r"(?<=[.!?])\s+(?=[A-Z])", line)]

        def cite(chunk: list[int]) -> list[list[str]]:
            asked, chosen = [questions[index] for index in chunk], [choices[index] for index in chunk]
            return insist(digest(lines, [q.text for q in asked], chosen), partial(self._ask, lines, asked, chosen))

        return dspy.Prediction(lines=in_chunks(cite, questions, QUESTIONS_PER_CALL))

    def _ask(self, lines: list[str], questions: list[Question], choices: list[int], attempt: int) -> list[list[str]]:
        numbers = [str(number) for number in range(1, len(questions) + 1)]
        full = json.dumps({number: [10, 11, 12] for number in numbers})
        schema = object_schema({n: {"type": "array", "items": {"type": "integer"}, "maxItems": 3} for n in numbers})
        config = {"stage": "explain", "temperature": 0, "rollout": attempt, "full_reply": full, "schema": schema}
        reply = ask(
            self.predictor,
            model_for(self.lm, self.predictor),
            {**config, "max_tokens": 2 * count_tokens(full) + 60},
            persona="\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1)),
            questions=questions,
            predicted=" ".join(f"{n}:{letter(choice)}" for n, choice in zip(numbers, choices, strict=True)),
        )
        if not all(isinstance(reply.get(number), list) for number in numbers):
            raise Unusable("the reply left out questions")
        return [[line for place, line in enumerate(lines, 1) if place in reply[number][:3]] for number in numbers]
