"""Ways to find the best candidates on the generation answers. Each is a `Scorer`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from narriva.programs.guess import Guess
from narriva.seeds import generator
from narriva.surveys.question import Answer

_SMALLEST_HEAT = 12
_HEAT_SHARE = 0.2


@dataclass(frozen=True)
class Scored:
    """A candidate, with what it predicted for some answers and what the metric made of each prediction."""

    persona: str
    answers: Sequence[Answer]
    predicted: Sequence[int]
    """The place of the predicted option for each answer."""
    marks: Sequence[float]
    """The metric's value for each answer."""

    @cached_property
    def score(self) -> float:
        return sum(self.marks) / len(self.marks) if self.marks else math.nan

    @cached_property
    def guesses(self) -> list[Guess]:
        return list(map(Guess, self.answers, self.predicted))

    @property
    def accuracy(self) -> float:
        return sum(not guess.missed for guess in self.guesses) / len(self.guesses)


Evaluator = Callable[[Sequence[str], Sequence[Answer]], list[Scored]]
"""Predicts the answers from each candidate, and applies the metric."""


class Scorer(Protocol):
    def __call__(
        self, evaluate: Evaluator, candidates: Sequence[str], answers: Sequence[Answer], best: Scored | None, seed: int
    ) -> list[Scored]:
        """The candidates that stay in the running, each scored on all the answers. `best` is the best so far."""


def score_all(
    evaluate: Evaluator, candidates: Sequence[str], answers: Sequence[Answer], best: Scored | None, seed: int
) -> list[Scored]:
    """Score every candidate on every answer."""
    return evaluate(candidates, answers)


def score_none(
    evaluate: Evaluator, candidates: Sequence[str], answers: Sequence[Answer], best: Scored | None, seed: int
) -> list[Scored]:
    """Keep the first candidate unscored, for a loop that writes only one."""
    return [Scored(candidates[0], (), (), ())]


def race(
    evaluate: Evaluator, candidates: Sequence[str], answers: Sequence[Answer], best: Scored | None, seed: int
) -> list[Scored]:
    """Score all the candidates on a few answers, the heat, and only the leaders on the rest."""
    finalists = max(2, math.ceil(len(candidates) / 4))
    if best:
        # The best so far holds one place in the final.
        finalists -= 1
    heat_size = max(_SMALLEST_HEAT, round(len(answers) * _HEAT_SHARE))
    if len(candidates) <= finalists or len(answers) < 2 * heat_size:
        return evaluate(candidates, answers)
    order = generator(seed).permutation(len(answers)).tolist()
    if best:
        # Answers that the best candidate misses tell challengers apart. The rest catch one that breaks what worked.
        missed = [index for index in order if best.guesses[index].missed]
        order = list(dict.fromkeys(missed[: heat_size // 2] + order))
    shuffled = [answers[index] for index in order]
    heats = evaluate(candidates, shuffled[:heat_size])
    leaders = sorted(heats, key=shorter_of_equals, reverse=True)[:finalists]
    finals = evaluate([leader.persona for leader in leaders], shuffled[heat_size:])
    return [_joined(heat, final, order, answers) for heat, final in zip(leaders, finals, strict=True)]


def shorter_of_equals(candidate: Scored) -> tuple[float, ...]:
    """A ranking in which the higher score wins, and then the shorter text."""
    return candidate.score, -len(candidate.persona)


def earlier_of_equals(candidate: Scored) -> tuple[float, ...]:
    """A ranking by score alone, so that `max` keeps the earlier of two equals."""
    return (candidate.score,)


def _joined(heat: Scored, final: Scored, order: Sequence[int], answers: Sequence[Answer]) -> Scored:
    """One candidate's heat and final, put back in the order of the answers."""
    rows = sorted(zip(order, [*heat.predicted, *final.predicted], [*heat.marks, *final.marks], strict=True))
    _, predicted, marks = zip(*rows, strict=True)
    return Scored(heat.persona, answers, predicted, marks)
