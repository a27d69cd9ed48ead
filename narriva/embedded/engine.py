"""The embedded engine for one population, in terms of questions, answers and text."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from narriva.arrays import Floats, Ints
from narriva.embedded.habits import Habits
from narriva.embedded.population import Population
from narriva.embedded.predictor import Posterior, Predictor
from narriva.embedded.reading import Reader
from narriva.embedded.scopes import Scopes
from narriva.embedded.targets import StandIn, TargetFinder, Targets
from narriva.embedded.writer import Writer
from narriva.surveys.question import Answer, Question

LENGTH_SHARE = 0.69
"""Statements take at most this share of a persona's length. They cost more tokens for each character than prose."""
_MOST_IN_A_BASIS = 3
_RELATED = 0.6
"""Of the familiarity at which probabilities are trusted in full."""


class Engine:
    def __init__(self, population: Population, is_for_one_person: bool = False) -> None:
        self.population = population
        self.is_for_one_person = is_for_one_person
        """Whether it was fitted for one DSPy program alone, and so must be fitted again for another person."""
        self.scopes = Scopes(population)
        self.habits = Habits(population)
        self.targets = TargetFinder(population, self.habits)
        self.predictor = Predictor(population, self.habits, self.targets.scale_of)
        self.reader = Reader(population, self.scopes, self.habits)
        self.posterior = lru_cache(maxsize=16)(self._posterior)
        # An evaluation asks the same of each iteration's persona, and those are mostly the same.
        self._predictions = lru_cache(maxsize=4)(self._predict_from_persona)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Engine":
        """DSPy copies programs freely. An engine never changes, so that copies can share it."""
        return self

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Engine, (self.population, self.is_for_one_person)

    @cached_property
    def _writer(self) -> Writer:
        return Writer(self.population, self.scopes, self.habits, self.targets.scale_of)

    def rows_and_choices(self, answers: Sequence[Answer]) -> tuple[Ints, Ints]:
        """Return the answers to known questions, as rows of the population and options in its order."""
        rows, choices = [], []
        for question, choice in answers:
            _, row, places = self.targets.stand_in(question)
            if row is not None:
                rows.append(row)
                choices.append(places[choice] if places else choice)
        return np.array(rows, dtype=int), np.array(choices, dtype=int)

    def write(self, answers: Sequence[Answer], length: int, temperature: float = 0, seed: int = 0) -> str:
        """Return a persona's statements. At a temperature of 0 they are the best that the engine knows of."""
        rows, choices = self.rows_and_choices(answers)
        traits = self.predictor.traits_of(rows, choices)
        return self._writer.write(rows, choices, traits, int(LENGTH_SHARE * length), temperature, seed)

    def check(self, persona: str) -> None:
        """Raise for a line that cannot be read."""
        self.reader.read(persona)

    def is_new(self, question: Question) -> bool:
        return self.targets.stand_in(question).row is None

    def is_estimated(self, question: Question) -> bool:
        """Whether a question model's estimate stands behind its prediction."""
        return False

    def basis(self, question: Question) -> list[Question]:
        """The known questions on which the prediction of a new one rests most."""
        stand_in = self.targets.stand_in(question)
        if stand_in.question is None or stand_in.row is not None:
            return []
        features = self.targets.new((stand_in.question,)).features
        likeness = (self.population.features.matrix @ features.T).toarray().ravel() if features is not None else []
        closest = np.argsort(np.negative(likeness), kind="stable")[:_MOST_IN_A_BASIS]
        return [self.population.questions[row] for row in closest if likeness[row] > 0]

    def why_unrelated(self, question: Question) -> str | None:
        """Why the engine can say nothing about a question, if it cannot."""
        stand_in = self.targets.stand_in(question)
        if stand_in.question is None:
            return "No known question has options like these, and the embedded engine cannot read their meaning."
        if stand_in.row is None and self.targets.new((stand_in.question,)).familiarity[0] < _RELATED:
            return "No known question is worded like this one, and the embedded engine compares words, not meanings."
        return None

    def unknown_options(self, question: Question) -> list[str]:
        """The options that the nearest known scale lacks, and that therefore get an even share."""
        places = self.targets.stand_in(question).places or ()
        return [option for option, place in zip(question.options, places, strict=False) if place < 0]

    def predict(self, persona: str, questions: Sequence[Question]) -> list[Floats]:
        return [probabilities.copy() for probabilities in self._predictions(persona, tuple(questions))]

    def choose(self, persona: str, questions: Sequence[Question]) -> list[int]:
        """Return the likeliest option of each question."""
        stand_ins = list(map(self.targets.stand_in, questions))
        if not questions or any(row is None or places for _, row, places in stand_ins):
            return [int(probabilities.argmax()) for probabilities in self.predict(persona, questions)]
        scores = self.posterior(persona).scores(self.targets.known(np.array([row for _, row, _ in stand_ins])))
        return list(scores.cells.argmax(scores.design @ self.population.link).tolist())

    def predict_from_answers(self, answers: Sequence[Answer], questions: Sequence[Question]) -> list[Floats]:
        """What the whole history predicts, with no persona in between."""
        rows, choices = self.rows_and_choices(answers)
        reading = self.reader.of_answers(rows, choices, self.predictor.traits_of(rows, choices))
        return self.predict_from(Posterior(self.predictor, reading), questions)

    def reasons(self, persona: str, questions: Sequence[Question], choices: Sequence[int]) -> list[list[str]]:
        """Return, for each question, the lines that most support the option given."""
        reasons: list[list[str]] = [[] for _ in questions]
        stand_ins = list(map(self.targets.stand_in, questions))
        for places, targets in self.by_kind(stand_ins):
            options = [_place_in(stand_ins[place], choices[place]) for place in places]
            for place, option, lines in zip(
                places, options, self.posterior(persona).reasons(targets, options), strict=True
            ):
                reasons[place] = lines if option >= 0 else []
        return reasons

    def by_kind(self, stand_ins: Sequence[StandIn]) -> Iterator[tuple[list[int], Targets]]:
        """Yield the places and the targets of the known questions, and then of the new ones."""
        known = {place: row for place, (_, row, _) in enumerate(stand_ins) if row is not None}
        new = {place: question for place, (question, row, _) in enumerate(stand_ins) if question and row is None}
        if known:
            yield list(known), self.targets.known(np.array(list(known.values())))
        if new:
            yield list(new), self.targets.new(tuple(new.values()))

    def _posterior(self, persona: str) -> Posterior:
        return Posterior(self.predictor, self.reader.read(persona))

    def _predict_from_persona(self, persona: str, questions: tuple[Question, ...]) -> list[Floats]:
        return self.predict_from(self.posterior(persona), questions)

    def predict_from(self, posterior: Posterior, questions: Sequence[Question]) -> list[Floats]:
        stand_ins = list(map(self.targets.stand_in, questions))
        predictions: dict[int, Floats] = {}
        for places, targets in self.by_kind(stand_ins):
            scores = posterior.scores(targets)
            predictions.update(zip(places, scores.cells.split(scores.probabilities(self.population.link)), strict=True))
        return [
            _as_asked(predictions.get(place), stand_in, len(question.options))
            for place, (question, stand_in) in enumerate(zip(questions, stand_ins, strict=True))
        ]


def _place_in(stand_in: StandIn, choice: int) -> int:
    return stand_in.places[choice] if stand_in.places else choice


def _as_asked(probabilities: Floats | None, stand_in: StandIn, n_options: int) -> Floats:
    """The probabilities in the asker's order. An option that is not known gets an even share."""
    if probabilities is None:
        return np.full(n_options, 1 / n_options)
    if not stand_in.places:
        return probabilities
    places = np.array(stand_in.places)
    is_known = places >= 0
    known = probabilities[places] * is_known
    return np.where(is_known, known / known.sum() * is_known.mean(), 1 / n_options)
