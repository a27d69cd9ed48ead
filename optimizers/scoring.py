"""Ways to score candidates on the generation answers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from narriva.models.gateway import together
from narriva.programs.questionnaire import Guess
from narriva.seeds import generator
from narriva.surveys.question import Answer

Guesser = Callable[[str, Sequence[Answer]], list[Guess]]
_SMALLEST_HEAT = 12
_HEAT_SHARE = 0.2


@dataclass(frozen=True)
class Scored:
    persona: str
    guesses: list[Guess]

    @property
    def accuracy(self) -> float:
        return sum(not guess.missed for guess in self.guesses) / len(self.guesses)


class Scorer(Protocol):
    def __call__(
        self, guess: Guesser, personas: Sequence[str], answers: Sequence[Answer], best: Scored | None, seed: int
    ) -> list[Scored]:
        """The candidates that stay in the running, each scored on every answer."""


def score_all(
    guess: Guesser, personas: Sequence[str], answers: Sequence[Answer], best: Scored | None, seed: int
) -> list[Scored]:
    return together(lambda persona: Scored(persona, guess(persona, answers)), personas)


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
    rests = score_all(guess, [leader.persona for leader in leaders], [answers[i] for i in order[size:]], best, seed)
    joined = (
        dict(zip(order, first.guesses + rest.guesses, strict=True)) for first, rest in zip(leaders, rests, strict=True)
    )
    return [
        Scored(leader.persona, [guesses[index] for index in range(len(answers))])
        for leader, guesses in zip(leaders, joined, strict=True)
    ]
