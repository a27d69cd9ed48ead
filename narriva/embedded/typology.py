"""Finds types of people from their personas' statements, and gives each type a name and a persona."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from sklearn.decomposition import PCA

from narriva.arrays import Flags, Floats, Ints
from narriva.embedded.crowd import offered
from narriva.embedded.engine import Engine
from narriva.embedded.grouping import Grouping
from narriva.embedded.levels import levels_of, values_of
from narriva.embedded.scopes import Scope
from narriva.embedded.standing import trait_levels
from narriva.embedded.trait_names import in_words
from narriva.embedded.writer import HABITS_HEADING, TRAITS_HEADING
from narriva.errors import NarrivaError
from narriva.personas.statements import Statement, render
from narriva.personas.trait_lines import TYPICAL, trait_lines

SMALLEST_TYPE = 10
MOST_TYPES = 12
_MOST_FITTED = 3_000
_FEW_TRAITS = 2
_MOST_QUESTIONS = 200
_COMPONENTS = 6
_MOST_HABITS = 8
_HABIT_TOTAL = 20
_EXPECTED_COUNT = re.compile(rf'(?<=") \((\d+)(?: of {_HABIT_TOTAL})?\)(?=, then "|\.$)', re.MULTILINE)
_MARKED_TRAIT = 0.4
"""In standard deviations of the trait."""
_MARKED_SHARE = 0.05
Spellings = tuple[str, ...]
"""One phrase or name under each name that its traits have had. The first identifies it, and the last is shown."""


@dataclass(frozen=True)
class Type:
    descriptions: Spellings
    """Its automatic name."""
    persona: str


class Typology:
    """Fits on the first personas of a list, which should be in random order."""

    def __init__(self, engine: Engine, statements: Sequence[str]) -> None:
        if len(statements) < SMALLEST_TYPE:
            raise NarrivaError(f"A type needs {SMALLEST_TYPE} people, and there are {len(statements)} personas.")
        self._engine = engine
        self._population = population = engine.population
        has_context = any(question.context for question in population.questions)
        # Where there are few traits, counted statements hold most of what sets people apart.
        uses_predictions = not population.traits or (has_context and len(population.traits) <= _FEW_TRAITS)
        commonest = np.argsort(-population.answer_counts, kind="stable")
        self._rows: list[int] = commonest[:_MOST_QUESTIONS].tolist() if uses_predictions else []
        self._statements = statements
        self._traits, self._predictions = self._profiles(statements[:_MOST_FITTED])
        self._projection: PCA | None = None
        flat = self._predictions.reshape(len(self._traits), -1)
        if flat.size and np.ptp(flat, axis=0).any():
            self._projection = PCA(min(_COMPONENTS, *flat.shape), svd_solver="covariance_eigh").fit(flat)
        self._points = self._points_of(self._traits, self._predictions)
        self._grouping = Grouping(self._points, SMALLEST_TYPE, are_levels=self._projection is None)

    @property
    def chosen_count(self) -> int:
        """From two up, wherever there can be two types."""
        return max(self._grouping.natural_count, 2 if self.can_have(2) else 1)

    def are_distinct(self, count: int) -> bool:
        return self._grouping.are_distinct(count)

    def types(self, count: int) -> list[Type]:
        labels = self._labels(count)
        types: list[Type] = []
        for label in range(count):
            members = labels == label
            habits = self._habits(members)
            phrases = [*self._trait_phrases(members), *((phrase,) for _, phrase in habits)]
            types.append(Type(_description(phrases, types), self._persona(members, [line for line, _ in habits])))
        return types

    def classify(self, count: int, n_people: int) -> Ints:
        """Return the place in `types` of each of the first personas, shape (n_people,)."""
        labels = [self._labels(count)]
        for start in range(_MOST_FITTED, n_people, _MOST_FITTED):
            profiles = self._profiles(self._statements[start : min(start + _MOST_FITTED, n_people)])
            labels.append(self._grouping.classify(count, self._points_of(*profiles)))
        return np.concatenate(labels)[:n_people]

    def can_have(self, count: int) -> bool:
        return self._grouping.can_have(count)

    def _labels(self, count: int) -> Ints:
        if not self.can_have(count):
            raise NarrivaError(
                f"With {count} types, one would have fewer than {SMALLEST_TYPE} people. Choose a lower --count."
            )
        return self._grouping.labels(count)

    def _profiles(self, statements: Sequence[str]) -> tuple[Floats, Floats]:
        """Return trait values, shape (n_people, n_traits), and predictions, (n_people, n_rows, width)."""
        population = self._population
        traits = np.array([values_of(trait_levels(self._engine, text), population.level_values) for text in statements])
        predictions = np.zeros((len(statements), len(self._rows), population.width))
        if self._rows:
            questions = [population.questions[row] for row in self._rows]
            is_option = offered(population.n_options[self._rows], population.width)
            for person, text in enumerate(statements):
                predictions[person][is_option] = np.concatenate(self._engine.predict(text, questions))
        return traits, predictions

    def _points_of(self, traits: Floats, predictions: Floats) -> Floats:
        """What is grouped, shape (n_people, n_features). The widest feature has a variance near one."""
        if self._projection is None:
            return traits.astype(float) if traits.size else np.zeros((len(traits), 1))
        components = self._projection.transform(predictions.reshape(len(predictions), -1))
        return np.asarray(components / np.sqrt(self._projection.explained_variance_[0]))

    def _trait_phrases(self, members: Flags) -> Iterator[Spellings]:
        """Yield a phrase for each trait on which the members stand out, the most marked first."""
        gaps = (self._traits[members].mean(axis=0) - self._traits.mean(axis=0)) / (self._traits.std(axis=0) + 1e-3)
        for place in np.argsort(-np.abs(gaps), kind="stable"):
            if abs(gaps[place]) >= _MARKED_TRAIT:
                trait, direction = self._population.traits[place], "higher" if gaps[place] > 0 else "lower"
                spellings: list[str] = []
                for name in (*trait.earlier_names, trait.name):
                    spellings += filter(None, [f"{direction} on {name}", in_words(name, gaps[place] > 0)])
                yield tuple(spellings)

    def _habits(self, members: Flags) -> list[tuple[Statement, str]]:
        """A statement and a phrase for each scope in which the members' predictions differ most from everybody's."""
        if not self._rows:
            return []
        place_of = {row: place for place, row in enumerate(self._rows)}
        shares, usual = self._predictions[members].mean(axis=0), self._predictions.mean(axis=0)
        ranked = []
        for scope in self._engine.scopes.sayable:
            places = [place_of[row] for row in scope.questions if row in place_of]
            if len(places) > 1 and (gaps := (shares - usual)[places].mean(axis=0)).max() >= _MARKED_SHARE:
                options = self._population.questions[scope.questions[0]].options
                phrase = f'more "{options[gaps.argmax()]}" {scope.name[0].lower()}{scope.name[1:]}'
                statement = _statement(scope, options, shares[places].mean(axis=0))
                ranked.append((gaps.max() * np.sqrt(len(places)), statement, phrase))
        ranked.sort(key=lambda entry: -entry[0])
        return [(statement, phrase) for _, statement, phrase in ranked[:_MOST_HABITS]]

    def _persona(self, members: Flags, habits: list[Statement]) -> str:
        levels = levels_of(self._traits[members].mean(axis=0), self._population.level_cuts)
        order = np.argsort(-np.abs(levels - TYPICAL), kind="stable")
        lines = trait_lines([self._population.traits[trait].name for trait in order], levels[order].tolist())
        return render([*((TRAITS_HEADING, line) for line in lines), *((HABITS_HEADING, str(line)) for line in habits)])


def with_shares(persona: str) -> str:
    """Return a type's persona with "about 70%" for "14 of 20", which a reader would take for a real count."""
    return _EXPECTED_COUNT.sub(lambda count: f" (about {int(count[1]) / _HABIT_TOTAL:.0%})", persona)


def _statement(scope: Scope, options: Sequence[str], shares: Floats) -> Statement:
    """The answers to expect among twenty. Rounding the running total keeps the counts within it."""
    likeliest = np.argsort(-shares, kind="stable")[:2]
    counts = np.diff(np.round(_HABIT_TOTAL * shares[likeliest].cumsum()), prepend=0)
    clauses = [(options[option], int(count)) for option, count in zip(likeliest, counts, strict=True)]
    return Statement(scope.name, tuple(clauses if counts[1] else clauses[:1]), _HABIT_TOTAL)


def _description(phrases: list[Spellings], earlier_types: list[Type]) -> Spellings:
    """The two leading phrases, or more if an earlier type has the same ones."""
    taken = {earlier.descriptions[0] for earlier in earlier_types}
    phrases = phrases or [("near the middle",)]
    for chosen in (phrases[:2], phrases[:3], [*phrases[:2], (f"type {len(earlier_types) + 1}",)]):
        texts = [", ".join(parts) for parts in product(*chosen)]
        descriptions = tuple(text[0].upper() + text[1:] for text in texts)
        if descriptions[0] not in taken:
            break
    return descriptions
