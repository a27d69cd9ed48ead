"""What every study does: write personas from some answers, and predict others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from narriva.arrays import Floats
from narriva.embedded.engine import Engine
from narriva.errors import CallFailed, NarrivaError
from narriva.metrics import baselines
from narriva.metrics.cases import Cases
from narriva.metrics.comparison import Scores, resampled
from narriva.models.gateway import metered
from narriva.optimizers.recipe import Recipe
from narriva.panels.results import Results
from narriva.programs.baselines import from_answers, from_nothing
from narriva.programs.program import PersonaProgram
from narriva.seeds import digest, generator
from narriva.surveys.question import Question
from narriva.surveys.splits import Split
from narriva.surveys.survey import Survey

NO_PERSONA = "no persona"
Predicted = Mapping[str, Sequence[Sequence[float]]]
"""For each respondent, the probabilities for each question that they were asked."""


@dataclass(frozen=True)
class Finding:
    table: pd.DataFrame
    """A row for each arm."""
    draw: Callable[[list[Any]], None]
    panels: int = 1
    differences: pd.DataFrame = field(default_factory=pd.DataFrame)
    details: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    notes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Cast:
    """The personas that one recipe wrote from some generation answers."""

    key: str
    generation: Survey
    program: PersonaProgram
    written: Mapping[str, Mapping[str, Any]]

    def step(self, respondent: str, iteration: int | None = None) -> tuple[str, float]:
        """The persona and its generation accuracy after an iteration, or at the end."""
        persona, accuracy = self.written[respondent]["steps"][:iteration][-1]
        return persona, accuracy


@dataclass(frozen=True, eq=False)
class Lab:
    split: Split
    recipe: Recipe
    results: Results
    limit: int | None = None
    target: Survey | None = None

    @property
    def survey(self) -> Survey:
        return self.split.survey

    @property
    def seed(self) -> int:
        return self.recipe.settings.seed

    def sample(self, *surveys: Survey) -> list[str]:
        """At most `limit` of those who have answers in each survey, at random: files are often sorted."""
        able = np.all([survey.responded for survey in surveys], axis=0)
        rows = generator("study", self.seed).permutation(len(able))
        if not able.any():
            raise NarrivaError("Nobody has both the answers to write a persona from and answers to score it on.")
        return [surveys[0].respondents[row] for row in np.sort(rows[able[rows]][: self.limit])]

    def engine(self, population: Survey) -> Engine | None:
        return None if self.recipe.lms else self.results.engine(population, self.recipe.settings.length, self.seed)

    def cast(
        self, generation: Survey, respondents: list[str], recipe: Recipe | None = None, population: Survey | None = None
    ) -> Cast:
        """The embedded engine learns about people in general from `population`, or else from `generation`."""
        recipe, population = recipe or self.recipe, population or generation
        program, optimizer = recipe.program(self.engine(population)), recipe.optimizer()
        key = digest(generation.fingerprint, population.fingerprint, recipe.described(), recipe.to_the_end)

        def write(respondent: str) -> dict[str, Any]:
            with metered() as meter:
                steps = optimizer.search(program, generation.history(respondent), respondent)
            return {"steps": [(step.persona, step.accuracy) for step in steps], "tokens": meter.tokens}

        return Cast(key, generation, program, self.each("Writing personas", key, write, respondents))

    def predict(self, cast: Cast, asked: Survey | Sequence[Question], iteration: int | None = None) -> Predicted:
        """Each person's own questions in a survey, or the same list for everybody."""
        program = cast.program

        def predict(respondent: str, questions: list[Question]) -> Any:
            return program.stages.predict(program.brief, cast.step(respondent, iteration)[0], questions).probabilities

        return self._ask(cast, asked, iteration, predict)

    def raw_examples(self, cast: Cast, hidden: Survey) -> Predicted:
        history = cast.generation.history
        return self._ask(
            cast, hidden, "raw", lambda name, questions: from_answers(cast.program, history(name), questions)
        )

    def nobody(self, questions: Sequence[Question]) -> Sequence[Sequence[float]]:
        """The model told nothing, or else an even spread."""
        if not self.recipe.lms:
            return [[1 / len(question.options)] * len(question.options) for question in questions]
        program, key = self.recipe.program(None), digest("nobody", questions, self.recipe.described())
        return list(self.each("Asking with no persona", key, lambda _: from_nothing(program, questions), [""])[""])

    def compare(
        self, arms: Mapping[str, Predicted], hidden: Survey, generation: Survey
    ) -> tuple[Cases, dict[str, Floats], Scores]:
        """On the answers of those for whom no arm failed, and beside no persona: with no model, the crowd."""
        names = [name for name in hidden.respondents if all(name in own for own in arms.values())]
        if not names:
            raise CallFailed("No respondent finished in every arm. Run the same command again.")
        cases = Cases.of(hidden.of(names))
        chances = {arm: np.concatenate([p for name in names for p in own[name]]) for arm, own in arms.items()}
        if self.recipe.lms:
            columns, places = np.unique(cases.columns, return_inverse=True)
            expected = self.nobody([hidden.questions[column] for column in columns])
            chances[NO_PERSONA] = np.concatenate([expected[place] for place in places])
        else:
            chances[NO_PERSONA] = baselines.crowd(generation, cases)
        return cases, chances, resampled(cases, chances, generation.unanswered, self.seed)

    def each(self, label: str, key: str, work: Callable[[str], Any], respondents: Sequence[str]) -> dict[str, Any]:
        if not (found := self.results.each(label, {key: work}, respondents)[key]):
            raise CallFailed(f"Every respondent failed. The first: {self.results.failures[respondents[0]]}")
        return found

    def _ask(
        self, cast: Cast, asked: Survey | Sequence[Question], how: object, predict: Callable[[str, list[Question]], Any]
    ) -> Predicted:
        def work(respondent: str) -> Any:
            return predict(respondent, asked.asked(respondent) if isinstance(asked, Survey) else list(asked))

        if engine := cast.program.state.engine:
            engine.predictor.prepare(asked.answered().questions if isinstance(asked, Survey) else asked)
        key = digest(cast.key, how, asked.fingerprint if isinstance(asked, Survey) else asked)
        return self.each("Predicting", key, work, list(cast.written))
