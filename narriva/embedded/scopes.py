"""The groups of questions that a persona can speak of, each under a name that a reader can follow."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from narriva.arrays import Floats
from narriva.embedded.kernels import context_columns
from narriva.surveys.question import Question
from narriva.text import fold

GENERAL = "In general"
_MOST_PAIRED_COLUMNS = 5
_SHORT_VALUE = 40


class Scope(NamedTuple):
    name: str
    heading: str
    questions: tuple[int, ...]


def find_scopes(questions: Sequence[Question], profiles: Floats) -> list[Scope]:
    """Every scope of a survey. `profiles` has a row for each question; people treat those with near rows alike."""
    columns = context_columns(questions)
    contexts = [dict(question.context) for question in questions]
    by_value = {name: _group([context.get(name, "") for context in contexts]) for name in columns}
    names = {(column, value): _value_name(column, value, by_value) for column in columns for value in by_value[column]}
    scopes = [Scope("", GENERAL, tuple(range(len(questions))))]
    for column, values in by_value.items():
        scopes += [Scope(names[column, value], f"By {column}", members) for value, members in values.items()]
        scopes += _related(values, profiles, f"When {column} is", f"When {column} mentions", f"By {column}")
    for coarse, fine in combinations(columns[:_MOST_PAIRED_COLUMNS], 2):
        for value, members in by_value[fine].items():
            for other, places in _group([contexts[member].get(coarse, "") for member in members]).items():
                if 1 < len(places) < len(members):
                    joint = " and" if names[fine, value].startswith("When") else ", when"
                    name = f'{names[fine, value]}{joint} {coarse} is "{other}"'
                    scopes.append(Scope(name, f"By {fine}", tuple(members[place] for place in places)))
    scopes += _wording_scopes(questions, profiles, [index for index, context in enumerate(contexts) if not context])
    scopes += [Scope(f'On "{q.text}"', "Single questions", members) for q, members in _askings(questions)]
    return list({fold(scope.name): scope for scope in reversed(scopes)}.values())[::-1]


def _askings(questions: Sequence[Question]) -> Iterator[tuple[Question, tuple[int, ...]]]:
    return ((questions[members[0]], members) for members in _group([q.text for q in questions]).values())


def _group(values: Sequence[str]) -> dict[str, tuple[int, ...]]:
    groups: dict[str, list[int]] = defaultdict(list)
    for place, value in enumerate(values):
        if value:
            groups[value].append(place)
    return {value: tuple(places) for value, places in groups.items()}


def _value_name(column: str, value: str, by_value: dict[str, dict[str, tuple[int, ...]]]) -> str:
    """A value stands alone only where it reads as a name and no other column has it."""
    shared = sum(value in values for values in by_value.values()) > 1
    if shared or not value[0].isupper() or len(value) < 3 or fold(value) in ("yes", "true", "false", "low", "high"):
        return f'When {column} is "{value}"'
    return f"On {value}" if len(value) <= _SHORT_VALUE and value[-1] not in ".?!" else f'On "{value}"'


def _wording_scopes(questions: Sequence[Question], profiles: Floats, plain: list[int]) -> Iterator[Scope]:
    """For questions with no context: grids, their items, and groups of related questions on one scale."""
    items = _group([question.item for question in questions])
    families: dict[tuple[str, frozenset[str]], list[int]] = defaultdict(list)
    for index in plain:
        families[questions[index].stem, questions[index].scale].append(index)
    for (stem, _), members in families.items():
        # An item that two grids share needs its stem to say which is meant.
        named = {q.item if len(items[q.item]) == 1 else q.text: (i,) for i in members for q in [questions[i]]}
        heading = stem or "Related questions"
        if stem:
            yield Scope(f'On all of "{stem}"', heading, tuple(i for i in plain if questions[i].stem == stem))
            yield from (Scope(f'On "{item}"', heading, own) for item, own in named.items())
        yield from _related(named, profiles, "On", "On questions that mention", heading)


def _related(
    members: Mapping[str, tuple[int, ...]], profiles: Floats, listing: str, mentioning: str, heading: str
) -> Iterator[Scope]:
    """Scopes for the groups of values or items that people treat alike."""
    # Only fitting needs scikit-learn and clustering, which are slow to load.
    from narriva.embedded.groups import alike, sharing_a_phrase

    names = list(members)
    points = np.array([profiles[list(members[name])].mean(axis=0) for name in names])
    points /= np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-12)
    groups = {f'{mentioning} "{phrase}"': group for phrase, group in sharing_a_phrase(names, points)}
    for group, shown in alike(points):
        *others, last = [f'"{names[place]}"' for place in shown] + ["the like"] * (len(group) > len(shown))
        groups[f"{listing} {', '.join(others)} or {last}"] = group
    for name, group in groups.items():
        yield Scope(name, heading, tuple(sorted(question for place in group for question in members[names[place]])))
