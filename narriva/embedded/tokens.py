"""Texts as unit vectors over tokens, in several spaces at once. One sparse product gives every likeness."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from narriva.arrays import Floats

Vector = dict[str, float]
Weigh = Callable[[str], Vector]


class Points:
    """For each space, a vector for each of the same items. scikit-learn's vectorisers take too long for one item."""

    def __init__(self, spaces: Sequence[Sequence[Vector]]) -> None:
        self.spaces, self.size = spaces, len(spaces[0])

    def dots(self, columns: "Points") -> Floats:
        """Spaces, by these items, by those."""
        if columns is self and self.size == 1:
            return np.array([[[bool(vector)]] for [vector] in self.spaces], dtype=np.float32)
        products = (columns._rows(self) @ columns._by_token).toarray()
        return np.asarray(products).reshape(len(self.spaces), self.size, columns.size)

    @cached_property
    def _places(self) -> list[dict[str, int]]:
        places: list[dict[str, int]] = []
        for space in self.spaces:
            tokens = dict.fromkeys(token for vector in space for token in vector)
            places.append({token: place for place, token in enumerate(tokens, sum(map(len, places)))})
        return places

    @cached_property
    def _by_token(self) -> Any:
        rows = self._rows(self).tocoo()
        return sparse.csr_array((rows.data, (rows.col, rows.row % self.size)), shape=(rows.shape[1], self.size))

    def _rows(self, points: "Points") -> Any:
        """In this one's tokens. A token that it lacks still lowers the likeness, having counted in the norm."""
        indices: list[int] = []
        values: list[float] = []
        ends = [0]
        for space, places in zip(points.spaces, self._places, strict=True):
            for vector in space:
                shared = [token for token in vector if token in places]
                indices += map(places.__getitem__, shared)
                values += map(vector.__getitem__, shared)
                ends.append(len(indices))
        arrays = np.array(values, dtype=np.float32), np.array(indices, dtype=np.int32), np.array(ends, dtype=np.int32)
        return sparse.csr_array(arrays, shape=(len(ends) - 1, max(1, sum(map(len, self._places)))))


def unit(weights: Vector) -> Vector:
    norm = math.hypot(*weights.values())
    return {token: weight / norm for token, weight in weights.items()}


def tfidf(texts: Iterable[str], **analysis: object) -> Weigh:
    from sklearn.feature_extraction.text import CountVectorizer

    analyse, uses = CountVectorizer(**analysis).build_analyzer(), Counter(texts)
    counted = {text: Counter(analyse(text)) for text in uses}
    holders = Counter(token for text, times in uses.items() for token in list(counted[text]) * times)
    rarest = 1 + math.log(1 + uses.total())
    rarity = {token: rarest - math.log(1 + count) for token, count in holders.items()}

    @lru_cache(maxsize=20_000)
    def weigh(text: str) -> Vector:
        counts = counted.get(text) or Counter(analyse(text))
        return unit({token: rarity.get(token, rarest) * (1 + math.log(n)) for token, n in counts.items()})

    return weigh
