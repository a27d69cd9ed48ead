"""The interface that the loop, predictions, evaluations and pilots use, whichever engine is behind it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from narriva.arrays import Floats
from narriva.embedded.engine import Engine
from narriva.personas.persona import Persona
from narriva.personas.rules import enforce
from narriva.programs.guess import Guess
from narriva.surveys.question import Answer, Question


class Forecast(NamedTuple):
    probabilities: Floats
    """One for each option of the question."""
    because: list[str]
    """The lines of the persona behind it."""


class SampleSizes(NamedTuple):
    """How much a pilot does by default, which depends on what a prediction costs."""

    simulated_personas: int
    audited_personas: int
    audit_folds: int


class Backend(ABC):
    """A *candidate* is the text that the loop improves: a narrative, or statements."""

    name: str
    """As results give it: "embedded" or "language model"."""
    is_costly: bool
    """Whether a prediction costs enough that it is worth avoiding one."""
    useful_candidates: int | None = None
    """How many candidates in an iteration have been found to help accuracy, if more do not."""
    uses_engine: bool = False
    """Whether the embedded engine has a part in its predictions."""
    sample_sizes: SampleSizes

    # Writing a persona.

    @abstractmethod
    def generate(self, answers: Sequence[Answer], temperature: float, seeds: Sequence[int]) -> list[str]:
        """Up to one candidate for each seed, and at least one."""

    @abstractmethod
    def feedback(self, candidate: str, guesses: Sequence[Guess], seed: int) -> str:
        """What to change in a candidate, given what it predicted for the generation answers."""

    @abstractmethod
    def refine(
        self, answers: Sequence[Answer], candidate: str, feedback: str, temperature: float, seeds: Sequence[int]
    ) -> list[str]:
        """Up to one revision of the candidate for each seed."""

    @abstractmethod
    def choose(self, candidates: Sequence[str], questions: Sequence[Question]) -> list[list[int]]:
        """For each candidate, the place of the likeliest option of each question. This is cheaper than `predict`."""

    @abstractmethod
    def as_persona(self, candidate: str, answers: Sequence[Answer]) -> Persona:
        """The persona whose body is this candidate."""

    # Predicting from one.

    def forecast(
        self, persona: Persona, questions: Sequence[Question], stage: str = "predict", *, explain: bool = False
    ) -> list[Forecast]:
        """The one way to predict: the backend's probabilities, under the person's rules.

        `because` always has the rules that applied, and with `explain` the learned lines too. `stage` names the calls
        in the log and in batch files.
        """
        learned = self.predict(persona, questions, stage)
        forecasts = [Forecast(*enforce(persona.rules, *pair)) for pair in zip(questions, learned, strict=True)]
        if explain:
            choices = [int(forecast.probabilities.argmax()) for forecast in forecasts]
            for forecast, lines in zip(forecasts, self.explain(persona, questions, choices), strict=True):
                is_settled_by_a_rule = forecast.because and forecast.probabilities.max() == 1
                if not is_settled_by_a_rule:
                    forecast.because.extend(lines)
        return forecasts

    def probabilities(self, persona: Persona, questions: Sequence[Question], stage: str = "predict") -> list[Floats]:
        """The probabilities of `forecast` alone."""
        if not persona.rules:
            return self.predict(persona, questions, stage)
        return [forecast.probabilities for forecast in self.forecast(persona, questions, stage)]

    @abstractmethod
    def predict(self, persona: Persona, questions: Sequence[Question], stage: str) -> list[Floats]:
        """Each question's probabilities before rules are enforced. Callers want `forecast`."""

    @abstractmethod
    def explain(self, persona: Persona, questions: Sequence[Question], choices: Sequence[int]) -> list[list[str]]:
        """For each question, the learned lines that most support the chosen option."""

    # Baselines.

    @abstractmethod
    def predict_from_answers(self, answers: Sequence[Answer], questions: Sequence[Question]) -> list[Floats]:
        """What somebody's raw answers predict, with no persona in between."""

    def predict_for_anybody(self, questions: Sequence[Question]) -> list[Floats] | None:
        """What the backend expects when told nothing of the person, or None if that is only the crowd's shares."""
        return None

    def parts(self) -> Mapping[str, "Backend"]:
        """The backends that this one mixes, by the name of their baseline."""
        return {}

    # What a backend with a population model, or with predictors, adds.

    def check(self, persona: Persona) -> None:  # noqa: B027
        """Raise for a line that this backend cannot read."""

    def why_unrelated(self, question: Question) -> str | None:
        """Why the backend can say nothing about a question, if it cannot."""
        return None

    def engine_for(self, answers: Sequence[Answer]) -> Engine | None:
        """The embedded engine to write one person's persona with."""
        return None

    def predictors_in_use(self) -> list[Any]:
        """Each `dspy.Predict` that `forecast` runs."""
        return []
