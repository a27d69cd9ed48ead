"""The DSPy module that answers for one person, and that holds the modules which write their persona."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import dspy

from narriva.blend import Blend
from narriva.embedded.engine import Engine
from narriva.errors import NarrivaError
from narriva.personas.persona import Iteration, Persona
from narriva.programs.backends.base import Backend, Forecast
from narriva.programs.backends.blended import BlendedBackend
from narriva.programs.backends.embedded import EmbeddedBackend
from narriva.programs.backends.model import ModelBackend, Modules
from narriva.programs.copying import deep_copy
from narriva.programs.explaining import Cite
from narriva.programs.predicting import PredictAnswers
from narriva.programs.predictor import Untuned
from narriva.programs.prompting import PROMPTING
from narriva.programs.state import State
from narriva.programs.templates import EVIDENCE, Template, find_template
from narriva.programs.writing import Feedback, Generate, Refine
from narriva.settings import LM, PAPER_PRESET, Settings, default_template
from narriva.surveys.question import Question


class PersonaProgram(dspy.Module):
    """Answers questions for one person. `PersonaOptimizer.compile` gives it their persona.

    With the template `evidence` the embedded engine does all the work, and nothing is sent anywhere. With any other,
    a language model does. If you name no template, an `engine` without a model of its own means `evidence`; otherwise
    it is `basic` where a model is given or configured, and `evidence` where none is.

    Args:
        template: A built-in template's name, or a YAML file.
        persona: A persona's text, to predict from without compiling. Its rules outlive a compile.
        length: The most characters in a persona.
        paper: Whether to run the paper's Algorithm 1 as written.
        engine: A panel's embedded engine. Without one, the engine learns from this person alone.
        blend: A panel's mix of its model with that engine.
        generate_lm, predict_lm, feedback_lm: A model for one role, in place of the configured one.
    """

    def __init__(
        self,
        template: str | Path | Template | None = None,
        *,
        persona: str = "",
        length: int = Settings.length,
        paper: bool = False,
        engine: Engine | None = None,
        blend: Blend | None = None,
        generate_lm: LM | None = None,
        predict_lm: LM | None = None,
        feedback_lm: LM | None = None,
    ) -> None:
        super().__init__()
        if blend and not engine:
            raise NarrivaError("A blend mixes in the embedded engine. Give `engine=panel.engine` with it.")
        if not template and engine:
            template = default_template(has_model=bool(blend or generate_lm or predict_lm or feedback_lm))
        settings = Settings(length=length, paper=paper)
        self.state = State(
            template=find_template(template) if template else None,
            length=settings.length,
            preset=settings.preset,
            engine=engine,
            blend=blend,
            persona=Persona.parse(persona),
        )
        self.generate = Generate(generate_lm)
        self.refine = Refine(generate_lm)
        self.predict = PredictAnswers(predict_lm)
        self.feedback = Feedback(feedback_lm)
        self.cite = Cite(predict_lm)

    @property
    def persona(self) -> str:
        return str(self.state.persona)

    @persona.setter
    def persona(self, text: str) -> None:
        self.state.persona = Persona.parse(text)

    @property
    def iterations(self) -> list[Iteration]:
        """The history of its compile: the best persona after each iteration, with its score."""
        return self.state.iterations

    @property
    def length(self) -> int:
        return self.state.length

    @property
    def paper(self) -> bool:
        return self.state.preset == PAPER_PRESET

    @property
    def blend(self) -> Blend | None:
        return self.state.blend

    @property
    def template(self) -> Template:
        if self.state.template:
            return self.state.template
        return find_template(default_template(has_model=bool(dspy.settings.lm or self._models())))

    @property
    def backend(self) -> Backend:
        """The one place where an engine is chosen."""
        state, template = self.state, self.template
        if template == EVIDENCE:
            return EmbeddedBackend(state.engine, state.length)
        model = ModelBackend(self._modules(), template, state.length, PROMPTING[state.preset])
        if state.engine and state.blend:
            return BlendedBackend(model, state.engine, state.blend)
        return model

    def forward(
        self,
        question: str,
        options: str | Sequence[str],
        context: Mapping[str, str] | None = None,
        explain: bool = False,
    ) -> Any:
        """Returns `answer`, `confidence`, `probabilities`, `engine`, and in `because` the lines behind the answer.

        A language model names learned lines only with `explain`, since that takes a further call.
        """
        return self._answer(Question.of(question, options, context), explain)

    async def aforward(
        self,
        question: str,
        options: str | Sequence[str],
        context: Mapping[str, str] | None = None,
        explain: bool = False,
    ) -> Any:
        # The gateway waits on locks, which must not hold up the event loop.
        return await asyncio.to_thread(self._answer, Question.of(question, options, context), explain)

    def named_parameters(self) -> list[tuple[str, Any]]:
        """As DSPy's, but the predictors that `forward` does not run are hidden from optimizers."""
        in_use = self.backend.predictors_in_use()
        stand_ins = {
            id(predictor): Untuned(predictor, module)
            for module in self._modules()
            for predictor in module.predictors()
            if predictor not in in_use
        }
        return [(name, stand_ins.get(id(parameter), parameter)) for name, parameter in super().named_parameters()]

    def set_lm(self, lm: LM | None) -> None:
        """Use this model for every role."""
        super().set_lm(lm)
        for module in self._modules():
            module.lm = lm

    def __deepcopy__(self, memo: dict[int, Any]) -> "PersonaProgram":
        return deep_copy(self, memo)

    def _answer(self, question: Question, explain: bool) -> Any:
        if not self.persona:
            raise NarrivaError("This program has no persona yet. Compile it, load a saved one, or set `persona`.")
        backend = self.backend
        [forecast] = backend.forecast(self.state.persona, [question], explain=explain or not backend.is_costly)
        return as_prediction(question, forecast, backend)

    def _modules(self) -> Modules:
        return Modules(self.generate, self.refine, self.predict, self.feedback, self.cite)

    def _models(self) -> list[LM]:
        """The models that were given to this program, as opposed to the configured one."""
        holders = [holder for module in self._modules() for holder in (module, *module.predictors())]
        return [holder.lm for holder in holders if holder.lm]


def as_prediction(question: Question, forecast: Forecast, backend: Backend) -> Any:
    """A forecast as the `dspy.Prediction` that the program returns and a metric is given."""
    probabilities = forecast.probabilities
    return dspy.Prediction(
        answer=question.options[int(probabilities.argmax())],
        confidence=float(probabilities.max()),
        probabilities=dict(zip(question.options, probabilities.tolist(), strict=True)),
        because=forecast.because,
        engine=backend.name,
    )
