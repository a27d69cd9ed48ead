"""Chooses between one respondent's finished personas, on calibration answers that none was written from."""

from collections.abc import Mapping, Sequence

import numpy as np

from narriva.arrays import Floats
from narriva.metrics.individual import LEAST_PROBABILITY
from narriva.models.concurrency import concurrently
from narriva.optimizers.teleprompter import PersonaOptimizer
from narriva.programs.program import PersonaProgram
from narriva.surveys.question import Answer


def best_of(predicted: Mapping[str, Sequence[Floats]], answers: Sequence[Answer]) -> str:
    """The name whose probabilities predict the answers best.

    With few answers, ties in accuracy are common. The likelihood breaks them, and then the order of the names.
    """

    def merit(name: str) -> tuple[int, float]:
        hits, log_likelihood = 0, 0.0
        for probabilities, answer in zip(predicted[name], answers, strict=True):
            hits += int(probabilities.argmax() == answer.choice)
            log_likelihood += np.log(max(probabilities[answer.choice], LEAST_PROBABILITY))
        return hits, log_likelihood

    return max(predicted, key=merit)


def compile_best(
    optimizer: PersonaOptimizer,
    students: Sequence[PersonaProgram],
    generation: Sequence[Answer],
    calibration: Sequence[Answer],
    respondent: str,
) -> PersonaProgram:
    """Compile each student, which differ in their template, and return the twin that predicts best."""
    if not calibration:
        return optimizer.compile(students[0], trainset=generation, respondent=respondent)
    questions = [answer.question for answer in calibration]

    def try_out(student: PersonaProgram) -> tuple[PersonaProgram, list[Floats]]:
        twin = optimizer.compile(student, trainset=generation, respondent=respondent)
        return twin, twin.backend.probabilities(twin.state.persona, questions, "calibrate")

    twins, predicted = {}, {}
    for twin, probabilities in concurrently(try_out, students):
        twins[twin.template.name] = twin
        predicted[twin.template.name] = probabilities
    return twins[best_of(predicted, calibration)]
