"""Describes questions by what they share with others: their scale, grid, context, data and words."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np
from scipy import sparse

from narriva.arrays import Floats, Ints
from narriva.embedded.phrases import Rarity, content_words
from narriva.flows.fields import DATA
from narriva.flows.taxonomy import class_of, kinds_of
from narriva.surveys.question import Question
from narriva.text import fold

SCALE_BLOCK, GRID_BLOCK, WORDS_BLOCK = 0, 1, 2
_MOST_COLUMNS = 12
_MOST_PAIRED_COLUMNS = 5
_MANY_VALUES = 20
"""From this many on, the words of a column's values are features too."""
_MOST_FEATURES = 3_000
"""Where there are more questions than this, only so many features are kept, which bounds the cost of a fit."""
_DATA_BLOCKS = 3
_GRAM_LENGTH = 4
_Feature = tuple[int, tuple[str, ...], str]
"""Its block, its scale, and its value."""


class Features:
    """A sparse matrix of shape (n_questions, n_features).

    Features come in *blocks*, such as the values of one context column, and each question has at most unit length in
    each block. Questions on different scales share no feature.
    """

    def __init__(self, questions: Sequence[Question], n_surveyed: int) -> None:
        """The first `n_surveyed` questions decide which blocks there are."""
        surveyed = questions[:n_surveyed]
        values = context_values(surveyed)
        columns = [fold(column) for column in values][:_MOST_COLUMNS]
        self._column_groups = [(name,) for name in columns] + list(combinations(columns[:_MOST_PAIRED_COLUMNS], 2))
        self._value_rarities = {
            fold(column): Rarity(distinct)
            for column, distinct in values.items()
            if len(distinct) >= _MANY_VALUES and fold(column) in columns
        }
        self.rarity = Rarity(map(full_wording, surveyed))
        self._has_data = len({question.fields.get(DATA) for question in surveyed} - {None}) > 1
        self._first_rarity_block = WORDS_BLOCK + 1 + len(self._column_groups)
        self._first_data_block = self._first_rarity_block + len(self._value_rarities)
        self.n_blocks = self._first_data_block + (_DATA_BLOCKS if self._has_data else 0)

        vectors = [self._vector(question) for question in questions]
        uses = Counter(feature for vector in vectors for feature in vector)
        kept = [feature for feature, _ in uses.most_common(_MOST_FEATURES)] if len(questions) > _MOST_FEATURES else uses
        self._places = {feature: place for place, feature in enumerate(kept)}
        self.blocks: Ints = np.array([block for block, _, _ in self._places], dtype=int)
        """The block of each feature, shape (n_features,)."""
        self.matrix = self._matrix(vectors)

    def transform(self, questions: Sequence[Question]) -> sparse.csr_array:
        """Return the rows for further questions. What none of the known ones has is left out."""
        return self._matrix([self._vector(question) for question in questions])

    def kernel_diagonal(self, block_variances: Floats) -> Floats:
        return np.asarray(self.matrix.power(2) @ block_variances[self.blocks])

    def _vector(self, question: Question) -> dict[_Feature, float]:
        scale, context = question.labels, question.folded_context
        vector = {(SCALE_BLOCK, scale, ""): 1.0}
        if question.stem:
            vector[GRID_BLOCK, scale, question.stem] = 1.0
        for word, weight in self.rarity.unit_vector(full_wording(question)).items():
            vector[WORDS_BLOCK, scale, word] = weight
        for block, names in enumerate(self._column_groups, WORDS_BLOCK + 1):
            if all(name in context for name in names):
                vector[block, scale, "\n".join(context[name] for name in names)] = 1.0
        for block, (name, rarity) in enumerate(self._value_rarities.items(), self._first_rarity_block):
            for word, weight in rarity.unit_vector(context.get(name, "")).items():
                vector[block, scale, word] = weight
        if self._has_data and DATA in question.fields:
            for block, tags in enumerate(_data_tags(question.fields[DATA]), self._first_data_block):
                for tag in tags:
                    vector[block, scale, tag] = len(tags) ** -0.5
        return vector

    def _matrix(self, vectors: Sequence[dict[_Feature, float]]) -> sparse.csr_array:
        indices: list[int] = []
        values: list[float] = []
        row_starts = [0]
        for vector in vectors:
            for feature, value in vector.items():
                if (place := self._places.get(feature)) is not None:
                    indices.append(place)
                    values.append(value)
            row_starts.append(len(indices))
        arrays = np.array(values, dtype=np.float32), np.array(indices, dtype=np.int32), np.array(row_starts, np.int32)
        matrix = sparse.csr_array(arrays, shape=(len(vectors), len(self._places)))
        # SciPy would sort them in place at some later use, and sums would then round differently than before it.
        matrix.sort_indices()
        return matrix


@lru_cache(maxsize=10_000)
def _data_tags(data: str) -> tuple[Sequence[str], Sequence[str], Sequence[str]]:
    """What a name of data has in each of the data blocks: its kinds, its class and its character n-grams."""
    padded = [f" {word} " for word in content_words(data)]
    grams = {word[start : start + _GRAM_LENGTH] for word in padded for start in range(len(word) - _GRAM_LENGTH + 1)}
    return kinds_of(data), [class_of(data)], sorted(grams)


@lru_cache(maxsize=2)
def features_of(questions: tuple[Question, ...], n_surveyed: int) -> Features:
    """Fitting a population and predicting with it need the same features, one right after the other."""
    return Features(questions, n_surveyed)


def context_values(questions: Sequence[Question]) -> dict[str, list[str]]:
    """Return the values of each context column that varies, with the coarsest column first."""
    values: dict[str, dict[str, None]] = {}
    for question in questions:
        for name, value in question.context:
            values.setdefault(name, {})[value] = None
    varying = sorted((name for name in values if len(values[name]) > 1), key=lambda name: len(values[name]))
    return {name: list(values[name]) for name in varying}


def full_wording(question: Question) -> str:
    """Return the wording, with any context that it does not state."""
    text = fold(question.text)
    return " ".join([question.text, *(value for value in question.folded_context.values() if value not in text)])
