"""The embedded engine for one population, in terms of questions, answers and text."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from narriva.arrays import Floats, Ints
from narriva.embedded import writer
from narriva.embedded.evidence import Evidence
from narriva.embedded.population import Population
from narriva.embedded.predictor import Predictor
from narriva.embedded.sheet import Sheet, answer_row
from narriva.surveys.question import Answer, Question


class Engine:
    def __init__(self, population: Population) -> None:
        self.population = population
        self.evidence = Evidence(population)
        self.predictor = Predictor(self.evidence)
        self._sheets = lru_cache(maxsize=8)(lambda answers: Sheet(self.evidence, self.row(answers)))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Engine":
        """DSPy copies programs freely. An engine never changes, so that copies can share it."""
        return self

    def __reduce__(self) -> tuple[type, tuple[Population]]:
        return Engine, (self.population,)

    def row(self, answers: Sequence[Answer]) -> Ints:
        return answer_row(self.predictor.known, answers)

    def sheet(self, answers: Sequence[Answer]) -> Sheet:
        """Every stage of one respondent's loop asks for the same sheet."""
        return self._sheets(tuple(answers))

    def one_pass(self, answers: Sequence[Answer], length: int) -> str:
        """The persona at temperature 0, with no loop."""
        return writer.write(self.sheet(answers), length, 0, [0])[0]

    def is_new(self, question: Question) -> bool:
        return self.predictor.known.find(question) is None

    def is_related(self, question: Question) -> bool:
        """Whether the survey has a question worded enough like this one to say anything about it."""
        return self.predictor.familiarity(question) >= 1

    def predict(self, persona: str, questions: Sequence[Question]) -> list[Floats]:
        return self.predictor.predict(self.evidence.read(persona), questions)

    def predict_from_answers(self, answers: Sequence[Answer], questions: Sequence[Question]) -> list[Floats]:
        """What the whole history predicts, with no persona in between."""
        return self.predictor.predict(self.evidence.of_answers(self.row(answers)), questions)

    def reasons(self, persona: str, questions: Sequence[Question], choices: Sequence[int]) -> list[list[str]]:
        return self.predictor.reasons(self.evidence.read(persona), questions, choices)
