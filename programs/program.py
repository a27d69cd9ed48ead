"""The DSPy module that answers for one person, and that holds the stages which write their persona."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import dspy
import numpy as np

from narriva.arrays import Floats
from narriva.embedded.engine import Engine
from narriva.embedded.fitting import fit_population
from narriva.errors import NarrivaError
from narriva.personas.persona import Persona
from narriva.personas.rules import enforce
from narriva.programs import citing, embedded, predicting, writing
from narriva.programs.blend import Blend
from narriva.programs.brief import Brief
from narriva.programs.state import State
from narriva.programs.templates import BASIC, EVIDENCE, Template, find_template
from narriva.settings import Settings
from narriva.surveys.question import Answer, Question
from narriva.surveys.survey import Survey


class Stages(NamedTuple):
    generate: Any
    refine: Any
    predict: Any
    feedback: Any
    cite: Any
    score: Any


@lru_cache(maxsize=1)
def _embedded_stages(engine: Engine) -> Stages:
    modules = embedded.Generate, embedded.Refine, embedded.Predict, embedded.Feedback, embedded.Cite, embedded.Score
    return Stages(*(module(engine) for module in modules))


class Forecast(NamedTuple):
    probabilities: Floats
    because: list[str]


class PersonaProgram(dspy.Module):
    """With the template `evidence` the embedded engine runs every stage; with any other, a language model does.

    Without an `engine`, the embedded one learns from the one respondent alone. A panel's knows the whole population.
    """

    def __init__(
        self,
        template: str | Path | Template | None = None,
        *,
        persona: str = "",
        length: int = Settings.length,
        paper: bool = False,
        engine: Engine | None = None,
        generate_lm: Any = None,
        predict_lm: Any = None,
        feedback_lm: Any = None,
    ) -> None:
        super().__init__()
        self.state = State(find_template(template) if template else None, engine, persona)
        self.length, self.paper = Settings(length=length).length, paper
        self.blend: Blend | None = None
        self.generate, self.refine = writing.Generate(generate_lm), writing.Refine(generate_lm)
        self.predict, self.feedback = predicting.Predict(predict_lm), writing.Feedback(feedback_lm)
        self.cite = citing.Cite(predict_lm)

    @property
    def persona(self) -> str:
        return self.state.persona

    @persona.setter
    def persona(self, text: str) -> None:
        self.state.persona = text

    @property
    def brief(self) -> Brief:
        has_model = dspy.settings.lm or self.generate.lm or self.predict.lm or self.predict.weigh.lm
        return Brief(self.state.template or (BASIC if has_model else EVIDENCE), self.length, self.paper)

    @property
    def is_embedded(self) -> bool:
        return self.brief.template == EVIDENCE

    @property
    def is_costly(self) -> bool:
        """Whether a prediction costs enough to be worth saving."""
        return not self.is_embedded

    @property
    def stages(self) -> Stages:
        if not self.is_embedded:
            return Stages(
                self.generate, self.refine, self.predict, self.feedback, self.cite, predicting.Score(self.predict)
            )
        if (engine := self.state.engine) is None:
            raise NarrivaError("This program has learned nothing yet. Compile it, or load a saved one.")
        return _embedded_stages(engine)

    def prepared(self, answers: Sequence[Answer]) -> "PersonaProgram":
        """A copy that is ready to be compiled on these answers."""
        twin: PersonaProgram = copy.copy(self)
        twin.state = replace(self.state, template=self.brief.template)
        if twin.is_embedded and (twin.state.engine is None or twin.state.engine.population.respondents == 1):
            twin.state.engine = Engine(fit_population(Survey.of_one(answers)))
        return twin

    def forward(
        self,
        question: str,
        options: str | Sequence[str],
        context: Mapping[str, str] | None = None,
        explain: bool = False,
    ) -> Any:
        """`because` names the lines behind the answer. A model names learned ones on `explain`, in a further call."""
        if not self.persona:
            raise NarrivaError("This program has no persona yet. Compile it, load a saved one, or set `persona`.")
        asked = Question.of(question, options, context)
        [(chances, because)] = self.forecast(
            Persona.parse(self.persona), [asked], explain=explain or not self.is_costly
        )
        return dspy.Prediction(
            answer=asked.options[int(np.argmax(chances))],
            confidence=float(chances.max()),
            probabilities=dict(zip(asked.options, map(float, chances), strict=True)),
            because=because,
            engine="embedded" if self.is_embedded else "language model",
        )

    def forecast(
        self, persona: Persona, questions: Sequence[Question], stage: str = "predict", *, explain: bool = False
    ) -> list[Forecast]:
        """Many questions at once, from the persona's text and the population model alone."""
        engine, statements = self.state.engine, persona.learned if self.is_embedded else persona.evidence
        text = persona.learned if self.is_embedded else persona.text
        chances = self.stages.predict(self.brief, text, questions, stage).probabilities
        if self.blend and engine:
            seconds = engine.predict(statements, questions) if statements else [None] * len(questions)
            pairs = zip(chances, seconds, questions, strict=True)
            chances = [self.blend.apply(first, second, new=engine.is_new(q)) for first, second, q in pairs]
        ruled = [Forecast(*enforce(persona.rules, *pair)) for pair in zip(questions, chances, strict=True)]
        if not explain:
            return ruled
        choices = [int(forecast.probabilities.argmax()) for forecast in ruled]
        reasons = self.stages.cite(self.brief, persona.learned, questions, choices).lines
        # A rule that settles the answer is the whole reason.
        return [
            Forecast(chances, rules + lines * bool(not rules or chances.max() < 1))
            for (chances, rules), lines in zip(ruled, reasons, strict=True)
        ]
