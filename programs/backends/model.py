"""A language model as a backend. Its candidates are narratives, and each step is a DSPy module."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from narriva.arrays import Floats
from narriva.models.concurrency import concurrently
from narriva.personas.persona import Persona
from narriva.programs.backends.base import Backend, SampleSizes
from narriva.programs.explaining import Cite
from narriva.programs.guess import Guess
from narriva.programs.layout import answered
from narriva.programs.predicting import PredictAnswers
from narriva.programs.prompting import Prompting
from narriva.programs.templates import Template
from narriva.programs.writing import Feedback, Generate, Refine
from narriva.surveys.question import Answer, Question

_NOBODY = "Nothing is known about this person. Answer as a typical respondent would."


class Modules(NamedTuple):
    generate: Generate
    refine: Refine
    predict: PredictAnswers
    feedback: Feedback
    cite: Cite


class ModelBackend(Backend):
    name = "language model"
    is_costly = True
    sample_sizes = SampleSizes(simulated_personas=200, audited_personas=40, audit_folds=1)

    def __init__(self, modules: Modules, template: Template, length: int, prompting: Prompting) -> None:
        self.modules = modules
        self.template = template
        self.length = length
        self.prompting = prompting

    def generate(self, answers: Sequence[Answer], temperature: float, seeds: Sequence[int]) -> list[str]:
        written = self.modules.generate(answers, self.template, self.length, self.prompting, temperature, seeds)
        return list(written.narratives)

    def feedback(self, candidate: str, guesses: Sequence[Guess], seed: int) -> str:
        return str(self.modules.feedback(candidate, guesses, self.template, self.prompting, seed).feedback)

    def refine(
        self, answers: Sequence[Answer], candidate: str, feedback: str, temperature: float, seeds: Sequence[int]
    ) -> list[str]:
        written = self.modules.refine(answers, candidate, feedback, self.length, self.prompting, temperature, seeds)
        return list(written.narratives)

    def choose(self, candidates: Sequence[str], questions: Sequence[Question]) -> list[list[int]]:
        def choices(candidate: str) -> list[int]:
            chosen = self.modules.predict(candidate, questions, "score", self.prompting.questions_per_call, False)
            return [int(probabilities.argmax()) for probabilities in chosen.probabilities]

        return concurrently(choices, candidates)

    def as_persona(self, candidate: str, answers: Sequence[Answer]) -> Persona:
        return Persona(narrative=candidate)

    def predict(self, persona: Persona, questions: Sequence[Question], stage: str) -> list[Floats]:
        return self._predict_from(persona.text, questions, stage)

    def explain(self, persona: Persona, questions: Sequence[Question], choices: Sequence[int]) -> list[list[str]]:
        return list(self.modules.cite(persona.body, questions, choices).lines)

    def predict_from_answers(self, answers: Sequence[Answer], questions: Sequence[Question]) -> list[Floats]:
        return self._predict_from(f"Their earlier answers:\n{answered(answers)}", questions, "raw-examples")

    def predict_for_anybody(self, questions: Sequence[Question]) -> list[Floats]:
        return self._predict_from(_NOBODY, questions, "no-persona")

    def predictors_in_use(self) -> list[Any]:
        module = self.modules.predict.weigh if self.prompting.asks_for_percentages else self.modules.predict.choose
        return list(module.predictors())

    def _predict_from(self, text: str, questions: Sequence[Question], stage: str) -> list[Floats]:
        per_call, percentages = self.prompting.questions_per_call, self.prompting.asks_for_percentages
        return list(self.modules.predict(text, questions, stage, per_call, percentages).probabilities)
