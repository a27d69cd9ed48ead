"""An arm is one way to predict a respondent's answers. An evaluation or a study compares several."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import numpy as np

from narriva.arrays import Floats
from narriva.errors import CallFailed
from narriva.jobs.checkpoints import Checkpoints
from narriva.personas.persona import Persona
from narriva.programs.backends.base import Backend
from narriva.storage.results import EVERYBODY
from narriva.surveys.question import Question
from narriva.surveys.survey import Survey

Arm = Callable[[str, Sequence[Question]], list[Floats]]
"""Given a respondent and some questions, the probabilities for each question."""
Predicted = Mapping[str, Floats]
"""For each respondent, the probabilities for all their questions, end to end."""


def from_personas(backend: Backend, personas: Mapping[str, Persona], stage: str = "persona") -> Arm:
    return lambda respondent, questions: backend.probabilities(personas[respondent], questions, stage)


def from_raw_examples(backend: Backend, generation: Survey) -> Arm:
    return lambda respondent, questions: backend.predict_from_answers(generation.history(respondent), questions)


def run_arms(
    arms: Mapping[str, Arm], asked: Mapping[str, Sequence[Question]], backend: Backend, checkpoints: Checkpoints
) -> dict[str, Predicted]:
    """What each arm predicts for the questions asked of each respondent. `checkpoints` lists those who failed."""
    jobs = {name: partial(_predict, arm, asked) for name, arm in arms.items()}
    results = checkpoints.run("Predicting", jobs, list(asked))
    if not all(results.values()):
        raise CallFailed(f"Every prediction failed. The first: {next(iter(checkpoints.failures.values()))}")
    return {arm: {name: np.asarray(flat) for name, flat in result.items()} for arm, result in results.items()}


def predict_for_anybody(
    backend: Backend, questions: Sequence[Question], checkpoints: Checkpoints, job: str
) -> dict[Question, Floats] | None:
    """The baseline with no persona, which is the same for everybody and so bought once. None means the crowd."""
    results = checkpoints.run(
        "Asking with no persona", {job: lambda _: backend.predict_for_anybody(questions)}, [EVERYBODY]
    )
    if failure := checkpoints.failures.pop(EVERYBODY, None):
        raise CallFailed(f"The baseline with no persona failed: {failure} Run the same command again.")
    expected = results[job][EVERYBODY]
    return None if expected is None else dict(zip(questions, map(np.asarray, expected), strict=True))


def all_questions(asked: Mapping[str, Sequence[Question]]) -> list[Question]:
    return list(dict.fromkeys(question for questions in asked.values() for question in questions))


def _predict(arm: Arm, asked: Mapping[str, Sequence[Question]], respondent: str) -> Floats:
    return np.concatenate([np.zeros(0), *arm(respondent, asked[respondent])])
