"""What one person's answers say under the population model: contradictions, and open questions."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from narriva.arrays import Runs
from narriva.embedded.engine import Engine
from narriva.surveys.question import Answer, Question

_ALIKE = 0.6


class History:
    """Answers in the order given, to questions that the engine knows."""

    def __init__(self, engine: Engine, answers: Sequence[Answer]) -> None:
        self.population, self.contrasts = engine.population, engine.evidence.contrasts
        known = engine.predictor.known
        found = [(known.questions[index], index, a) for a in answers if (index := known.find(a.question)) is not None]
        self.answers = [Answer(question, question.place(answer.label)) for question, _, answer in found]
        self.columns = np.array([index for _, index, _ in found], dtype=int)
        self.runs, self.places = Runs(self.contrasts.runs.sizes[self.columns]), self.contrasts.runs.places(self.columns)
        self._signal = self.population.covariance[np.ix_(self.places, self.places)].astype(float)
        self._total = self._signal + self.population.noise * np.eye(len(self.places))

    def inconsistencies(self, most: int) -> list[tuple[Answer, Answer]]:
        """Different answers to one question, or to two that people tend to answer alike; the starkest first."""
        slices, found = self.runs.slices(), []
        for first, second in combinations(range(len(self.answers)), 2):
            a, b = self.answers[first], self.answers[second]
            if a.question.options == b.question.options and a.choice != b.choice:
                shared, *own = (
                    np.trace(self._signal[slices[i], slices[j]])
                    for i, j in ((first, second), (first, first), (second, second))
                )
                likeness = shared / np.sqrt(own[0] * own[1])
                distance = abs(a.choice - b.choice) / (len(a.question.options) - 1) if a.question.ordered else 1
                found += [(likeness * distance + (a.question == b.question), a, b)] * bool(likeness >= _ALIKE)
        return [(a, b) for _, a, b in sorted(found, key=lambda own: -own[0])[:most]]

    def worth_asking(self, most: int) -> list[Question]:
        """Greedily, the questions whose answers would most narrow the doubt about all the others."""
        runs, noise, covariance = self.contrasts.runs, self.population.noise, self.population.covariance
        cross = covariance[self.places]
        doubt = covariance - cross.T @ np.linalg.solve(self._total, cross).astype(np.float32)
        taken = list(self.columns)
        for _ in range(min(most, len(runs.sizes) - len(set(taken)))):
            gains = runs.sum((doubt**2).sum(axis=0) / (doubt.diagonal() + noise))
            gains[taken] = -1
            taken.append(int(gains.argmax()))
            own = runs.slices()[taken[-1]]
            doubt = doubt - doubt[:, own] @ np.linalg.solve(
                doubt[own, own] + noise * np.eye(len(doubt[own])), doubt[own]
            )
        return [self.population.questions[column] for column in taken[len(self.columns) :]]
