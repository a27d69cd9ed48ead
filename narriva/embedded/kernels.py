"""The ways in which two questions, and two options, can be alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction import FeatureHasher
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize

from narriva.arrays import Floats
from narriva.embedded.contrasts import Contrasts
from narriva.surveys.question import Question
from narriva.text import fold, words

_HASHES = 2**18
_MOST_PAIRED_COLUMNS = 5
_MOST_COLUMNS = 12
Sparse = Any
Encoder = Callable[[Sequence[Question]], Sparse]


@dataclass(frozen=True)
class Features:
    """Questions as points in several spaces, where a dot product is a likeness."""

    contrasts: Contrasts
    of_questions: list[Sparse]
    of_options: list[Sparse]


class Basis:
    """Every product of a likeness of questions and a likeness of options, between two lists of questions."""

    def __init__(self, rows: Features, columns: Features) -> None:
        self.rows, self.columns = rows.contrasts.runs, columns.contrasts.runs
        self.questions = _dots(rows.of_questions, columns.of_questions)
        self.options = _dots(rows.of_options, columns.of_options)
        # Cubed, the likeness of wording counts near repeats only.
        self.questions = np.concatenate([self.questions, self.questions[:1] ** 3])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.options), len(self.questions)

    @property
    def wording(self) -> Floats:
        return np.asarray(self.questions[0])

    def mix(self, weights: Floats) -> Floats:
        """The weighted sum of the products, contrast by contrast."""
        total = np.zeros((len(self.rows), len(self.columns)), dtype=np.float32)
        for options, own in zip(self.options, weights.astype(np.float32), strict=True):
            total += np.tensordot(own, self.questions, 1)[self.rows.owner][:, self.columns.owner] * options
        return total

    def overlap(self, matrix: Floats) -> Floats:
        """The inner product of a matrix over contrasts with each of the products."""
        blocks = [self.rows.sum(self.columns.sum(matrix * options).T).T for options in self.options]
        return np.array([np.tensordot(self.questions, block, 2) for block in blocks])


class Kernels:
    """Encodes any question in the terms of a survey's known ones."""

    def __init__(self, known: Sequence[Question]) -> None:
        columns = context_columns(known)[:_MOST_COLUMNS]
        groups = [(name,) for name in columns] + list(combinations(columns[:_MOST_PAIRED_COLUMNS], 2))
        self._encoders = [
            _tfidf(known, _full_wording, stop_words="english"),
            _tfidf(known, _full_wording, analyzer="char_wb", ngram_range=(3, 5)),
            *(_tfidf(known, _values((name,)), analyzer="char_wb", ngram_range=(3, 5)) for name in columns),
            *(_equality(_values(names)) for names in groups),
            _equality(lambda question: question.stem),
            _equality(lambda question: "|".join(sorted(question.scale))),
            _equality(lambda question: "any"),
        ]
        self._orders = {question.scale: question.labels for question in known if question.ordered}
        self._stems = sorted({question.stem for question in known}, key=len, reverse=True)
        self.known = self.features(known)

    def stem(self, question: Question) -> str:
        return next((stem for stem in self._stems if question.text.startswith(stem)), "")

    def features(self, questions: Sequence[Question]) -> Features:
        contrasts = Contrasts([len(question.options) for question in questions])
        labels = [label for question in questions for label in question.labels]
        # Only a known scale has positions: the order in which an asker lists options must not matter.
        orders = [(self._orders.get(question.scale), label) for question in questions for label in question.labels]
        positions = [[order.index(label) / (len(order) - 1) * 1.5 if order else 0.0] for order, label in orders]
        options = [_hash([[label] for label in labels]), _hash(map(words, labels)), sparse.csr_array(positions)]
        encoded = [encode(questions) for encode in self._encoders]
        return Features(contrasts, encoded, [contrasts.from_cells @ matrix for matrix in options])


kernels_of = lru_cache(maxsize=1)(Kernels)
"""Fitting a population and predicting with it need the same kernels, one right after the other."""


def context_columns(questions: Sequence[Question]) -> list[str]:
    """The context columns that vary, coarsest first."""
    values: dict[str, set[str]] = {}
    for question in questions:
        for name, value in question.context:
            values.setdefault(name, set()).add(value)
    return sorted((name for name in values if len(values[name]) > 1), key=lambda name: len(values[name]))


def _dots(rows: list[Sparse], columns: list[Sparse]) -> Floats:
    return np.array([(a @ b.T).astype(np.float32).toarray() for a, b in zip(rows, columns, strict=True)])


def _full_wording(question: Question) -> str:
    return " ".join(
        [question.text, *(value for _, value in question.context if fold(value) not in fold(question.text))]
    )


def _values(names: tuple[str, ...]) -> Callable[[Question], str]:
    def joined(question: Question) -> str:
        context = {fold(name): fold(value) for name, value in question.context}
        found = [context.get(fold(name), "") for name in names]
        return "\n".join(found) if all(found) else ""

    return joined


def _tfidf(known: Sequence[Question], text: Callable[[Question], str], **analysis: object) -> Encoder:
    """Hashing keeps the words that the survey never used, so that they lower a new question's likeness."""
    vectorizer = HashingVectorizer(n_features=_HASHES, alternate_sign=False, norm=None, **analysis)

    @lru_cache(maxsize=1)
    def count(texts: tuple[str, ...]) -> Sparse:
        places = {own: place for place, own in enumerate(dict.fromkeys(texts))}
        return vectorizer.transform(places)[[places[own] for own in texts]]

    weigh = TfidfTransformer(sublinear_tf=True).fit(count(tuple(map(text, known)))).transform
    return lambda questions: weigh(count(tuple(map(text, questions))))


def _equality(value: Callable[[Question], str]) -> Encoder:
    return lambda questions: _hash([found] if (found := value(question)) else [] for question in questions)


def _hash(names: Any) -> Sparse:
    return normalize(FeatureHasher(_HASHES, input_type="string", alternate_sign=False).transform(names))
