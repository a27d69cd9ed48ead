"""The ways in which two questions, and two options, can be alike."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from narriva.arrays import Floats
from narriva.embedded.contrasts import Contrasts
from narriva.embedded.tokens import Points, Vector, tfidf, unit
from narriva.surveys.question import Question, number_labels
from narriva.text import fold, words

_MOST_PAIRED_COLUMNS = 5
_MOST_COLUMNS = 12
Encoder = Callable[[Question], Vector]


@dataclass(frozen=True)
class Features:
    """Questions, and their distinct labels, as points in several spaces, where a dot product is a likeness."""

    contrasts: Contrasts
    questions: Points
    labels: Points
    by_label: Any
    """Contrasts by labels, sparse."""
    positions: Floats


class Basis:
    """Every product of a likeness of questions and a likeness of options, between two lists of questions."""

    def __init__(self, rows: Features, columns: Features) -> None:
        self.rows, self.columns = rows.contrasts.runs, columns.contrasts.runs
        questions = rows.questions.dots(columns.questions)
        # Cubed, the likeness of wording counts near repeats only.
        self.questions = np.concatenate([questions, questions[:1] ** 3])
        by_label = [rows.by_label @ (columns.by_label @ own.T).T for own in _label_dots(rows.labels, columns.labels)]
        self.options = [*by_label, np.outer(rows.positions, columns.positions)]

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.options), len(self.questions)

    @property
    def wording(self) -> Floats:
        return np.asarray(self.questions[0])

    def mix(self, weights: Floats) -> Floats:
        """The weighted sum of the products, contrast by contrast."""
        total = np.zeros((len(self.rows), len(self.columns)), dtype=np.float32)
        mixed = weights.astype(np.float32) @ self.questions.reshape(len(self.questions), -1)
        for options, own in zip(self.options, mixed.reshape(-1, *self.wording.shape), strict=True):
            spread = own.repeat(self.columns.sizes, axis=1).repeat(self.rows.sizes, axis=0)
            total += np.multiply(spread, options, out=spread)
        return total

    def overlap(self, matrix: Floats) -> Floats:
        """The inner product of a matrix over contrasts with each of the products."""
        rows, columns = self.rows.summing, self.columns.summing
        blocks = np.array([(columns @ (rows @ (matrix * options)).T).T.ravel() for options in self.options])
        return np.asarray(blocks @ self.questions.reshape(len(self.questions), -1).T)


class Kernels:
    """Encodes any question in the terms of a survey's own."""

    def __init__(self, surveyed: Sequence[Question]) -> None:
        columns = context_columns(surveyed)[:_MOST_COLUMNS]
        groups = [(name,) for name in columns] + list(combinations(columns[:_MOST_PAIRED_COLUMNS], 2))
        self._encoders = [
            _tfidf(surveyed, _full_wording, stop_words="english"),
            _tfidf(surveyed, _full_wording, analyzer="char_wb", ngram_range=(3, 5)),
            *(_tfidf(surveyed, _values((name,)), analyzer="char_wb", ngram_range=(3, 5)) for name in columns),
            *(_equality(_values(names)) for names in groups),
            _equality(lambda question: question.stem),
            _equality(lambda question: "|".join(sorted(question.scale))),
            _equality(lambda question: "any"),
        ]
        self._orders = {question.scale: question.labels for question in surveyed if question.ordered}
        self._stems = sorted({question.stem for question in surveyed}, key=len, reverse=True)

    def stem(self, question: Question) -> str:
        return next((stem for stem in self._stems if question.text.startswith(stem)), "")

    def features(self, questions: Sequence[Question]) -> Features:
        points = Points([[encode(question) for question in questions] for encode in self._encoders])
        scales = tuple(question.labels for question in questions)
        return Features(_contrasts(scales), points, *self._options(scales))

    @lru_cache(maxsize=16)  # noqa: B019
    def _options(self, scales: tuple[tuple[str, ...], ...]) -> tuple[Points, Any, Floats]:
        from_cells, (names, places) = _contrasts(scales).from_cells, number_labels(scales)
        labels = Points([[{name: 1.0} for name in names], [unit({**Counter(words(name))}) for name in names]])
        chosen = sparse.csr_array((np.ones(len(places), dtype=np.float32), (np.arange(len(places)), places)))
        # Only a known scale has positions: the order in which an asker lists options must not matter.
        orders = [(self._orders.get(frozenset(scale)), label) for scale in scales for label in scale]
        positions = [order.index(label) / (len(order) - 1) * 1.5 if order else 0.0 for order, label in orders]
        return labels, from_cells @ chosen, from_cells @ np.array(positions, dtype=np.float32)


kernels_of = lru_cache(maxsize=2)(Kernels)
"""Fitting a population and predicting with it need the same kernels, one right after the other."""


_label_dots = lru_cache(maxsize=8)(Points.dots)


def context_columns(questions: Sequence[Question]) -> list[str]:
    """The context columns that vary, coarsest first."""
    values: dict[str, set[str]] = {}
    for question in questions:
        for name, value in question.context:
            values.setdefault(name, set()).add(value)
    return sorted((name for name in values if len(values[name]) > 1), key=lambda name: len(values[name]))


@lru_cache(maxsize=16)
def _contrasts(scales: tuple[tuple[str, ...], ...]) -> Contrasts:
    return Contrasts([len(scale) for scale in scales])


def _full_wording(question: Question) -> str:
    return " ".join(
        [question.text, *(value for _, value in question.context if fold(value) not in fold(question.text))]
    )


def _values(names: tuple[str, ...]) -> Callable[[Question], str]:
    def joined(question: Question) -> str:
        found = [question.folded_context.get(fold(name), "") for name in names]
        return "\n".join(found) if all(found) else ""

    return joined


def _tfidf(known: Sequence[Question], text: Callable[[Question], str], **analysis: object) -> Encoder:
    weigh = tfidf(map(text, known), **analysis)
    return lambda question: weigh(text(question))


def _equality(value: Callable[[Question], str]) -> Encoder:
    return lambda question: {found: 1.0} if (found := value(question)) else {}
