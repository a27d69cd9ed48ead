"""The answers that predictions are scored against."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from narriva.arrays import Flags, Floats, Ints, Runs
from narriva.surveys.survey import Survey


@dataclass(frozen=True, eq=False)
class Cases:
    """Every answer of a survey, respondent by respondent. A prediction is a flat array over their `cells`."""

    survey: Survey
    rows: Ints
    columns: Ints

    @classmethod
    def of(cls, survey: Survey) -> "Cases":
        return cls(survey, *np.nonzero(survey.answers >= 0))

    @cached_property
    def cells(self) -> Runs:
        return Runs(self.survey.cells.sizes[self.columns])

    @cached_property
    def choices(self) -> Ints:
        return self.survey.answers[self.rows, self.columns]

    @cached_property
    def survey_cells(self) -> Ints:
        """For each of these cells, the survey's cell that it is an instance of."""
        return self.survey.cells.places(self.columns)

    def indicators(self, choices: Ints) -> Floats:
        flat = np.zeros(len(self.cells))
        flat[self.cells.starts + choices] = 1
        return flat

    def where(self, keep: Flags) -> "Cases":
        return Cases(self.survey, self.rows[keep], self.columns[keep])
