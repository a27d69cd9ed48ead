"""Optuna's search over the loop's settings. It is seeded, so that replaying it over stored scores resumes it."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution

from narriva.errors import CallFailed, NarrivaError, hint
from narriva.settings import Settings

RANGES = {"candidates": (1, 8), "iterations": (1, 4), "temperature": (0, 2)}
_STEPS = {"candidates": 1, "iterations": 1, "temperature": 0.25, "length": 100}
_HEAT = 12
"""Respondents between two chances to prune."""
_PRUNE_BELOW = 0.05
_MOST_REPEATS = 30

Point = dict[str, Any]
Outcomes = Mapping[str, Mapping[str, float]]
"""For each respondent who did not fail: their accuracy, and what their persona cost."""


@dataclass(eq=False)
class Trial:
    number: int
    point: Point
    optuna: optuna.Trial
    outcomes: dict[str, Mapping[str, float]] = field(default_factory=dict)
    attempted: int = 0
    pruned: bool = False

    def mean(self, name: str = "accuracy") -> float:
        return float(np.mean([own[name] for own in self.outcomes.values()]))


def space(base: Point, ranges: Mapping[str, Sequence[Any]]) -> dict[str, BaseDistribution]:
    """Default ranges stretch to hold the user's own setting."""
    found: dict[str, BaseDistribution] = {}
    stretched = {name: (low, max(high, base[name])) for name, (low, high) in RANGES.items()}
    for name, values in {**stretched, **ranges}.items():
        if name == "template":
            found[name] = CategoricalDistribution(list(values))
            continue
        if name not in _STEPS:
            raise NarrivaError(f'A sweep cannot search "{name}".{hint(name, [*_STEPS, "template"])}')
        for value in values:
            Settings(**{name: value})
        if len(values) != 2 or values[0] > values[1]:
            raise NarrivaError(f"The range of {name} needs its lowest and its highest value, in that order.")
        kind: Any = FloatDistribution if name == "temperature" else IntDistribution
        with warnings.catch_warnings(action="ignore"):
            found[name] = kind(values[0], values[1], step=_STEPS[name])
    return found


def search(
    score: Callable[[list[Point], Sequence[str]], list[Outcomes]],
    distributions: dict[str, BaseDistribution],
    base: Point,
    respondents: Sequence[str],
    trials: int,
    jobs: int,
    seed: int,
) -> Iterator[Trial]:
    """Yields each trial as it ends. The first is the nearest to `base`; the rest run `jobs` at a time."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        sampler = optuna.samplers.TPESampler(seed=seed, constant_liar=True, n_startup_trials=5)
        pruner = optuna.pruners.WilcoxonPruner(p_threshold=_PRUNE_BELOW)
    study = optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)
    study.enqueue_trial({name: _nearest(base[name], own) for name, own in distributions.items()})
    done: list[Trial] = []
    while len(done) < trials and (
        batch := _ask(study, distributions, done, min(jobs if done else 1, trials - len(done)))
    ):
        _race(batch, score, respondents)
        for trial in batch:
            if not trial.outcomes:
                raise CallFailed("Every respondent of a trial failed. Run the same command again.")
            pruned = optuna.trial.TrialState.PRUNED if trial.pruned else None
            study.tell(trial.optuna, None if pruned else trial.mean(), pruned)
        done += batch
        yield from batch


def _ask(
    study: optuna.Study, distributions: dict[str, BaseDistribution], done: list[Trial], wanted: int
) -> list[Trial]:
    """Points not tried yet. The sampler repeats itself in a space this small, and a repeat is not run."""
    batch: list[Trial] = []
    for _ in range(wanted + _MOST_REPEATS):
        asked = study.ask(distributions)
        if any(asked.params == trial.point for trial in done + batch):
            study.tell(asked, state=optuna.trial.TrialState.FAIL)
        else:
            batch.append(Trial(len(done) + len(batch) + 1, asked.params, asked))
        if len(batch) == wanted:
            break
    return batch


def _race(
    batch: list[Trial], score: Callable[[list[Point], Sequence[str]], list[Outcomes]], respondents: Sequence[str]
) -> None:
    """A trial stops once its respondents score clearly worse than the same people did in the best trial."""
    for start in range(0, len(respondents), _HEAT):
        heat, running = respondents[start : start + _HEAT], [trial for trial in batch if not trial.pruned]
        for trial, outcomes in zip(running, score([trial.point for trial in running], heat), strict=True):
            trial.outcomes |= outcomes
            trial.attempted += len(heat)
            for name, own in outcomes.items():
                trial.optuna.report(own["accuracy"], start + heat.index(name))
            with warnings.catch_warnings(action="ignore"):
                trial.pruned = trial.attempted < len(respondents) and trial.optuna.should_prune()


def _nearest(value: Any, distribution: Any) -> Any:
    if isinstance(distribution, CategoricalDistribution):
        return value if value in distribution.choices else distribution.choices[0]
    steps = round((min(max(value, distribution.low), distribution.high) - distribution.low) / distribution.step)
    return distribution.low + steps * distribution.step
