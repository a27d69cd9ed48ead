"""Optuna's search over the loop's settings. It is seeded, so that replaying it over stored scores resumes it."""

import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from narriva.errors import CallFailed, NarrivaError, hint
from narriva.settings import MOST_TRAITS, Settings

LOOP_RANGES = {"candidates": (1, 8), "iterations": (1, 4), "temperature": (0, 2)}
EMBEDDED_RANGES = {"length": (400, 3200), "traits": (0, MOST_TRAITS)}
"""The loop's settings hardly move the embedded engine's scores, and these do."""
_STEPS = {"candidates": 1, "iterations": 1, "temperature": 0.25, "length": 100, "traits": 1}
_RESPONDENTS_BETWEEN_CHECKS = 12
_PRUNE_BELOW_P = 0.05
_MOST_REPEATS = 30

Point = dict[str, Any]
"""A value for each setting that is searched."""
Outcomes = Mapping[str, Mapping[str, float]]
"""For each respondent who did not fail: their accuracy, and what their persona cost."""
Objective = Callable[[list[Point], Sequence[str]], list[Outcomes]]
"""The outcomes of each of several points, for the same respondents."""


@dataclass(eq=False)
class Trial:
    number: int
    point: Point
    optuna_trial: optuna.Trial
    outcomes: dict[str, Mapping[str, float]] = field(default_factory=dict)
    attempted: int = 0
    pruned: bool = False
    seconds: float = 0
    """Trials that run side by side share the time equally."""

    def mean(self, name: str = "accuracy") -> float:
        return float(np.mean([outcome[name] for outcome in self.outcomes.values()]))


def search_space(
    base: Point, defaults: Mapping[str, Sequence[Any]], ranges: Mapping[str, Sequence[Any]]
) -> dict[str, BaseDistribution]:
    """The user's ranges, and default ones that are stretched to hold the user's own setting."""
    stretched = {}
    for name, (low, high) in defaults.items():
        setting = base.get(name, low)
        stretched[name] = (min(low, setting), max(high, setting))
    return {name: _distribution(name, values) for name, values in {**stretched, **ranges}.items()}


def first_point(space: dict[str, BaseDistribution], base: Point) -> Point:
    """The point of the space that is nearest to `base`."""
    return {name: _nearest(base[name], distribution) for name, distribution in space.items()}


def search(
    objective: Objective,
    space: dict[str, BaseDistribution],
    base: Point,
    respondents: Sequence[str],
    trials: int,
    jobs: int,
    seed: int,
) -> Iterator[Trial]:
    """Yield each trial as it ends. The first is the nearest to `base`, and the rest run `jobs` at a time."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        sampler = optuna.samplers.TPESampler(seed=seed, constant_liar=True, n_startup_trials=5)
        pruner = optuna.pruners.WilcoxonPruner(p_threshold=_PRUNE_BELOW_P)
    study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
    study.enqueue_trial(first_point(space, base))
    finished: list[Trial] = []
    while len(finished) < trials:
        batch = _untried(study, space, finished, min(jobs if finished else 1, trials - len(finished)))
        if not batch:
            return
        _run_with_pruning(batch, objective, respondents)
        for trial in batch:
            if not trial.outcomes:
                raise CallFailed("Every respondent of a trial failed. Run the same command again.")
            if trial.pruned:
                study.tell(trial.optuna_trial, state=TrialState.PRUNED)
            else:
                study.tell(trial.optuna_trial, trial.mean())
        finished += batch
        yield from batch


def _distribution(name: str, values: Sequence[Any]) -> BaseDistribution:
    if name == "template":
        return CategoricalDistribution(list(values))
    if name not in _STEPS:
        raise NarrivaError(f'A sweep cannot search "{name}".{hint(name, [*_STEPS, "template"])}')
    for value in values:
        Settings.of({name: value})  # Refuses a value that is out of bounds.
    if len(values) != 2 or values[0] > values[1]:
        raise NarrivaError(f"The range of {name} needs its lowest and its highest value, in that order.")
    kind: Any = FloatDistribution if name == "temperature" else IntDistribution
    with warnings.catch_warnings(action="ignore"):
        distribution: BaseDistribution = kind(values[0], values[1], step=_STEPS[name])
    return distribution


def _untried(
    study: optuna.Study, space: dict[str, BaseDistribution], finished: list[Trial], wanted: int
) -> list[Trial]:
    """Up to `wanted` trials at new points. The sampler repeats itself in a space this small."""
    batch: list[Trial] = []
    for _ in range(wanted + _MOST_REPEATS):
        asked = study.ask(space)
        if any(asked.params == trial.point for trial in finished + batch):
            study.tell(asked, state=TrialState.FAIL)
        else:
            batch.append(Trial(len(finished) + len(batch) + 1, asked.params, asked))
        if len(batch) == wanted:
            break
    return batch


def _run_with_pruning(batch: list[Trial], objective: Objective, respondents: Sequence[str]) -> None:
    """Score the trials, stopping each once its respondents do clearly worse than they did in the best trial."""
    for start in range(0, len(respondents), _RESPONDENTS_BETWEEN_CHECKS):
        group = respondents[start : start + _RESPONDENTS_BETWEEN_CHECKS]
        running = [trial for trial in batch if not trial.pruned]
        started = time.monotonic()
        results = objective([trial.point for trial in running], group)
        seconds = time.monotonic() - started
        for trial, outcomes in zip(running, results, strict=True):
            trial.seconds += seconds / len(running)
            trial.outcomes |= outcomes
            trial.attempted += len(group)
            for respondent, outcome in outcomes.items():
                trial.optuna_trial.report(outcome["accuracy"], start + group.index(respondent))
            with warnings.catch_warnings(action="ignore"):
                trial.pruned = trial.attempted < len(respondents) and trial.optuna_trial.should_prune()


def _nearest(value: Any, distribution: Any) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return value if value in distribution.choices else distribution.choices[0]
    within_range = min(max(value, distribution.low), distribution.high)
    return distribution.low + round((within_range - distribution.low) / distribution.step) * distribution.step
