"""Names each trait from the survey's own structure.

A name is a topic and a leaning, as in `text messages, phone calls ("very sensitive")`. The topic is a grid, a shared
wording, a context value or phrases of the leading questions. The leaning is what people at a higher level answer more
often there.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from narriva.arrays import Floats, Ints
from narriva.embedded.features import context_values, full_wording
from narriva.embedded.frames import shared_frames
from narriva.embedded.phrases import ELLIPSIS, Rarity, content_words, key_phrases, shortened, telling_words
from narriva.personas.trait_lines import NAME_SEPARATOR
from narriva.surveys.labels import is_off_scale
from narriva.surveys.question import Question
from narriva.text import fold

LONGEST_NAME = 56
"""Not counting the quotation marks around a context value."""
EXTREME, STYLE, COMMONEST = "extreme answers", "use of the scale", "the usual answers"
_LONGEST_OPTION = 25
_LONGEST_ITEM = 300
_WHOLE_GRID = " in general"
_ENDINGS = " .:?"
_MOST_LEADING = 3
_MOST_TRIED = 12
_LEADING_SHARE = 0.5
"""A question leads with the strongest if it has this much of its strength."""
_GRID_SHARE = 0.5
"""A grid names a trait if what its items have in common is this much of the trait's strength."""
_GRID_EVENNESS = 0.8
"""And this much of the grid's. Otherwise the trait is about some of the items."""
_REVERSED_SHARE = 0.2
"""An item is reverse-worded if it runs against its grid by this much of the grid's mean effect."""
_ALIKE = 0.8
"""Two questions on one scale lean the same way if the cosine of their effects is this high."""
_VAGUE_WORDS = frozenset(
    "activities agree agreement answer apply applies data disagree extent false indicate information item items "  # noqa: SIM905
    "level list options question questions rate scale sentences statement statements things true".split()
)
"""Alone, these do not say what a grid is about."""
_END_SHARE = 0.3
"""An end of a scale counts as moved if it moves this much, against the option that moves most."""
_NAMING_END_SHARE = 0.75
"""And it names the trait in place of that option if it moves this much."""
_NEGATION = re.compile(r"\b(?:no|not|never|dis\w+|un\w+)\b")
_TOPIC_AND_OPTION = re.compile(r'(?P<topic>.+) \((?P<option>".+")\)')
_ASIDE = re.compile(r"[—–]|\b(?:such as|for example|e\.g\.|i\.e\.)")


class _Group(NamedTuple):
    """The questions on one scale that share a context value or, with no column, a grid's stem or a frame."""

    column: str
    text: str
    rows: Ints


class _Leaning(NamedTuple):
    text: str
    sign: float
    """Turns the trait so that a higher level means more of this."""


def name_traits(questions: Sequence[Question], crowd: Floats, share_loadings: Floats) -> tuple[list[str], Floats]:
    """Return each trait's name, and the sign that makes a higher level mean more of the leaning in its name."""
    rarity, groups = Rarity(question.item for question in questions), _groups(questions)
    names: list[str] = []
    signs = []
    for loadings in np.moveaxis(share_loadings, 2, 0):
        taken = set(map(fold, names))
        candidates = _Namer(questions, crowd, loadings, rarity).names(groups)
        unnamed = f"trait {len(names) + 1}", 1.0
        name, sign = next(((name, sign) for name, sign in candidates if fold(name) not in taken), unnamed)
        names.append(name)
        signs.append(sign)
    return names, np.array(signs)


def cited_questions(name: str, questions: Sequence[Question], loadings: Floats) -> list[int]:
    """Return the trait's leading questions whose words an automatic name takes up. One without a leaning cites none."""
    topic, _, leaning = name.rpartition(" (")
    if not topic or ")" not in leaning:
        return []
    words = set(content_words(topic))
    strongest_first = np.argsort(-(loadings**2).sum(axis=1), kind="stable")[: 5 * _MOST_TRIED].tolist()
    words_of = {row: set(content_words(full_wording(questions[row]))) for row in strongest_first}
    cited = []
    while any(words & held for held in words_of.values()):
        cited.append(max(words_of, key=lambda row: len(words & words_of[row])))
        words -= words_of[cited[-1]]
    return cited


def in_words(name: str, is_higher: bool) -> str | None:
    """Return `more "Deny" on photos` for a high level of `photos ("Deny")`, or None for a name of another form."""
    parts = _TOPIC_AND_OPTION.fullmatch(name)
    if not parts:
        return None
    topic = parts["topic"]
    if not topic.startswith("when "):
        # A topic that opens with a capital is a question's own wording.
        topic = f'on "{topic}"' if topic[0].isupper() else f"on {topic}"
    return f"{'more' if is_higher else 'less'} {parts['option']} {topic}"


