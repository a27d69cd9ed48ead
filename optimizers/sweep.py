"""Optuna's search over B, I and temperature."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import optuna

from narriva.settings import Settings

MOST_CANDIDATES = 8
MOST_ITERATIONS = 4
_TEMPERATURE_STEP = 0.25


class Trial(NamedTuple):
    number: int
    settings: Settings
    accuracy: float


def search(score: Callable[[Settings], float], base: Settings, trials: int) -> Iterator[Trial]:
    """Yields each trial as it ends. The first is `base`, so that there is something to beat."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=base.seed))
    temperature = round(base.temperature / _TEMPERATURE_STEP) * _TEMPERATURE_STEP
    study.enqueue_trial({"candidates": base.candidates, "iterations": base.iterations, "temperature": temperature})
    scores: dict[Settings, float] = {}
    for number in range(1, trials + 1):
        trial = study.ask()
        settings = replace(
            base,
            candidates=trial.suggest_int("candidates", 1, max(MOST_CANDIDATES, base.candidates)),
            iterations=trial.suggest_int("iterations", 1, max(MOST_ITERATIONS, base.iterations)),
            temperature=trial.suggest_float("temperature", 0, 2, step=_TEMPERATURE_STEP),
        )
        # The sampler repeats points in a space this small.
        if settings not in scores:
            scores[settings] = score(settings)
        study.tell(trial, scores[settings])
        yield Trial(number, settings, scores[settings])


def largest(base: Settings) -> Settings:
    """The costliest trial that `search` can ask for."""
    return replace(
        base, candidates=max(MOST_CANDIDATES, base.candidates), iterations=max(MOST_ITERATIONS, base.iterations)
    )
