"""Reads a rating that has a column for each vignette, with the levels in its name: `choice_cost1_delay3`."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from narriva.errors import NarrivaError
from narriva.surveys.cells import Cells
from narriva.surveys.column import EXCLUDED, Column, Export
from narriva.surveys.layouts.layout import Layout
from narriva.surveys.layouts.rating import as_rating, stacked
from narriva.surveys.vignettes import WORDING

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_LEVEL = re.compile(r"(?<=_)([A-Za-z]+)\d+(?=_|$)")
_REPEAT = r"(?:\.\d+)?"
_FEWEST_COLUMNS = 20
_FEWEST_FACTORS = 3


def guess(export: Export) -> Layout | None:
    """Return a layout if many columns differ only in the levels in their names, and each person answered few."""
    by_pattern: dict[str, list[Column]] = defaultdict(list)
    for column in export.columns:
        if column.use != EXCLUDED and not column.context:
            by_pattern[_LEVEL.sub(r"\1{\1}", re.sub(r"\.\d+$", "", column.name))].append(column)
    patterns = [
        pattern
        for pattern, columns in by_pattern.items()
        if len(columns) >= _FEWEST_COLUMNS
        and len(set(PLACEHOLDER.findall(pattern))) >= _FEWEST_FACTORS
        and np.mean([column.cells.given.mean() for column in columns]) < 0.5
    ]
    return Layout(ratings=tuple(patterns)) if patterns else None


def matching(export: Export, pattern: str) -> dict[Column, tuple[str, ...]]:
    """Return the columns that match a pattern such as `choice_cost{cost}`, each with the levels in its name."""
    expression = re.compile(r"([^\W_]+)".join(map(re.escape, PLACEHOLDER.split(pattern)[::2])) + _REPEAT)
    levels = {column: match.groups() for column in export.columns if (match := expression.fullmatch(column.name))}
    if not levels:
        raise NarrivaError(f'`layout` has the pattern "{pattern}", which matches no column.')
    return levels


def arrange(export: Export, layout: Layout) -> None:
    """Replace the columns that match each pattern by one rating."""
    for pattern in layout.ratings:
        levels = matching(export, pattern)
        columns = list(levels)
        cells = stacked(columns)
        places, people = np.divmod(np.flatnonzero(cells.given), len(export.rows))
        factors = {
            factor: Cells.coded(places, values)
            for factor, values in zip(PLACEHOLDER.findall(pattern), zip(*levels.values(), strict=True), strict=True)
        }
        name = re.sub(r"_[^_]*$", "", pattern.partition("{")[0]) or "rating"
        wordings = [name if column.text in column.name else column.text for column in columns]
        text = wordings[0]
        if len(set(wordings)) > 1:
            text, factors[WORDING] = f"${{{WORDING}}}", Cells.coded(places, wordings)
        options = tuple(dict.fromkeys(option for column in columns for option in column.options))
        rating = replace(columns[0], name=name, text=text, cells=cells[cells.given], options=options, stem="")
        export.ratings.append(as_rating(rating, people, factors))
        export.columns = [column for column in export.columns if column not in levels]
