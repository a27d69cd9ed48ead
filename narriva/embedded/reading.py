"""Reads a persona's lines into numbers."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from narriva.arrays import Flags, Floats, Ints
from narriva.embedded.habits import Habits, ScopeRow
from narriva.embedded.population import Population
from narriva.embedded.scopes import Members, Scopes
from narriva.errors import NarrivaError, hint
from narriva.personas import trait_lines
from narriva.personas.statements import EXAMPLE, Statement, readings, sentences
from narriva.personas.trait_lines import NAME_SEPARATOR, TYPICAL, parse_trait_line
from narriva.text import fold

_FLOOR_QUANTILE = 0.03
_UNCOUNTED = 9, 10
"""What a statement without counts is taken to mean."""


class Count(NamedTuple):
    """What a statement says about one scope, on one scale."""

    line: str
    row: ScopeRow
    shares: Floats
    """Shape (width,)."""
    is_named: Flags
    total: float
    lead: int
    """The option that is named first."""
    floor: float
    """The least share of that option that a reader of the line would expect."""


class Reading(NamedTuple):
    trait_values: Floats | None
    """Shape (n_traits,), or None if no line is about a trait. A trait that no line names is then typical."""
    trait_lines: dict[int, str]
    counts: Sequence[Count]


class _Line(NamedTuple):
    levels: dict[int, int]
    counts: list[Count]


class Reader:
    def __init__(self, population: Population, scopes: Scopes, habits: Habits) -> None:
        self._population = population
        self._scopes = scopes
        self._habits = habits
        self._line = lru_cache(maxsize=20_000)(self._read_line)
        self._answer = lru_cache(maxsize=2_000)(self._count_of_answer)
        self._resolve = lru_cache(maxsize=5_000)(scopes.resolve)
        self._by_scale = lru_cache(maxsize=5_000)(scopes.by_scale)

    def read(self, persona: str) -> Reading:
        """Every line that cannot be read is reported."""
        levels: dict[int, int] = {}
        lines: dict[int, str] = {}
        counts, faults = [], []
        for text in dict.fromkeys(sentences(persona)):
            try:
                line = self._line(text)
            except NarrivaError as error:
                faults.append(f"\n  {text[:200]}\n    {error}")
                continue
            counts += line.counts
            for trait, level in line.levels.items():
                # Somebody who adds a line for a trait may leave it among the typical ones.
                if levels.get(trait, TYPICAL) == TYPICAL:
                    levels[trait], lines[trait] = level, text
                elif level not in (TYPICAL, levels[trait]):
                    faults.append(
                        f'\n  {text[:200]}\n    The trait "{self._population.traits[trait].name}" has another level '
                        f"in `{lines[trait][:200]}` Keep it in only one of the two lines."
                    )
        if faults and not counts and not levels:
            raise NarrivaError(
                "The embedded engine can read no line of this persona. If a language model wrote it, name a model "
                f"with --lm.{faults[0]}"
            )
        if faults:
            raise NarrivaError(f"The embedded engine cannot read:{''.join(faults)}")
        if not levels:
            return Reading(None, lines, counts)
        values = self._population.level_values
        return Reading(np.array([row[levels.get(trait, TYPICAL)] for trait, row in enumerate(values)]), lines, counts)

    def of_answers(self, questions: Ints, choices: Ints, trait_values: Floats) -> Reading:
        """Each answer as a statement of its own."""
        return Reading(trait_values, {}, list(map(self._answer, questions.tolist(), choices.tolist())))

    def _count_of_answer(self, question: int, choice: int) -> Count:
        width = self._population.width
        return Count("", self._habits.row((question,)), np.eye(width)[choice], np.ones(width, dtype=bool), 1.0, 0, 0.0)

    @cached_property
    def _trait_of(self) -> dict[str, int]:
        traits = list(enumerate(self._population.traits))
        earlier = {fold(name): place for place, trait in traits for name in trait.earlier_names}
        return earlier | {fold(trait.name): place for place, trait in traits}

    def _read_line(self, line: str) -> _Line:
        if parsed := parse_trait_line(line):
            return _Line(dict.fromkeys(self._traits_named(parsed[0]), parsed[1]), [])
        statements = list(readings(line))
        if not statements:
            raise NarrivaError(
                f"Write a statement such as: {EXAMPLE} Or a trait's level: {trait_lines.EXAMPLE} Or a rule such as: "
                'On location: always "No".'
            )
        for statement in statements:
            if items := self._resolve(statement.scope):
                return _Line({}, self._counts(line, statement, items))
        advice = hint(statements[0].scope, self._scopes.suggestions())
        raise NarrivaError(f"This survey has no such scope.{advice} `narriva show PANEL --scopes` lists them.")

    def _traits_named(self, text: str) -> list[int]:
        for names in ([text], text.split(NAME_SEPARATOR), text.split(", ")):
            if all(name in self._trait_of for name in names):
                return [self._trait_of[name] for name in names]
        unknown = next(name for name in text.split(NAME_SEPARATOR) if name not in self._trait_of)
        advice = hint(unknown, (trait.name for trait in self._population.traits))
        raise NarrivaError(f'There is no trait "{unknown}".{advice} `narriva show PANEL --traits` lists them.')

    def _counts(self, line: str, statement: Statement, items: list[Members]) -> list[Count]:
        """The statement's counts are shared out among its items, and among the scales that offer its first option."""
        questions, rates = self._population.questions, self._population.answer_rates
        counts, total = dict(statement.counts), statement.total
        lead = statement.counts[0][0]
        all_groups = [group for members in items for group in self._by_scale(members)]
        groups = [group for group in all_groups if lead in questions[group[0]].scale]
        for label in counts:
            if not any(label in questions[group[0]].scale for group in groups):
                offered = list(dict.fromkeys(option for group in all_groups for option in questions[group[0]].options))
                advice = hint(label, offered) or f" Its options are: {'; '.join(offered[:12])}."
                raise NarrivaError(f'"{label}" is not an option in this scope.{advice}')
        if not total and not any(counts.values()):
            counts, total = {lead: _UNCOUNTED[0] * len(items)}, _UNCOUNTED[1] * len(items)
        if sum(counts.values()) > total or len(counts) < len(statement.counts):
            raise NarrivaError("The counts must name each option once, and add up to no more than the total.")

        # A listed item has one answer at least, however small its scope.
        least = min(1, total / len(groups)) if len(items) > 1 else 0
        sizes = [float(rates[list(group)].sum()) for group in groups]
        result = []
        for group, size in zip(groups, sizes, strict=True):
            labels, share_of_total = (
                questions[group[0]].labels,
                least + (total - least * len(groups)) * size / sum(sizes),
            )
            shares, is_named = np.zeros(self._population.width), np.zeros(self._population.width, dtype=bool)
            for label in counts.keys() & labels:
                shares[labels.index(label)], is_named[labels.index(label)] = counts[label] / total, True
            hits = share_of_total * counts[lead] / total
            floor = float(betaincinv(hits + 1, share_of_total - hits + 1, _FLOOR_QUANTILE))
            result.append(
                Count(line, self._habits.row(group), shares, is_named, share_of_total, labels.index(lead), floor)
            )
        return result
