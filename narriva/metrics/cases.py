"""The answers that predictions are scored against."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from narriva.arrays import Flags, Floats, Ints, Runs
from narriva.surveys.survey import Survey


@dataclass(frozen=True, eq=False)
class Cases:
    """Answers of a survey, respondent by respondent. `rows` and `columns`, of shape (n_answers,), locate them.

    Each answer has one cell for each option of its question. A prediction is a flat array of shape (n_cells,).
    """

    survey: Survey
    rows: Ints
    columns: Ints

    @classmethod
    def of(cls, survey: Survey) -> "Cases":
        """Return every answer that was given in the survey."""
        return cls(survey, *np.nonzero(survey.answers >= 0))

    @cached_property
    def cells(self) -> Runs:
        """One run of cells for each answer."""
        return Runs(self.survey.cells.sizes[self.columns])

    @cached_property
    def choices(self) -> Ints:
        """The index of the option chosen in each answer, with shape (n_answers,)."""
        return self.survey.answers[self.rows, self.columns]

    @cached_property
    def survey_cells(self) -> Ints:
        """For each cell, the index of the same question and option in `survey.cells`, with shape (n_cells,)."""
        return self.survey.cells.places(self.columns)

    def indicators(self, choices: Ints) -> Floats:
        """Return the one-hot encoding of a choice for each answer, with shape (n_cells,)."""
        flat = np.zeros(len(self.cells))
        flat[self.cells.starts + choices] = 1
        return flat

    def where(self, keep: Flags) -> "Cases":
        """Return the answers for which `keep`, of shape (n_answers,), is true."""
        return Cases(self.survey, self.rows[keep], self.columns[keep])
