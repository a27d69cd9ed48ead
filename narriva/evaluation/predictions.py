"""What several arms predicted for the same held-out answers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from narriva.arrays import Flags, Floats
from narriva.errors import CallFailed
from narriva.evaluation.arms import Predicted
from narriva.metrics import baselines
from narriva.metrics.cases import Cases
from narriva.metrics.scorecard import Scorecard
from narriva.surveys.question import Question
from narriva.surveys.survey import Survey


@dataclass(frozen=True, eq=False)
class Predictions:
    cases: Cases
    probabilities: Mapping[str, Floats]
    """For each arm, one for each of `cases.cells`."""
    generation: Survey

    @classmethod
    def line_up(cls, predicted: Mapping[str, Predicted], hidden: Survey, generation: Survey) -> "Predictions":
        """Keep the respondents for whom no arm failed, so that every arm is scored on the same answers."""
        names = [name for name in hidden.respondents if all(name in arm for arm in predicted.values())]
        if not names:
            raise CallFailed("No respondent finished in every arm. Run the same command again.")
        probabilities = {arm: np.concatenate([flat[name] for name in names]) for arm, flat in predicted.items()}
        return cls(Cases.of(hidden.of(names)), probabilities, generation)

    @property
    def new(self) -> Flags:
        """For each question of the survey, whether no generation answer was given to it."""
        return self.generation.unanswered

    @cached_property
    def crowd(self) -> Floats:
        return baselines.crowd(self.generation, self.cases)

    def no_persona(self, expected: Mapping[Question, Floats] | None) -> Floats:
        """The probabilities of the arm that knows nobody, given what `arms.predict_for_anybody` returned."""
        if expected is None:
            return self.crowd
        questions = self.cases.survey.questions
        return np.concatenate([expected[questions[column]] for column in self.cases.columns])

    def with_arms(self, probabilities: Mapping[str, Floats]) -> "Predictions":
        return replace(self, probabilities={**self.probabilities, **probabilities})

    def where(self, keep: Flags) -> "Predictions":
        """The predictions for the answers that `keep`, of shape (n_answers,), marks."""
        cells = keep[self.cases.cells.owner]
        kept = {arm: probabilities[cells] for arm, probabilities in self.probabilities.items()}
        return Predictions(self.cases.where(keep), kept, self.generation)

    def scorecard(self, arm: str) -> Scorecard:
        return Scorecard(self.cases, self.probabilities[arm])
