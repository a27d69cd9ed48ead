"""A rating: one question that people answered for many vignettes, held as one column with a cell for each answer."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from narriva.arrays import Ints
from narriva.errors import NarrivaError, hint
from narriva.surveys.cells import BLANK, Cells
from narriva.surveys.column import QUESTION, Column, Export
from narriva.surveys.labels import BLANKS
from narriva.surveys.vignettes import WORDING, Vignettes


def as_rating(column: Column, people: Ints, factors: Mapping[str, Cells]) -> Column:
    """Return the column as a rating. Its cells, `people` and the factors all have one entry for each answer."""
    levels = {name: cells.in_one_spelling() for name, cells in factors.items()}
    return replace(column, use=QUESTION, vignettes=Vignettes(people, levels))


def stacked(columns: list[Column]) -> Cells:
    """Return the columns' cells, one column after another."""
    labels: list[str] = []
    codes = []
    for column in columns:
        codes.append(np.where(column.cells.given, column.cells.codes.astype(np.int32) + len(labels), -1))
        labels += column.cells.labels
    return Cells.coded(np.concatenate(codes), ("" if label in BLANKS else label for label in labels))


def named_column(export: Export, name: str) -> Column:
    """Return the column that a layout names."""
    columns = export.by_name
    if name not in columns:
        raise NarrivaError(f'`layout` names the column "{name}", which the file lacks.{hint(name, columns)}')
    return columns[name]


def separate_named_vignettes(export: Export, names: Collection[str]) -> None:
    """Give each vignette a column of its own, in the ratings for which a codebook has entries on single vignettes."""
    unknown = set(names) - {column.name for column in export.columns + export.ratings}
    for rating in list(export.ratings) if unknown else ():
        assert rating.vignettes is not None
        draws = list(rating.vignettes.draws(rating.name, rating.cells.given))
        if unknown.isdisjoint(draw.id for draw in draws):
            continue
        export.ratings.remove(rating)
        for draw in draws:
            codes = np.full(len(export.rows), BLANK, dtype=rating.cells.codes.dtype)
            codes[rating.vignettes.people[draw.answers]] = rating.cells.codes[draw.answers]
            column = replace(rating, name=draw.id, cells=Cells(codes, rating.cells.labels), vignettes=None)
            column.text = draw.levels.pop(WORDING, rating.text)
            column.context = rating.context | draw.levels
            column.together = draw.bundle
            column.follows = set()
            export.columns.append(column)
