"""What a sweep found, and which settings its answers give a reason to use."""

import math
import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from narriva.embedded.engine import LENGTH_SHARE
from narriva.metrics.comparison import mean_row
from narriva.metrics.population import SMALLEST_GROUP
from narriva.optimizers.sweep import Point, Trial
from narriva.plurals import counted
from narriva.settings import Settings, command_flags
from narriva.surveys.survey import Survey

_MODEL_COSTS = ("dollars", "tokens")
_CHARACTERS = "persona_characters"
"""A cost that nobody pays, and so no reason to change a setting."""
_FEWEST_QUESTIONS = 5
_WORTHWHILE_SAVING = 0.2
_NEAR_THE_LIMIT = 0.85
"""A persona that fills this share of its room may have lost a line to it."""


class Base(NamedTuple):
    """What the trials were scored on."""

    people: int
    answers: int
    questions: int
    people_available: int

    @classmethod
    def of(cls, calibration: Survey, respondents: Collection[str], people_available: int) -> "Base":
        is_answered = calibration.answers[[calibration.rows[name] for name in respondents]] >= 0
        return cls(len(respondents), int(is_answered.sum()), int(is_answered.any(axis=0).sum()), people_available)

    @property
    def is_too_small(self) -> bool:
        """An interval over people says nothing of other questions, and little on a handful of people."""
        return self.people < SMALLEST_GROUP or self.questions < _FEWEST_QUESTIONS


def cost_names(settings: Settings, searched: Collection[str]) -> Sequence[str]:
    """The measures of a trial's cost, the most telling first."""
    if settings.lms:
        return _MODEL_COSTS
    return ("candidates_written",) if "candidates" in searched or "iterations" in searched else (_CHARACTERS,)


