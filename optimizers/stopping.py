"""Conditions that end the loop early. Each sees the best candidate after every iteration so far."""

from collections.abc import Callable, Sequence

from narriva.optimizers.scoring import Scored

Stop = Callable[[Sequence[Scored]], bool]


def perfect(steps: Sequence[Scored]) -> bool:
    return steps[-1].accuracy == 1


def no_gain(steps: Sequence[Scored]) -> bool:
    return len(steps) > 1 and steps[-1].accuracy <= steps[-2].accuracy
