"""A language model with the embedded engine mixed in. Its personas have both a narrative and statements."""

from collections.abc import Mapping, Sequence

from narriva.arm_names import EMBEDDED_ALONE, MODEL_ALONE
from narriva.arrays import Floats
from narriva.blend import Blend
from narriva.embedded.engine import Engine
from narriva.personas.persona import Persona
from narriva.programs.backends.base import Backend
from narriva.programs.backends.embedded import StatementsBackend
from narriva.programs.backends.model import ModelBackend
from narriva.surveys.question import Answer, Question


class BlendedBackend(ModelBackend):
    """The loop improves the narrative. The statements are written once, from the same answers."""

    uses_engine = True

    def __init__(self, model: ModelBackend, engine: Engine, blend: Blend) -> None:
        super().__init__(model.modules, model.template, model.length, model.prompting)
        self.model = model
        self.embedded = StatementsBackend(engine, model.length)
        self.engine = engine
        self.blend = blend

    def as_persona(self, candidate: str, answers: Sequence[Answer]) -> Persona:
        return Persona(narrative=candidate, statements=self.engine.write(answers, self.length))

    def predict(self, persona: Persona, questions: Sequence[Question], stage: str) -> list[Floats]:
        by_model = self.model.predict(persona, questions, stage)
        by_engine: Sequence[Floats | None] = [None] * len(questions)
        if persona.statements:
            by_engine = self.embedded.predict(persona, questions, stage)
        return [
            self.blend.apply(
                model, embedded, new=self.engine.is_new(question), estimated=self.engine.is_estimated(question)
            )
            for model, embedded, question in zip(by_model, by_engine, questions, strict=True)
        ]

    def parts(self) -> Mapping[str, Backend]:
        return {MODEL_ALONE: self.model, EMBEDDED_ALONE: self.embedded}

    def check(self, persona: Persona) -> None:
        self.embedded.check(persona)

    def engine_for(self, answers: Sequence[Answer]) -> Engine:
        return self.engine
