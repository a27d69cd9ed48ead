"""The numbers that people gave on sliders, which a survey keeps beside their bins."""

from dataclasses import dataclass, field

import numpy as np

from narriva.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class SliderNumbers:
    """`rows` and `columns` locate each of the `values` in a survey's answers. All have the shape (numbers,)."""

    rows: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int32))
    columns: Ints = field(default_factory=lambda: np.zeros(0, dtype=np.int32))
    values: Floats = field(default_factory=lambda: np.zeros(0))

    def __len__(self) -> int:
        return len(self.values)

    def where(self, keep: Flags) -> "SliderNumbers":
        """Return the numbers in the mask `keep`, shape (numbers,)."""
        return SliderNumbers(self.rows[keep], self.columns[keep], self.values[keep])

    def beside(self, answers: Ints) -> "SliderNumbers":
        """Return the numbers whose bins are not missing in `answers`, shape (respondents, questions)."""
        return self.where(answers[self.rows, self.columns] >= 0)

    def asking(self, columns: Ints) -> "SliderNumbers":
        """Return the numbers for a survey of only these columns, in their order."""
        kept = self.where(np.isin(self.columns, columns))
        order = np.argsort(columns)
        return SliderNumbers(kept.rows, order[np.searchsorted(columns[order], kept.columns)], kept.values)
