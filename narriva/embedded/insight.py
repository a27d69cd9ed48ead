"""What one person's answers say under the population model: contradictions, and the questions still worth asking."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from narriva.arrays import Floats, Ints
from narriva.embedded.engine import Engine
from narriva.embedded.linear_algebra import Cholesky
from narriva.surveys.question import Answer, Question

_ALIKE = 0.6
_MOST_CONSIDERED = 1_000


class History:
    """Answers in the order given. Those to questions that the engine does not know are passed over."""

    def __init__(self, engine: Engine, answers: Sequence[Answer]) -> None:
        self._engine = engine
        self._rows, choices = engine.rows_and_choices(answers)
        questions = engine.population.questions
        self._answers = [Answer(questions[row], int(choice)) for row, choice in zip(self._rows, choices, strict=True)]

    def inconsistencies(self, most: int) -> list[tuple[Answer, Answer]]:
        """Different answers to one question, or to two that people tend to answer alike; the starkest first."""
        covariance = self._covariance(self._rows)
        deviations = np.sqrt(covariance.diagonal() + 1e-9)
        likeness = covariance / np.outer(deviations, deviations)
        ranked = []
        for (i, first), (j, second) in combinations(enumerate(self._answers), 2):
            question = first.question
            if question.labels == second.question.labels and first.choice != second.choice and likeness[i, j] >= _ALIKE:
                distance = abs(first.choice - second.choice) / (len(question.options) - 1) if question.ordered else 1
                ranked.append((likeness[i, j] * distance + (question == second.question), first, second))
        return [(first, second) for _, first, second in sorted(ranked, key=lambda entry: -entry[0])[:most]]

    def worth_asking(self, most: int) -> list[Question]:
        """Greedily, the questions whose answers would most narrow the doubt about all the others."""
        population, noise = self._engine.population, self._engine.habits.unexplained
        commonest = np.argsort(-population.answer_counts, kind="stable")[:_MOST_CONSIDERED]
        open_rows, n_answered = np.setdiff1d(commonest, self._rows), len(self._rows)
        covariance = self._covariance(np.concatenate([self._rows, open_rows]))
        doubt = covariance[n_answered:, n_answered:]
        if n_answered:
            answered, cross = covariance[:n_answered, :n_answered], covariance[:n_answered, n_answered:]
            doubt = doubt - cross.T @ Cholesky(answered + noise * np.eye(n_answered)).solve(cross)
        taken: list[int] = []
        for _ in range(min(most, len(open_rows))):
            gains = (doubt**2).sum(axis=0) / (doubt.diagonal() + noise)
            gains[taken] = -1
            taken.append(best := int(gains.argmax()))
            doubt = doubt - np.outer(doubt[best], doubt[best]) / (doubt[best, best] + noise)
        return [population.questions[row] for row in open_rows[taken]]

    def _covariance(self, rows: Ints) -> Floats:
        """Between people's leanings on some questions, from traits and habits, in units of one option's share."""
        population = self._engine.population
        loadings = population.loadings[rows, 0] / population.n_options[rows, None]
        return np.asarray(loadings @ loadings.T + self._engine.habits.kernel(rows), dtype=float)
