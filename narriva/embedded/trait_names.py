"""Names each trait from the survey's own structure: a grid, a context value or its leading questions."""

from collections.abc import Iterator, Sequence

import numpy as np

from narriva.arrays import Floats, Ints
from narriva.embedded.features import context_values
from narriva.embedded.phrases import ELLIPSIS, Rarity
from narriva.embedded.population import Trait
from narriva.personas.trait_lines import NAME_SEPARATOR
from narriva.surveys.question import Question
from narriva.text import fold

_LONGEST_TOPIC = 34
_LONGEST_OPTION = 26
_GROUP_SHARE = 0.5
"""A group names a trait if it holds this much of the trait's strength, and all of it leans the same way."""


def name_traits(questions: Sequence[Question], crowd: Floats, share_loadings: Floats) -> tuple[list[str], Floats]:
    """Return each trait's name, and the sign that makes a higher level mean more of the option in its name."""
    effects = share_loadings / np.sqrt(np.maximum(crowd, 1e-9))[:, :, None]
    rarity, groups = Rarity(question.text for question in questions), _groups(questions)
    names: list[str] = []
    signs = []
    for effect in np.moveaxis(effects, 2, 0):
        candidates = _candidates(questions, groups, effect, rarity)
        name, sign = next(candidates, (f"trait {len(names) + 1}", 1.0))
        while fold(name) in map(fold, names):
            name, sign = next(candidates, (f"{name} {len(names) + 1}", sign))
        names.append(name)
        signs.append(sign)
    return names, np.array(signs)


def questions_by_name(questions: Sequence[Question], traits: Sequence[Trait]) -> dict[str, list[int]]:
    """Return the questions that each present or earlier name cites. One that somebody wrote cites none."""
    rarity = Rarity(question.text for question in questions)
    cited: dict[str, list[int]] = {name: [] for trait in traits for name in (trait.name, *trait.earlier_names)}
    topics = [(topic, rows.tolist()) for (topic, _), rows in _groups(questions).items()]
    topics += [(question.item or question.text, [row]) for row, question in enumerate(questions)]
    for topic, rows in topics if traits else ():
        opening = _opening(_topic(topic, rarity))
        for name in cited:
            if name.startswith(opening):
                cited[name] += rows
    return cited


def _groups(questions: Sequence[Question]) -> dict[tuple[str, tuple[str, ...]], Ints]:
    """The questions of each grid and of each context value, by topic and scale."""
    columns = context_values(questions)
    groups: dict[tuple[str, tuple[str, ...]], list[int]] = {}
    for row, question in enumerate(questions):
        for topic in (question.stem, *(value for name, value in question.context if name in columns)):
            if topic:
                groups.setdefault((topic, question.labels), []).append(row)
    return {key: np.array(rows) for key, rows in groups.items() if len(rows) > 1}


def _candidates(
    questions: Sequence[Question], groups: dict[tuple[str, tuple[str, ...]], Ints], effect: Floats, rarity: Rarity
) -> Iterator[tuple[str, float]]:
    """Yield names with their signs, best first. `effect` has shape (n_questions, width)."""
    strength = (effect**2).sum(axis=1)
    if not strength.any():
        return
    shares = {key: len(rows) * (effect[rows].mean(axis=0) ** 2).sum() / strength.sum() for key, rows in groups.items()}
    for key in sorted(shares, key=lambda key: -shares[key]):
        if shares[key] < _GROUP_SHARE:
            break
        rows = groups[key]
        yield _name(_topic(key[0], rarity), questions[rows[0]], effect[rows].mean(axis=0))
    for row in np.argsort(-strength, kind="stable")[:10]:
        yield _name(_topic(questions[row].item or questions[row].text, rarity), questions[row], effect[row])


def _name(topic: str, question: Question, effect: Floats) -> tuple[str, float]:
    choice = int(np.abs(effect).argmax())
    option = question.options[choice]
    if len(option) > _LONGEST_OPTION:
        option = option[:_LONGEST_OPTION].rsplit(" ", 1)[0].rstrip(",") + ELLIPSIS
    return f'{_opening(topic)}{option.replace(NAME_SEPARATOR, ", ")}")', float(np.sign(effect[choice]))


def _opening(topic: str) -> str:
    return f'{topic.replace(NAME_SEPARATOR, ", ")} ("'


def _topic(text: str, rarity: Rarity) -> str:
    text = text.rstrip(" .:?")
    if len(text) <= _LONGEST_TOPIC:
        return text
    return next(iter(rarity.key_phrases(text, _LONGEST_TOPIC)), text[:_LONGEST_TOPIC] + ELLIPSIS)