@dataclass(frozen=True)
class Advice:
    """The first trial stands, unless another is clearly better, or as good and much cheaper."""

    trials: Sequence[Trial]
    base: Base
    costs: Sequence[str]
    settings: Settings
    user_point: Point
    """The user's own value of each setting that was searched."""
    file: str
    run_in_full: Collection[int] = ()
    """The numbers of the trials that ran without the early stops of the user's settings."""

    def table(self) -> pd.DataFrame:
        """A row for each trial, with the advice in the table's `attrs`."""
        rows = [self._row(trial) for trial in self.trials]
        table = pd.DataFrame(rows)
        table.attrs = {
            "engine": "embedded" if self._is_embedded else "language model",
            "cost": self._cost,
            "base": self.base._asdict(),
            "best": rows[self._best.number - 1],
            "recommended": rows[self._recommended.number - 1],
            "within_noise": self._is_within_noise,
            "notes": [*self._evidence(), *self._conclusion()],
            "command": self._command(),
        }
        return table

    @property
    def _is_embedded(self) -> bool:
        return self.costs != _MODEL_COSTS

    @cached_property
    def _cost(self) -> str:
        # A free model's trials all cost no dollars.
        return next((name for name in self.costs if all(trial.mean(name) for trial in self.trials)), self.costs[-1])

    @cached_property
    def _tied_for_best(self) -> list[Trial]:
        finished = [trial for trial in self.trials if not trial.pruned]
        highest = max(map(Trial.mean, finished))
        return [trial for trial in finished if math.isclose(trial.mean(), highest)]

    @property
    def _best(self) -> Trial:
        return self._tied_for_best[0]

    @cached_property
    def _as_good(self) -> list[Trial]:
        finished = [trial for trial in self.trials if not trial.pruned]
        return [trial for trial in finished if self.base.is_too_small or self._gap(trial)["gap_high"] >= -1e-9]

    @property
    def _is_within_noise(self) -> bool:
        return self.base.is_too_small or len(self._as_good) == len(self.trials)

    @cached_property
    def _recommended(self) -> Trial:
        first = self.trials[0]
        cheapest = min(self._as_good, key=lambda trial: (trial.mean(self._cost), -trial.mean()))
        is_worth_a_change = self._cost != _CHARACTERS and self._saving(cheapest) >= _WORTHWHILE_SAVING
        return first if first in self._as_good and not is_worth_a_change else cheapest

    def _saving(self, trial: Trial) -> float:
        """As a share of the first trial's cost."""
        return 1 - trial.mean(self._cost) / max(self.trials[0].mean(self._cost), 1e-12)

    def _gap(self, trial: Trial) -> dict[str, float]:
        """The trial's accuracy less the best one's, paired by respondent, with its 95% interval."""
        best = self._best.outcomes
        gaps = [
            outcome["accuracy"] - best[name]["accuracy"] for name, outcome in trial.outcomes.items() if name in best
        ]
        row = mean_row("gap", gaps or [0.0])
        return row if len(gaps) > 1 else row | {"gap_low": -1.0, "gap_high": 1.0}

    def _row(self, trial: Trial) -> dict[str, Any]:
        """Costs are for one respondent, as if this trial had shared no reply with another."""
        accuracies = [outcome["accuracy"] for outcome in trial.outcomes.values()]
        return {
            "trial": trial.number,
            **trial.point,
            "calibration_accuracy": trial.mean(),
            "standard_error": float(np.std(accuracies) / np.sqrt(len(accuracies))),
            **{name: trial.mean(name) for name in reversed(self.costs)},
            "respondents": len(accuracies),
            "failed": trial.attempted - len(accuracies),
            "pruned": trial.pruned,
            **self._gap(trial),
            "as_good_as_best": trial in self._as_good,
        }

    def _evidence(self) -> Iterator[str]:
        base = self.base
        yield (
            f"The trials were scored on {counted(base.answers, 'calibration answer')} to "
            f"{counted(base.questions, 'question')}, from {base.people:,} of "
            f"{counted(base.people_available, 'respondent')}."
        )
        *others, last = [str(trial.number) for trial in self._tied_for_best]
        if others:
            yield f"Trials {', '.join(others)} and {last} tie for the best accuracy."
        if self.run_in_full and 1 not in self.run_in_full:
            yield "Trial 1 took candidates and iterations as upper limits, as a compile does. The others ran in full."
        if len(self.trials) == 1:
            yield "One trial has nothing to be compared with."
        elif self._is_within_noise:
            verdict = "That is too little to" if base.is_too_small else "These answers cannot"
            yield f"{verdict} tell the settings apart.{self._way_to_more_answers()}"

    def _way_to_more_answers(self) -> str:
        if self.base.questions < _FEWEST_QUESTIONS and self.settings.holdout in ("questions", "scenarios"):
            return " With --holdout answers, the trials are scored on more questions."
        return " A higher --limit scores more people." if self.base.people < self.base.people_available else ""

    def _conclusion(self) -> Iterator[str]:
        first, chosen = self.trials[0], self._recommended
        yours = "your settings" if first.point == self.user_point else "the nearest to your settings"
        if first.number in self.run_in_full:
            yours += ", run in full"
        if chosen is first:
            yield f"Nothing here speaks for a change, so keep {yours} (trial 1):"
            return
        if "length" in chosen.point and "length" not in self._changes():
            yield f"No persona of trial {chosen.number} came near the length limit, so yours can stay."
        if first in self._as_good:
            yield (
                f"Trial {chosen.number} costs {self._saving(chosen):.0%} less than {yours} (trial 1), "
                "and these answers do not show it to be worse:"
            )
        else:
            yield "The best trial was picked on these same answers, so expect a smaller gain on others."
            yield f"Trial {chosen.number} is the cheapest that is as good as the best, which beat {yours} (trial 1):"

    def _changes(self) -> Point:
        """The recommended trial's settings, without a length that made no difference."""
        chosen = self._recommended
        if chosen.point == self.user_point:
            return {}
        changes = dict(chosen.point)
        if self._is_embedded and "length" in changes:
            longest = max(outcome.get(_CHARACTERS, math.inf) for outcome in chosen.outcomes.values())
            if longest < _NEAR_THE_LIMIT * LENGTH_SHARE * min(changes["length"], self.settings.length):
                del changes["length"]
        return changes

    def _command(self) -> str:
        changes = self._changes()
        options = changes | self.settings.given() | changes
        if self._recommended.number in self.run_in_full:
            options["early_stop"] = False
        flags = command_flags(options, always=changes)
        return f"narriva compile {shlex.quote(self.file)} {flags}".rstrip()


def as_text(table: pd.DataFrame) -> str:
    """The advice in a table that `Advice.table` returned."""
    return "\n".join([*table.attrs["notes"], f"  {table.attrs['command']}", ""])
