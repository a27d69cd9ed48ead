"""The embedded engine for one population, in terms of questions, answers and text."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

from narriva.arrays import Floats, Ints
from narriva.embedded.evidence import Evidence
from narriva.embedded.population import Population
from narriva.embedded.predictor import Predictor
from narriva.embedded.sheet import Sheet, answer_row
from narriva.embedded.writer import Writer
from narriva.surveys.question import Answer, Question
from narriva.text import fold

_RELATED = 0.6
"""Of the familiarity at which probabilities are trusted in full."""


class Engine:
    def __init__(self, population: Population, is_for_one_person: bool = False) -> None:
        self.population = population
        self.is_for_one_person = is_for_one_person
        """Whether it was fitted for one DSPy program alone, and so must be fitted again for another person."""
        self.evidence = Evidence(population)
        self.predictor = Predictor(self.evidence)
        self._writers = lru_cache(maxsize=8)(lambda own, length: Writer(Sheet(self.evidence, self.row(own)), length))

    def __deepcopy__(self, memo: dict[int, Any]) -> "Engine":
        """DSPy copies programs freely. An engine never changes, so that copies can share it."""
        return self

    def __reduce__(self) -> tuple[type, tuple[Population, bool]]:
        return Engine, (self.population, self.is_for_one_person)

    def row(self, answers: Sequence[Answer]) -> Ints:
        return answer_row(self.predictor.known, answers)

    def writer(self, answers: Sequence[Answer], length: int) -> Writer:
        """Every stage of one respondent's loop asks for the same one."""
        return self._writers(tuple(answers), length)

    def one_pass(self, answers: Sequence[Answer], length: int) -> str:
        """The persona at temperature 0, with no loop."""
        return str(self.writer(answers, length).greedy)

    def is_new(self, question: Question) -> bool:
        return self.predictor.known.find(question) is None

    @cached_property
    def scales(self) -> dict[frozenset[str], tuple[str, ...]]:
        """Each set of options that the survey uses, commonest first."""
        uses = Counter(question.options for question in self.population.questions)
        return {frozenset(map(fold, options)): options for options, _ in uses.most_common()}

    def why_unrelated(self, question: Question) -> str | None:
        """Why the engine can say nothing about a question, if it cannot."""
        if 2 * max(len(question.scale & scale) for scale in self.scales) <= len(question.scale):
            return "No known question has options like these, and the embedded engine cannot read their meaning."
        if self.predictor.familiarity(question) < _RELATED:
            return "No known question is worded like this one, and the embedded engine compares words, not meanings."
        return None

    def predict(self, persona: str, questions: Sequence[Question]) -> list[Floats]:
        return self.predictor.predict(self.evidence.read(persona), questions)

    def choices(self, personas: Sequence[str], questions: Sequence[Question]) -> Ints:
        """Each persona's likeliest options."""
        scores = self.predictor.score([self.evidence.read(persona) for persona in personas], questions)
        return scores.cells.argmax(scores.design @ self.population.link)

    def predict_from_answers(self, answers: Sequence[Answer], questions: Sequence[Question]) -> list[Floats]:
        """What the whole history predicts, with no persona in between."""
        return self.predictor.predict(self.evidence.of_answers(self.row(answers)), questions)

    def reasons(self, persona: str, questions: Sequence[Question], choices: Sequence[int]) -> list[list[str]]:
        return self.predictor.reasons(self.evidence.read(persona), questions, choices)
