"""Predicts the generation answers from each candidate, and marks the predictions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from narriva.errors import NarrivaError
from narriva.models.concurrency import concurrently
from narriva.optimizers.scoring import Scored
from narriva.optimizers.trainset import Trainset
from narriva.programs.backends.base import Backend
from narriva.programs.program import PersonaProgram, as_prediction
from narriva.surveys.question import Answer

Metric = Callable[..., Any]
"""DSPy's form: `metric(example, prediction, trace=None)`, where higher is better."""


def by_accuracy(backend: Backend, candidates: Sequence[str], answers: Sequence[Answer]) -> list[Scored]:
    """The default metric. It needs only the likeliest options, so a model's replies are short."""
    if not candidates:
        return []
    choices = backend.choose(candidates, [answer.question for answer in answers])
    actual = [answer.choice for answer in answers]
    return [
        Scored(candidate, answers, predicted, list(map(int.__eq__, predicted, actual)))
        for candidate, predicted in zip(candidates, choices, strict=True)
    ]


def by_metric(
    metric: Metric,
    training: Trainset,
    backend: Backend,
    candidates: Sequence[str],
    answers: Sequence[Answer],
) -> list[Scored]:
    """A user's metric, given each answer's `dspy.Example` and the prediction that the finished program would make."""
    questions, examples = [answer.question for answer in answers], training.examples()

    def score(candidate: str) -> Scored:
        forecasts = backend.forecast(backend.as_persona(candidate, training.answers), questions, "score")
        marks = [
            _as_number(metric(examples[id(answer)], as_prediction(answer.question, forecast, backend)))
            for answer, forecast in zip(answers, forecasts, strict=True)
        ]
        return Scored(candidate, answers, [int(forecast.probabilities.argmax()) for forecast in forecasts], marks)

    return concurrently(score, candidates)


def by_running(
    module: Any,
    metric: Metric,
    training: Trainset,
    backend: Backend,
    candidates: Sequence[str],
    answers: Sequence[Answer],
) -> list[Scored]:
    """A user's metric, given what their own `forward` returns for each example. `module` holds one `PersonaProgram`.

    Feedback still needs the persona's own choices, which the module's output may not show.
    """
    examples = training.examples()

    def score(candidate: Scored) -> Scored:
        trial = module.deepcopy()
        [(_, program)] = trial.named_sub_modules(type_=PersonaProgram)
        program.state.persona = backend.as_persona(candidate.persona, training.answers)

        def mark(answer: Answer) -> float:
            example = examples[id(answer)]
            return _as_number(metric(example, trial(**example.inputs())))

        return replace(candidate, marks=concurrently(mark, answers))

    return concurrently(score, by_accuracy(backend, candidates, answers))


def _as_number(mark: Any) -> float:
    """A metric written for GEPA returns a `dspy.Prediction` with a `score`."""
    try:
        number = float(getattr(mark, "score", mark))
    except (TypeError, ValueError):
        number = math.nan
    if math.isnan(number):
        raise NarrivaError(f"The metric must return a number or a truth value, not {mark!r}.")
    return number
