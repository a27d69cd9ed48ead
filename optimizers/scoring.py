"""Ways to score candidates on the generation answers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from narriva.programs.questionnaire import Guess
from narriva.seeds import generator
from narriva.surveys.question import Answer

Guesser = Callable[[Sequence[str], Sequence[Answer]], Sequence[Sequence[int]]]
"""For each persona, the place of the option that it predicts for each answer's question."""
_SMALLEST_HEAT = 12
_HEAT_SHARE = 0.2


@dataclass(frozen=True)
class Scored:
    persona: str
    answers: Sequence[Answer]
    predicted: Sequence[int]

    @cached_property
    def guesses(self) -> list[Guess]:
        return list(map(Guess, self.answers, self.predicted))

    @cached_property
    def accuracy(self) -> float:
        return sum(a.choice == own for a, own in zip(self.answers, self.predicted, strict=True)) / len(self.answers)


class Scorer(Protocol):
    def __call__(
        self, guess: Guesser, personas: Sequence[str], answers: Sequence[Answer], best: Scored | None, seed: int
    ) -> list[Scored]:
        """The candidates that stay in the running, each scored on every answer."""


def score_all(
    guess: Guesser, personas: Sequence[str], answers: Sequence[Answer], best: Scored | None, seed: int
) -> list[Scored]:
    predicted = guess(personas, answers) if personas else []
    return [Scored(persona, answers, own) for persona, own in zip(personas, predicted, strict=True)]


def race(
    guess: Guesser, personas: Sequence[str], answers: Sequence[Answer], best: Scored | None, seed: int
) -> list[Scored]:
    """All run a short heat, and only the leaders answer the rest. The best so far holds one place in the final."""
    places = max(2, math.ceil(len(personas) / 4)) - (best is not None)
    size = max(_SMALLEST_HEAT, round(len(answers) * _HEAT_SHARE))
    if len(personas) <= places or len(answers) < 2 * size:
        return score_all(guess, personas, answers, best, seed)
    order = [int(index) for index in generator(seed).permutation(len(answers))]
    if best:
        # Answers that the best persona misses tell challengers apart; the rest catch one that breaks what worked.
        order = list(dict.fromkeys([index for index in order if best.guesses[index].missed][: size // 2] + order))
    heat = score_all(guess, personas, [answers[index] for index in order[:size]], best, seed)
    leaders = sorted(heat, key=lambda scored: (-scored.accuracy, len(scored.persona)))[:places]
    rests = guess([leader.persona for leader in leaders], [answers[index] for index in order[size:]])
    joined = (dict(zip(order, (*own.predicted, *rest), strict=True)) for own, rest in zip(leaders, rests, strict=True))
    return [
        Scored(leader.persona, answers, [predicted[index] for index in range(len(answers))])
        for leader, predicted in zip(leaders, joined, strict=True)
    ]
