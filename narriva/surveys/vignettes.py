"""Who rated which vignette. A vignette is one combination of the levels of a study's factors."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from narriva.arrays import Flags, Ints
from narriva.surveys.cells import Cells
from narriva.surveys.groups import first_rows, group_numbers, rows_by_group

WORDING = "question"
"""The factor that holds each vignette's whole wording, where the vignettes are written out."""


class Draw(NamedTuple):
    """The answers that people gave the first time that they drew one vignette, or the second time, and so on."""

    id: str
    levels: dict[str, str]
    answers: Ints
    """Places in the rating's cells. No two belong to one person."""
    bundle: str
    """The id of the vignette's first draw if anybody drew it again, and otherwise ""."""


@dataclass(frozen=True, eq=False)
class Vignettes:
    """For each answer to a rating, who gave it and what they had read. All arrays have the shape (answers,)."""

    people: Ints
    """The respondent's place in the export."""
    factors: Mapping[str, Cells]

    def without(self, dropped: Flags) -> tuple["Vignettes", Flags]:
        """Return the vignettes without the respondents in the mask `dropped`, and a mask of the answers that stay."""
        stays = ~dropped[self.people]
        new_places = np.cumsum(~dropped) - 1
        factors = {name: cells[stays] for name, cells in self.factors.items()}
        return Vignettes(new_places[self.people[stays]], factors), stays

    def draws(self, name: str, answered: Flags) -> Iterator[Draw]:
        """Yield the draws that have answers in the mask `answered`. `name` is the rating's."""
        answers = np.flatnonzero(answered)
        vignette = group_numbers((cells.codes[answers] for cells in self.factors.values()), len(answers))
        pair = group_numbers([vignette, self.people[answers]], len(answers))
        earlier_draws = pd.Series(pair).groupby(pair).cumcount().to_numpy()
        drawn_again = set(vignette[earlier_draws > 0].tolist())
        draw = group_numbers([vignette, earlier_draws], len(answers))
        uses: Counter[str] = Counter()
        first_ids: dict[int, str] = {}
        for first, rows in zip(first_rows(draw), rows_by_group(draw), strict=True):
            levels = {factor: level for factor, cells in self.factors.items() if (level := cells.at(answers[first]))}
            wording = levels.get(WORDING, name)
            draw_id = f"{wording}.{uses[wording]}" if uses[wording] else wording
            uses[wording] += 1
            first_id = first_ids.setdefault(vignette[first], draw_id)
            yield Draw(draw_id, levels, answers[rows], first_id if vignette[first] in drawn_again else "")
