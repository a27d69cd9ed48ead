"""The groups of questions that a statement can speak of: what each is called, and which questions a name means."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from narriva.embedded.features import context_values
from narriva.embedded.phrases import (
    ELLIPSIS,
    Rarity,
    abbreviation,
    abbreviations,
    content_words,
    is_named_by,
    shortened,
    typical_text,
)
from narriva.embedded.population import Population
from narriva.flows.fields import DATA, field_name
from narriva.flows.taxonomy import kinds_of
from narriva.text import fold

ALL_OF, LIKE, MENTIONING = "On all of", "On questions like", "On questions that mention"
_LONGEST_VALUE = 18
_LONGEST_WORDING = 40
_LONGEST_EXAMPLE = 60
_MOST_SAYABLE = 1_200
_MOST_VALUES = 500
_FEWEST_FOR_A_WORD = 2
_SHORTEST_WORD = 4
_ITEM_SEPARATOR = re.compile(r'"(?:,| or|, or) "')
_FURTHER_CONDITION = re.compile(r'(?:, when|(?<=") and) (?=[^"]+? is (?:of the kind )?")')
_WHEN = re.compile(r'(?:when )?(?P<column>[^"]+?) (?P<verb>is of the kind|is|mentions) (?P<items>".+")')
Members = tuple[int, ...]


class Scope(NamedTuple):
    """Questions on one scale. Its name is the opening and then the item, in quotes."""

    opening: str
    item: str
    questions: Members

    @property
    def name(self) -> str:
        return f'{self.opening} "{self.item}"'

    @property
    def can_be_listed(self) -> bool:
        """Whether several with this opening read well as a list."""
        return self.opening not in (ALL_OF, LIKE)


class Scopes:
    def __init__(self, population: Population) -> None:
        self._questions = population.questions
        self._n_surveyed = population.n_surveyed
        self._named = {fold(scope.name): scope.questions for scope in population.named_scopes}
        self._answer_rates = population.answer_rates
        self._has_traits = bool(population.traits)

    @cached_property
    def sayable(self) -> list[Scope]:
        """The scopes that the engine writes statements on. No two hold the same questions."""
        by_members: dict[Members, Scope] = {}
        sources = self._context_scopes, self._grid_scopes, self._scale_scopes, self._word_scopes, self._kind_scopes
        for scope in (scope for source in sources for scope in source()):
            if len(scope.questions) > 1:
                by_members.setdefault(scope.questions, scope)
        widest_first = sorted(by_members.values(), key=lambda scope: -self._answer_rates[list(scope.questions)].sum())
        return widest_first[:_MOST_SAYABLE]

    def suggestions(self) -> Iterator[str]:
        """The names that a misspelt one is compared with."""
        for scope in self.sayable:
            yield scope.name
            if scope.can_be_listed:
                yield f"On {scope.item}"

    def of_question(self, row: int) -> Scope | None:
        """The scope of one question alone, if its wording tells it from all others."""
        if len(self._by_wording[fold(self._questions[row].text)]) > 1:
            return None
        question = self._questions[row]
        if (
            question.stem
            and self._by_item.get(fold(question.item)) == (row,)
            and len(question.item) <= 2 * _LONGEST_WORDING
        ):
            return Scope("On", question.item, (row,))
        return Scope("On", abbreviation(question.text, list(self._by_wording), self._rarity, _LONGEST_WORDING), (row,))

    def resolve(self, name: str) -> list[Members] | None:
        """The questions of each item in a folded name, or None if an item means no question."""
        if name in self._named:
            return [self._named[name]]
        if not name:
            return [tuple(range(len(self._questions)))]
        if items := self._resolve_clause(name):
            return items
        first, *conditions = _FURTHER_CONDITION.split(name)
        items = self._resolve_clause(first) if conditions else None
        for condition in conditions:
            meeting = {row for members in self._resolve_clause(condition) or () for row in members}
            items = [tuple(row for row in members if row in meeting) for members in items or ()]
        return items if items and all(items) else None

    def by_scale(self, members: Iterable[int]) -> list[Members]:
        groups = defaultdict(list)
        for row in members:
            groups[self._questions[row].labels].append(row)
        return list(map(tuple, groups.values()))

    def _resolve_clause(self, clause: str) -> list[Members] | None:
        finders: dict[str, Callable[[str], Members]] = {
            ALL_OF: lambda item: _matching(item, self._by_stem),
            LIKE: self._on_scale_of,
            MENTIONING: lambda item: _containing(item, self._by_wording),
            "On": self._called,
        }
        for opening, find in finders.items():
            if clause.startswith(f"{fold(opening)} "):
                return _each_item(clause[len(opening) + 1 :], find)
        match = _WHEN.fullmatch(clause)
        if not match or match["column"] not in self._by_value:
            return None
        values = self._by_value[match["column"]]
        search = {"is": _matching, "mentions": _containing, "is of the kind": _of_kind}[match["verb"]]
        return _each_item(match["items"], lambda item: search(item, values))

    def _called(self, item: str) -> Members:
        """The questions with this context value, grid item or wording."""
        indexes = [*self._by_value.values(), self._by_item, self._by_wording]
        exact = next((index[item] for index in indexes if item in index), ())
        return exact or _matching(item, self._by_wording)

    def _on_scale_of(self, item: str) -> Members:
        scales = {self._questions[row].labels for row in _matching(item, self._by_wording)}
        return tuple(row for row, question in enumerate(self._questions) if question.labels in scales)

    def _context_scopes(self) -> Iterator[Scope]:
        for column, values in context_values(self._questions).items():
            if len(values) <= _MOST_VALUES:
                spellings = list({fold(value): value for value in values}.values())
                for value, item in abbreviations(spellings, _LONGEST_VALUE).items():
                    yield from self._on_each_scale(f"When {column} is", item, self._by_value[fold(column)][fold(value)])

    def _kind_scopes(self) -> Iterator[Scope]:
        for column in context_values(self._questions):
            if field_name(column) == DATA:
                for kind, members in _by_kind(self._by_value[fold(column)]).items():
                    yield from self._on_each_scale(f"When {column} is of the kind", kind, members)

    def _grid_scopes(self) -> Iterator[Scope]:
        stems = list(dict.fromkeys(question.stem for question in self._questions if question.stem))
        if len(stems) <= _MOST_VALUES:
            for stem, item in abbreviations(stems, _LONGEST_WORDING).items():
                yield from self._on_each_scale(ALL_OF, item, self._by_stem[fold(stem)])

    def _scale_scopes(self) -> Iterator[Scope]:
        for members in self.by_scale(range(len(self._questions))):
            if len(members) > 1:
                # One person's further questions must not change a name that their edits go by.
                surveyed = [row for row in members if row < self._n_surveyed] or members
                item = shortened(typical_text([self._questions[row].text for row in surveyed]), _LONGEST_EXAMPLE)
                yield from self._on_each_scale(LIKE, item, self._on_scale_of(fold(item)))

    def _word_scopes(self) -> Iterator[Scope]:
        """Where there is neither context nor a trait, as for one person alone, words stand in for context."""
        if self._has_traits:
            return
        holders: dict[str, set[int]] = defaultdict(set)
        for row, question in enumerate(self._questions):
            for word in () if question.context else content_words(question.item):
                holders[word].add(row)
        for word, rows in holders.items():
            if len(word) >= _SHORTEST_WORD and word.isalpha() and len(rows) >= _FEWEST_FOR_A_WORD:
                yield from self._on_each_scale(MENTIONING, word, _containing(word, self._by_wording))

    def _on_each_scale(self, opening: str, item: str, members: Members) -> Iterator[Scope]:
        """A statement counts every question that offers its option, so scales that share one are passed over."""
        groups = self.by_scale(members)
        for group in groups:
            labels = self._questions[group[0]].scale
            if not any(labels & self._questions[other[0]].scale for other in groups if other is not group):
                yield Scope(opening, item, group)

    @cached_property
    def _rarity(self) -> Rarity:
        return Rarity(question.text for question in self._questions)

    @cached_property
    def _by_wording(self) -> dict[str, Members]:
        return _index(question.text for question in self._questions)

    @cached_property
    def _by_item(self) -> dict[str, Members]:
        return _index(question.item for question in self._questions)

    @cached_property
    def _by_stem(self) -> dict[str, Members]:
        return _index(question.stem for question in self._questions)

    @cached_property
    def _by_value(self) -> dict[str, dict[str, Members]]:
        columns = dict.fromkeys(name for question in self._questions for name in question.folded_context)
        return {name: _index(question.folded_context.get(name, "") for question in self._questions) for name in columns}


def listing(scopes: list[Scope]) -> str:
    """The name of several scopes that differ only in their items."""
    *others, last = [f'"{scope.item}"' for scope in scopes]
    items = f"{', '.join(others)} or {last}" if others else last
    return f"{scopes[0].opening} {items}"


def _each_item(items: str, find: Callable[[str], Members]) -> list[Members] | None:
    if not (items.startswith('"') and items.endswith('"')):
        names = [items]
    elif find(items[1:-1]):
        names = [items[1:-1]]
    else:
        names = _ITEM_SEPARATOR.split(items[1:-1])
    members = [find(name) for name in names]
    return members if all(members) else None


def _index(texts: Iterable[str]) -> dict[str, Members]:
    rows = defaultdict(list)
    for row, text in enumerate(texts):
        if text:
            rows[fold(text)].append(row)
    return {text: tuple(members) for text, members in rows.items()}


def _matching(item: str, index: dict[str, Members]) -> Members:
    if item in index or ELLIPSIS not in item:
        return index.get(item, ())
    return tuple(sorted(row for text, members in index.items() if is_named_by(item, text) for row in members))


def _containing(phrase: str, index: dict[str, Members]) -> Members:
    whole_words = re.compile(rf"(?<!\w){re.escape(phrase)}(?!\w)")
    return tuple(
        sorted(row for text, members in index.items() if phrase in text and whole_words.search(text) for row in members)
    )


def _by_kind(index: dict[str, Members]) -> dict[str, Members]:
    """The questions on each kind of data, from those on each name of data."""
    rows: dict[str, list[int]] = defaultdict(list)
    for data, members in index.items():
        for kind in kinds_of(data):
            rows[kind] += members
    return {kind: tuple(sorted(members)) for kind, members in rows.items()}


def _of_kind(item: str, index: dict[str, Members]) -> Members:
    return next((members for kind, members in _by_kind(index).items() if fold(kind) == item), ())
