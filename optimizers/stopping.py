"""Conditions that end the loop early. Each is given the best candidate after every iteration so far."""

from collections.abc import Callable, Sequence

from narriva.optimizers.scoring import Scored

Stop = Callable[[Sequence[Scored]], bool]


def perfect(history: Sequence[Scored]) -> bool:
    """The score has reached 1, which is the top of DSPy's metrics."""
    return history[-1].score == 1


def no_gain(history: Sequence[Scored]) -> bool:
    return len(history) > 1 and history[-1].score <= history[-2].score