def _groups(questions: Sequence[Question]) -> list[_Group]:
    columns = context_values(questions)
    members: dict[tuple[str, str, tuple[str, ...]], list[int]] = {}
    frames = shared_frames(["" if question.stem or question.context else question.text for question in questions])
    for row, question in enumerate(questions):
        context = [(column, value) for column, value in question.context if column in columns]
        for column, text in context or [("", question.stem or frames[row])]:
            if text:
                members.setdefault((column, text, question.labels), []).append(row)
    return [_Group(column, text, np.array(rows)) for (column, text, _), rows in members.items() if len(rows) > 1]


class _Namer:
    """Names one trait, from how much it moves each option's share: `loadings`, of shape (n_questions, width)."""

    def __init__(self, questions: Sequence[Question], crowd: Floats, loadings: Floats, rarity: Rarity) -> None:
        self._questions = questions
        self._crowd = crowd
        self._loadings = loadings
        self._rarity = rarity
        self._effects = loadings / np.sqrt(np.maximum(crowd, 1e-9))
        self._strengths = (self._effects**2).sum(axis=1)
        self._strongest_first: list[int] = np.argsort(-self._strengths, kind="stable")[: 5 * _MOST_TRIED].tolist()
        self._word_strengths: Counter[str] = Counter()
        for row in self._strongest_first:
            self._word_strengths.update(dict.fromkeys(content_words(_subject(questions[row])), self._strengths[row]))

    def names(self, groups: Sequence[_Group]) -> Iterator[tuple[str, float]]:
        """Yield names with their signs, best first."""
        if not self._strengths.any():
            return
        for group in sorted(groups, key=lambda group: -self._common_strength(group))[:_MOST_TRIED]:
            if self._is_about(group):
                leaning = self._leaning(group.rows[0], self._loadings[group.rows].mean(axis=0))
                if topic := self._group_topic(group, _room(leaning)):
                    yield _name(topic, leaning)
        for place in range(min(_MOST_TRIED, len(self._strongest_first))):
            rows, leaning = self._leading(self._strongest_first[place:])
            yield _name(self._questions_topic(rows, _room(leaning)), leaning)

    def _common_strength(self, group: _Group) -> float:
        return len(group.rows) * float((self._effects[group.rows].mean(axis=0) ** 2).sum())

    def _is_about(self, group: _Group) -> bool:
        if group.column:
            return bool(self._questions[self._strongest_first[0]].context)
        effects = self._effects[group.rows]
        mean = effects.mean(axis=0)
        if (effects @ mean).min() < -_REVERSED_SHARE * (mean @ mean):
            return False
        common = self._common_strength(group)
        is_even = common >= _GRID_EVENNESS * self._strengths[group.rows].sum()
        return bool(is_even and common >= _GRID_SHARE * self._strengths.sum())

    def _leading(self, rows: Sequence[int]) -> tuple[list[int], _Leaning]:
        """The first of these questions and the next few that lean the same way, with that leaning."""
        first = rows[0]
        strong = [row for row in rows if self._strengths[row] >= _LEADING_SHARE * self._strengths[first]]
        leanings = {row: self._leaning(row, self._loadings[row]) for row in strong}
        alike = [row for row in strong if leanings[row] == leanings[first] or self._move_alike(row, first)]
        first_words = {leanings[row].text.split()[0] for row in strong[:_MOST_LEADING]}
        if len(alike) == 1 and len(first_words) == _MOST_LEADING:
            # Each has options of its own, as in a quiz.
            leading = strong[:_MOST_LEADING]
            usual = self._crowd[leading].argmax(axis=1)
            is_usual = np.abs(self._loadings[leading]).argmax(axis=1) == usual
            signs = set(np.sign(self._loadings[leading, usual]).tolist())
            if is_usual.all() and len(signs) == 1:
                return leading, _Leaning(COMMONEST, signs.pop())
        return alike[:_MOST_LEADING], leanings[first]

    def _move_alike(self, row: int, other: int) -> bool:
        """Whether the trait moves two questions on one scale the same way, though another end may move most."""
        if self._questions[row].labels != self._questions[other].labels:
            return False
        product = self._effects[row] @ self._effects[other]
        return bool(product > _ALIKE * math.sqrt(self._strengths[row] * self._strengths[other]))

    def _leaning(self, row: int, loadings: Floats) -> _Leaning:
        """Both ends of a scale, else the end that it runs toward, else the option that moves most."""
        question = self._questions[row]
        choice = int(np.abs(loadings).argmax())
        steps = [place for place, option in enumerate(question.options) if not is_off_scale(option)]
        if question.ordered and len(steps) > 2 and choice in steps:
            ends = loadings[[steps[0], steps[-1]]]
            if np.abs(ends).min() >= _END_SHARE * abs(loadings[choice]) and ends[0] * ends[1] > 0:
                return _Leaning(EXTREME, float(np.sign(ends[0])))
            turns = np.count_nonzero(np.diff(loadings[steps] > 0))
            if turns > 2:
                # It favours steps that lie apart, so somebody high on it may never have chosen any one of them.
                return _Leaning(STYLE, -1.0 if loadings[choice] < 0 else 1.0)
            if turns == 1 and np.abs(ends).max() >= _NAMING_END_SHARE * abs(loadings[choice]):
                choice = steps[0] if abs(ends[0]) >= abs(ends[1]) else steps[-1]
        choice = _affirmative(question, steps, loadings, choice)
        option = shortened(question.options[choice], _LONGEST_OPTION)
        return _Leaning(f'"{option}"', -1.0 if loadings[choice] < 0 else 1.0)

    def _group_topic(self, group: _Group, room: int) -> str:
        """The context value or the grid's stem, cut to fit. It is empty for a stem that names no topic."""
        if group.column:
            if len(f"when {group.column} is {group.text}") <= room:
                return f'when {group.column} is "{group.text}"'
            return group.text if len(group.text) <= room else _phrase(group.text, room, self._rarity)
        # The leaning already says what the scale is about.
        scale_words = content_words(" ".join(self._questions[group.rows[0]].options))
        phrases = key_phrases(group.text, room, lambda word: word not in scale_words)
        with_verbs = (_with_verb(phrase, group.text, room) for phrase in phrases)
        phrase = next((text for text in with_verbs if set(telling_words(text)) - _VAGUE_WORDS - {*scale_words}), "")
        if not phrase:
            return ""
        if len(whole := group.text.rstrip(_ENDINGS)) <= room:
            return whole
        return phrase + _WHOLE_GRID if len(phrase + _WHOLE_GRID) <= room else phrase

    def _questions_topic(self, rows: Sequence[int], room: int) -> str:
        """A phrase for each question, as far as they differ and fit. One phrase alone gives way to a short wording."""
        texts = [_subject(self._questions[row]) for row in rows]
        phrases: list[str] = []
        for text in texts:
            phrase = _phrase(text, room, self._word_weight)
            is_new = not any(set(content_words(phrase)) & set(content_words(other)) for other in phrases)
            if not phrases or (is_new and len(", ".join([*phrases, phrase])) <= room):
                phrases.append(phrase)
        wording = texts[0].partition(" (")[0].rstrip(_ENDINGS)
        return wording if len(phrases) == 1 and phrases[0] in wording and len(wording) <= room else ", ".join(phrases)

    def _word_weight(self, word: str) -> float:
        """A word weighs more if it is rare in the survey, and if the trait's strong questions hold it."""
        return 0 if word.isdigit() else self._rarity(word) * math.sqrt(self._word_strengths[word])


