"""The embedded engine behind the same calls as the language-model modules."""

from collections.abc import Sequence
from typing import Any

import dspy

from narriva.embedded.engine import Engine
from narriva.programs.brief import Brief
from narriva.programs.questionnaire import Guess
from narriva.surveys.question import Answer, Question


class _Embedded(dspy.Module):
    def __init__(self, engine: Engine) -> None:
        super().__init__()
        self.engine = engine


class Generate(_Embedded):
    def forward(self, brief: Brief, answers: Sequence[Answer], temperature: float, seeds: Sequence[int]) -> Any:
        return dspy.Prediction(personas=self.engine.writer(answers, brief.length).write(temperature, seeds))


class Refine(_Embedded):
    def forward(
        self,
        brief: Brief,
        answers: Sequence[Answer],
        persona: str,
        feedback: str,
        temperature: float,
        seeds: Sequence[int],
    ) -> Any:
        writer = self.engine.writer(answers, brief.length)
        return dspy.Prediction(personas=writer.rewrite(persona, feedback, temperature, seeds))


class Feedback(_Embedded):
    def forward(self, brief: Brief, persona: str, guesses: Sequence[Guess], seed: int) -> Any:
        missed = self.engine.row([guess.answer for guess in guesses if guess.missed]) >= 0
        return dspy.Prediction(
            feedback=self.engine.writer([guess.answer for guess in guesses], brief.length).criticise(missed)
        )


class Predict(_Embedded):
    def forward(self, brief: Brief, persona: str, questions: Sequence[Question], stage: str = "predict") -> Any:
        return dspy.Prediction(probabilities=self.engine.predict(persona, questions))


class Score(_Embedded):
    def forward(self, brief: Brief, personas: Sequence[str], questions: Sequence[Question]) -> Any:
        return dspy.Prediction(choices=self.engine.choices(personas, questions).tolist())


class Cite(_Embedded):
    def forward(self, brief: Brief, persona: str, questions: Sequence[Question], choices: Sequence[int]) -> Any:
        return dspy.Prediction(lines=self.engine.reasons(persona, questions, choices))
