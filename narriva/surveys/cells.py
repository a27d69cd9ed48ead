"""One column's values, as codes into a short list of labels. Work on labels is done once, however many rows."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from narriva.arrays import Flags, Ints
from narriva.text import fold, tidy

BLANK = -1


@dataclass(frozen=True, eq=False)
class Cells:
    """A categorical column. `codes`, shape (rows,), holds each row's index in `labels`, or BLANK.

    BLANK is -1, so a lookup table with one extra entry at its end gives that entry for a blank row.
    """

    codes: Ints
    labels: tuple[str, ...]

    @classmethod
    def of(cls, column: pd.Series) -> "Cells":
        """Return the column as tidy text, with the labels in order of first appearance."""
        codes, values = pd.factorize(column)
        whole = (int(value) if isinstance(value, float) and value.is_integer() else value for value in values.tolist())
        return cls.coded(codes, (tidy(str(value)) for value in whole))

    @classmethod
    def coded(cls, codes: Ints, labels: Iterable[str]) -> "Cells":
        """Return cells from codes and labels, merging equal labels and turning "" into a blank."""
        places: dict[str, int] = {}
        new_codes = [places.setdefault(label, len(places)) if label else BLANK for label in labels]
        smallest_signed_type = np.min_scalar_type(-len(places) - 1)
        lookup = np.array([*new_codes, BLANK], dtype=smallest_signed_type)
        return cls(lookup[codes], tuple(places))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Flags | Ints | slice) -> "Cells":
        return Cells(self.codes[rows], self.labels)

    @cached_property
    def given(self) -> Flags:
        """A mask of the rows that are not blank."""
        return np.asarray(self.codes >= 0)

    @cached_property
    def counts(self) -> dict[str, int]:
        """The labels that occur, and how often."""
        counts = np.bincount(self.codes + np.intp(1), minlength=len(self.labels) + 1)[1:].tolist()
        return {label: count for label, count in zip(self.labels, counts, strict=True) if count}

    def at(self, row: int) -> str:
        """Return the row's label, or "" if the row is blank or past the end."""
        return self.labels[self.codes[row]] if row < len(self) and self.codes[row] >= 0 else ""

    def relabel(self, rename: Callable[[str], str]) -> "Cells":
        """Return the cells with `rename` applied to each label in use. Renaming to "" makes a cell blank."""
        renamed = tuple(rename(label) if label in self.counts else "" for label in self.labels)
        return self if renamed == self.labels else Cells.coded(self.codes, renamed)

    def in_one_spelling(self) -> "Cells":
        """Return the cells with labels that differ only in letter case or the like given their commonest spelling."""
        if len(set(map(fold, self.labels))) == len(self.labels):
            return self
        commonest: dict[str, str] = {}
        for label in sorted(self.counts, key=lambda label: -self.counts[label]):
            commonest.setdefault(fold(label), label)
        return self.relabel(lambda label: commonest[fold(label)])

    def where(self, keep: Flags) -> "Cells":
        """Return the cells with the rows outside the mask `keep` made blank."""
        return Cells(np.where(keep, self.codes, BLANK), self.labels)

    def among(self, labels: Container[str]) -> Flags:
        """Return a mask of the rows whose label is one of `labels`. "" matches the blank rows."""
        return np.array([label in labels for label in (*self.labels, "")])[self.codes]

    def places(self, options: Iterable[str]) -> Ints:
        """Return the index of each row's label in `options`, or BLANK, shape (rows,)."""
        known = {option: place for place, option in enumerate(options)}
        return np.array([known.get(label, BLANK) for label in (*self.labels, "")], dtype=np.int8)[self.codes]

    def strings(self) -> tuple[str, ...]:
        """Return each row's label, with "" for a blank."""
        return tuple(np.array([*self.labels, ""], dtype=object)[self.codes])

    def series(self, index: Ints) -> pd.Series:
        """Return a categorical Series, with "" for a blank."""
        codes = np.where(self.given, self.codes.astype(np.int32), len(self.labels))
        return pd.Series(pd.Categorical.from_codes(codes, pd.Index([*self.labels, ""], dtype=object)), index=index)
