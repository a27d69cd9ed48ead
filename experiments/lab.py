"""What every study does: write personas from some answers, and predict others."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from narriva.arrays import Floats
from narriva.errors import NarrivaError
from narriva.evaluation import arms
from narriva.evaluation.arms import Arm, Predicted
from narriva.evaluation.predictions import Predictions
from narriva.jobs import writing
from narriva.jobs.checkpoints import Checkpoints
from narriva.jobs.question_model import QuestionModel, may_be_shown
from narriva.metrics.comparison import ScoresByArm
from narriva.models.gateway import is_rehearsing, metered
from narriva.personas.persona import Persona
from narriva.programs.backends.base import Backend
from narriva.programs.backends.embedded import EmbeddedBackend
from narriva.seeds import digest, generator
from narriva.settings import Settings
from narriva.surveys.question import Question
from narriva.surveys.splits import Split
from narriva.surveys.survey import Survey

NO_PERSONA = "no persona"
_SCORES = ("accuracy", "tv_complement", "tv_complement_top")
_WEIGHTED_SCORES = ("tv_complement_weighted", "tv_complement_top_weighted")


@dataclass(frozen=True)
class Finding:
    table: pd.DataFrame
    """A row for each arm."""
    draw: Callable[[list[Any]], None]
    """Draws the figure onto so many axes as `charts` says."""
    charts: int = 1
    differences: pd.DataFrame = field(default_factory=pd.DataFrame)
    details: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """Further tables, by the ending of their file's name."""
    notes: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class PersonaSet:
    """The personas that were written from some generation answers, with one choice of settings."""

    key: str
    """Stands for all that decided them."""
    generation: Survey
    backend: Backend
    histories: Mapping[str, Sequence[tuple[str, float]]]
    """For each respondent, the best candidate and its generation accuracy after each iteration."""
    tokens: Mapping[str, float]
    """What writing each respondent's persona took."""

    @property
    def respondents(self) -> list[str]:
        return list(self.histories)

    def text(self, respondent: str, iteration: int | None = None) -> str:
        """Their persona after an iteration, or at the end."""
        return self.histories[respondent][:iteration][-1][0]

    def fit(self, respondent: str, iteration: int | None = None) -> float:
        """That persona's accuracy on their generation answers."""
        return self.histories[respondent][:iteration][-1][1]

    def personas(self, iteration: int | None = None) -> dict[str, Persona]:
        return {
            name: self.backend.as_persona(self.text(name, iteration), self.generation.history(name))
            for name in self.histories
        }


@dataclass(frozen=True, eq=False)
class Lab:
    split: Split
    settings: Settings
    checkpoints: Checkpoints
    limit: int | None = None
    target: Survey | None = None

    @property
    def survey(self) -> Survey:
        return self.split.survey

    def sample(self, *surveys: Survey) -> list[str]:
        """At most `limit` of those who have answers in each survey. They are drawn, since files are often sorted."""
        able = np.all([survey.responded for survey in surveys], axis=0)
        if not able.any():
            raise NarrivaError("Nobody has both the answers to write a persona from and answers to score it on.")
        rows = generator("study", self.settings.seed).permutation(len(able))
        return [surveys[0].respondents[row] for row in np.sort(rows[able[rows]][: self.limit])]

    def compile(
        self,
        generation: Survey,
        respondents: list[str],
        settings: Settings | None = None,
        population: Survey | None = None,
    ) -> PersonaSet:
        """Write their personas. The embedded engine learns about people from `population`, or else `generation`."""
        settings = settings or self.settings
        population = population or generation
        student = writing.program_for(settings, self.checkpoints.engine(population, self.settings))
        optimizer = writing.optimizer_for(settings)
        key = digest(generation.fingerprint, population.fingerprint, writing.method_of(settings), is_rehearsing())

        def write(respondent: str) -> dict[str, Any]:
            with metered() as meter:
                twin = optimizer.compile(student, trainset=generation.history(respondent), respondent=respondent)
            return {"steps": [(persona.body, score) for persona, score in twin.iterations], "tokens": meter.tokens}

        written = self.checkpoints.run_one("Writing personas", key, write, respondents)
        histories = {name: result["steps"] for name, result in written.items()}
        tokens = {name: result["tokens"] for name, result in written.items()}
        return PersonaSet(key, generation, student.backend, histories, tokens)

    def informed(self, personas: PersonaSet, hidden: Survey, stage: str) -> PersonaSet:
        """The same personas, read by an engine that has the question model's estimates of the hidden questions."""
        lm, backend = self.settings.question_model, personas.backend
        if lm is None or not isinstance(backend, EmbeddedBackend):
            return personas
        statements = {name: personas.text(name) for name in personas.respondents}
        model = QuestionModel(lm, stage=stage)
        engine = model.informed(backend.engine, personas.generation, statements, may_be_shown(hidden))
        key = digest(personas.key, lm.model)
        return replace(personas, key=key, backend=EmbeddedBackend(engine, backend.length))

    def predict(
        self, personas: PersonaSet, asked: Survey | Sequence[Question], iteration: int | None = None
    ) -> Predicted:
        """Predict each person's own questions in a survey, or the same list for everybody."""
        arm = arms.from_personas(personas.backend, personas.personas(iteration), "predict")
        return self._run_arm(arm, f"persona {iteration}", personas, asked)

    def predict_from_raw_examples(self, personas: PersonaSet, hidden: Survey) -> Predicted:
        arm = arms.from_raw_examples(personas.backend, personas.generation)
        return self._run_arm(arm, "raw examples", personas, hidden)

    def predict_for_anybody(self, questions: Sequence[Question]) -> dict[Question, Floats] | None:
        job = digest("nobody", questions, writing.method_of(self.settings))
        return arms.predict_for_anybody(writing.program_for(self.settings).backend, questions, self.checkpoints, job)

    def compare(
        self, predicted: Mapping[str, Predicted], hidden: Survey, generation: Survey
    ) -> tuple[Predictions, ScoresByArm]:
        """Score the arms beside no persona, exactly as `evaluate` would, on those for whom no arm failed."""
        predictions = Predictions.line_up(predicted, hidden, generation)
        expected = self.predict_for_anybody(list(predictions.cases.survey.answered().questions))
        predictions = predictions.with_arms({NO_PERSONA: predictions.no_persona(expected)})
        names = _SCORES if hidden.weights is None else _SCORES + _WEIGHTED_SCORES
        scores = {}
        for arm in predictions.probabilities:
            resampled = predictions.scorecard(arm).resample(predictions.new, self.settings.seed)
            scores[arm] = {name: resampled[name] for name in names}
        return predictions, scores

    def _run_arm(self, arm: Arm, name: str, personas: PersonaSet, asked: Survey | Sequence[Question]) -> Predicted:
        if isinstance(asked, Survey):
            job = digest(personas.key, name, asked.fingerprint)
            questions = {respondent: asked.asked(respondent) for respondent in personas.respondents}
        else:
            job = digest(personas.key, name, asked)
            questions = {respondent: list(asked) for respondent in personas.respondents}
        return arms.run_arms({job: arm}, questions, personas.backend, self.checkpoints)[job]
