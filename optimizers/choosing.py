"""Chooses, for one respondent, between finished personas, on answers that none of them was written from."""

from collections.abc import Mapping, Sequence

import numpy as np

from narriva.arrays import Floats
from narriva.metrics.individual import LEAST_PROBABILITY
from narriva.models.gateway import together
from narriva.optimizers.scoring import Scored
from narriva.optimizers.teleprompter import PersonaOptimizer
from narriva.programs.program import PersonaProgram
from narriva.surveys.question import Answer


def best_of(predicted: Mapping[str, Sequence[Floats]], answers: Sequence[Answer]) -> str:
    """The most accurate. With few answers ties are common, and the likelier breaks them; then the first."""

    def merit(name: str) -> tuple[int, float]:
        pairs = list(zip(predicted[name], answers, strict=True))
        likelihood = sum(np.log(max(chances[answer.choice], LEAST_PROBABILITY)) for chances, answer in pairs)
        return sum(chances.argmax() == answer.choice for chances, answer in pairs), likelihood

    return max(predicted, key=merit)


def search_templates(
    optimizer: PersonaOptimizer,
    programs: Mapping[str, PersonaProgram],
    generation: Sequence[Answer],
    calibration: Sequence[Answer],
    respondent: str,
) -> tuple[str, list[Scored]]:
    """The best template's name and steps. Without calibration answers, only the first is written."""
    names = list(programs)[: None if calibration else 1]

    def attempt(name: str) -> tuple[list[Scored], list[Floats]]:
        program, asked = programs[name], [answer.question for answer in calibration]
        steps = optimizer.search(program, generation, respondent)
        return steps, program.predict(
            program.brief, steps[-1].persona, asked, "calibrate"
        ).probabilities if asked else []

    found = dict(zip(names, together(attempt, names), strict=True))
    best = best_of({name: predicted for name, (_, predicted) in found.items()}, calibration)
    return best, found[best][0]