def _affirmative(question: Question, steps: Sequence[int], loadings: Floats, choice: int) -> int:
    """The other end of the scale, if that moves about as much and spares a name such as "lower on Disagree"."""
    if not steps or choice not in (steps[0], steps[-1]) or not (question.ordered or len(steps) == 2):
        return choice
    other = steps[0] + steps[-1] - choice
    is_opposite = -loadings[other] * np.sign(loadings[choice]) >= _NAMING_END_SHARE * abs(loadings[choice])
    is_plainer = _NEGATION.search(question.labels[choice]) and not _NEGATION.search(question.labels[other])
    return other if is_plainer and is_opposite else choice


def _subject(question: Question) -> str:
    """The part of the wording that says what a question is about. An item such as "(2 of 4)" needs its stem."""
    has_words = any(map(str.isalpha, content_words(question.item)))
    if question.stem and (not has_words or len(question.item) > _LONGEST_ITEM):
        return question.stem
    return _ASIDE.split(question.item)[0].strip() or question.text


def _phrase(text: str, room: int, weight: Callable[[str], float]) -> str:
    telling = (phrase for phrase in key_phrases(text, room, weight) if set(telling_words(phrase)) - _VAGUE_WORDS)
    return next(telling, shortened(text, room - len(ELLIPSIS)))


def _with_verb(phrase: str, text: str, room: int) -> str:
    """Return "trade your data" for "data", if the text says so and it fits."""
    match = re.search(rf"(\w+) (?:your|my|our|their|the|an?) {re.escape(phrase)}\b", text)
    return match[0] if match and telling_words(match[1]) and len(match[0]) <= room else phrase


def _room(leaning: _Leaning) -> int:
    return LONGEST_NAME - len(f" ({leaning.text})")


def _name(topic: str, leaning: _Leaning) -> tuple[str, float]:
    # A line that began with "#" would be a heading.
    name = f"{topic.lstrip('# ')} ({leaning.text})".strip()
    return name.replace(NAME_SEPARATOR, ", "), leaning.sign
