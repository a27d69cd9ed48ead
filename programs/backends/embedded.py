"""The embedded engine as a backend. It calls nothing, and its candidates are statements."""

from collections.abc import Sequence
from dataclasses import replace

from narriva.arrays import Floats
from narriva.embedded.engine import LENGTH_SHARE, Engine
from narriva.embedded.exceptions import exception, has_room_for_exception, with_exception
from narriva.embedded.fitting import fit_population
from narriva.errors import NarrivaError
from narriva.personas.persona import Persona
from narriva.personas.statements import NOTHING
from narriva.programs.backends.base import Backend, SampleSizes
from narriva.programs.guess import Guess
from narriva.seeds import generator
from narriva.surveys.question import Answer, Question
from narriva.surveys.survey import Survey

_SHORTEST_CANDIDATE = 0.5
"""As a share of the first one's length."""


class EmbeddedBackend(Backend):
    name = "embedded"
    is_costly = False
    useful_candidates = 1
    uses_engine = True
    sample_sizes = SampleSizes(simulated_personas=5_000, audited_personas=200, audit_folds=5)

    def __init__(self, engine: Engine | None, length: int) -> None:
        self._engine = engine
        self.length = length

    @property
    def engine(self) -> Engine:
        if self._engine is None:
            raise NarrivaError("This program has learned nothing yet. Compile it, or load a saved one.")
        return self._engine

    def generate(self, answers: Sequence[Answer], temperature: float, seeds: Sequence[int]) -> list[str]:
        """The best persona that the engine knows of, and then shorter ones with another choice of statements."""
        best = self.engine.write(answers, self.length)
        others = []
        for seed in seeds[1:] if temperature else ():
            length = len(best) / LENGTH_SHARE * generator(seed).uniform(_SHORTEST_CANDIDATE, 1)
            others.append(self.engine.write(answers, int(length), temperature, seed))
        return [best, *(candidate for candidate in others if candidate != NOTHING)]

    def feedback(self, candidate: str, guesses: Sequence[Guess], seed: int) -> str:
        """A statement of the answer that the candidate misses most badly, if that is a real exception."""
        if not has_room_for_exception(candidate):
            return ""
        return exception(self.engine, candidate, [guess.answer for guess in guesses if guess.missed])

    def refine(
        self, answers: Sequence[Answer], candidate: str, feedback: str, temperature: float, seeds: Sequence[int]
    ) -> list[str]:
        revised = with_exception(candidate, feedback)
        return [revised] if feedback and len(revised) <= LENGTH_SHARE * self.length else []

    def choose(self, candidates: Sequence[str], questions: Sequence[Question]) -> list[list[int]]:
        return [self.engine.choose(candidate, questions) for candidate in candidates]

    def as_persona(self, candidate: str, answers: Sequence[Answer]) -> Persona:
        return Persona(statements=candidate)

    def predict(self, persona: Persona, questions: Sequence[Question], stage: str) -> list[Floats]:
        return self.engine.predict(self._readable(persona), questions) if questions else []

    def explain(self, persona: Persona, questions: Sequence[Question], choices: Sequence[int]) -> list[list[str]]:
        return self.engine.reasons(self._readable(persona), questions, choices)

    def predict_from_answers(self, answers: Sequence[Answer], questions: Sequence[Question]) -> list[Floats]:
        return self.engine.predict_from_answers(answers, questions)

    def check(self, persona: Persona) -> None:
        self.engine.check(self._readable(persona))

    def why_unrelated(self, question: Question) -> str | None:
        return self.engine.why_unrelated(question)

    def engine_for(self, answers: Sequence[Answer]) -> Engine:
        """A population's engine, or else one that learns from this person alone."""
        if self._engine and not self._engine.is_for_one_person:
            return self._engine
        return Engine(fit_population(Survey.of_one(answers)), is_for_one_person=True)

    def engine_refitted_on(self, generation: Survey, seed: int) -> Engine:
        """An engine like this one, which has seen only these answers."""
        population = self.engine.population
        return Engine(replace(fit_population(generation, seed, like=population), link=population.link))

    def _readable(self, persona: Persona) -> str:
        """The whole body, so that a line which is no statement is reported and not passed over."""
        return persona.body


class StatementsBackend(EmbeddedBackend):
    """The embedded engine beside a language model, where it reads a persona's statements and not its narrative."""

    def _readable(self, persona: Persona) -> str:
        return persona.statements
