"""Reads vignettes that stand side by side in a person's row: `rating_1`, `device_1`, `rating_2`, `device_2`."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from narriva.errors import NarrivaError
from narriva.surveys.cells import Cells
from narriva.surveys.column import ATTRIBUTE, EXCLUDED, Column, Export
from narriva.surveys.inference import names
from narriva.surveys.layouts import parts
from narriva.surveys.layouts.layout import Layout
from narriva.surveys.layouts.parts import Part
from narriva.surveys.layouts.rating import as_rating, named_column, stacked
from narriva.surveys.vignettes import WORDING

_NUMBER = re.compile(r"\d+")
_MOST_UNEVEN = 4
"""How many times as often as its rarest level a randomised factor's commonest may be drawn."""
_Family = dict[str, Column]
"""The columns that match one pattern, by what stands in place of its star."""


def guess(export: Export) -> tuple[Layout, list[str]] | None:
    """Return the layout that the columns suggest, with the patterns whose part is unclear; or None if there is none."""
    guesses = [guessed for families in _families(export) if (guessed := _guess_parts(families))]
    return max(guesses, key=lambda guessed: len(guessed[0].factors), default=None)


def arrange(export: Export, layout: Layout) -> None:
    """Replace the columns that the layout names by its ratings."""
    used: set[Column] = set()
    for pattern in layout.ratings:
        family = _matching(export, pattern)
        factors = {}
        for factor in layout.factors:
            sources = [named_column(export, factor.replace("*", slot)) for slot in family]
            factors[_name(factor)] = stacked(sources)
            if "*" in factor:
                used.update(sources)
            else:
                sources[0].use = ATTRIBUTE
                sources[0].reason = "a factor that is the same in all of a person's vignettes"
        columns = list(family.values())
        rating = replace(columns[0], name=_name(pattern), cells=stacked(columns), stem="", reason="")
        rating.text = _shared_wording(family, pattern)
        if not rating.text:
            rating.text = f"${{{WORDING}}}"
            column_of_answer = np.repeat(range(len(columns)), len(export.rows))
            factors[WORDING] = Cells.coded(column_of_answer, (column.text for column in columns))
        rating.options = tuple(dict.fromkeys(option for column in columns for option in column.options))
        export.ratings.append(as_rating(rating, np.tile(np.arange(len(export.rows)), len(columns)), factors))
        used.update(columns)
    export.columns = [column for column in export.columns if column not in used]


def columns_in(export: Export, layout: Layout) -> set[str]:
    """Return the names of the columns that the layout's patterns match."""
    patterns = layout.ratings + layout.factors
    return {column.name for pattern in patterns for column in _matching(export, pattern).values()}


def _families(export: Export) -> list[dict[str, _Family]]:
    """Return the sets of patterns that run over the same numbers."""
    by_pattern: dict[str, _Family] = defaultdict(dict)
    for column in export.columns:
        # Where the file says what was piped into a question, its vignettes are known already.
        if column.use != EXCLUDED and not column.context and "${" not in column.text and "*" not in column.name:
            for match in _NUMBER.finditer(column.name):
                by_pattern[f"{column.name[: match.start()]}*{column.name[match.end() :]}"][match[0]] = column
    by_numbers: dict[frozenset[str], dict[str, _Family]] = defaultdict(dict)
    for pattern, family in by_pattern.items():
        if len(family) > 1 and _shared_wording(family, pattern):
            by_numbers[frozenset(family)][pattern] = family
    return [families for families in by_numbers.values() if len(families) > 1 and any(map(_has_a_word, families))]


def _guess_parts(families: dict[str, _Family]) -> tuple[Layout, list[str]] | None:
    ratings, factors, unclear, coded = [], [], [], []
    for pattern, family in families.items():
        name, cells = _name(pattern), stacked(list(family.values()))
        if not cells.counts or (parts.reason_to_exclude(name, cells) and not parts.names_a_rating(name)):
            continue
        part = parts.part_of(name, _shared_wording(family, pattern), cells)
        if part == Part.RATING:
            ratings.append(pattern)
        elif (
            part == Part.FACTOR
            and _has_a_word(pattern)
            and (parts.names_a_factor(name) or parts.is_even(cells, _MOST_UNEVEN))
        ):
            factors.append(pattern)
            if parts.is_numeric(cells):
                coded.append(pattern)
        elif part != Part.TYPED:
            unclear.append(pattern)
    worded = [pattern for pattern in factors if pattern not in coded]
    is_named = any(parts.names_a_factor(_name(pattern)) for pattern in worded)
    has_evidence = is_named or len(worded) > 1 or (ratings and (worded or len(coded) > 1))
    if not has_evidence or not ratings + unclear:
        return None
    if not ratings and len(unclear) == 1 and len(worded) > 1:
        return Layout(ratings=tuple(unclear), factors=tuple(factors)), []
    # `data_1` to `data_5` may as well be the items of a grid, if they hold numbers.
    in_doubt = unclear + ([] if is_named or len(worded) > 1 else factors)
    return Layout(ratings=tuple(ratings + unclear), factors=tuple(factors)), in_doubt


def _matching(export: Export, pattern: str) -> _Family:
    if "*" not in pattern:
        return {"": named_column(export, pattern)}
    before, _, after = pattern.partition("*")
    expression = re.compile(rf"{re.escape(before)}([^\W_]+){re.escape(after)}")
    family = {match[1]: column for column in export.columns if (match := expression.fullmatch(column.name))}
    if not family:
        raise NarrivaError(f'`layout` has the pattern "{pattern}", which matches no column.')
    return family


def _name(pattern: str) -> str:
    """Return the pattern without its star, and without a prefix such as the `v*_` of `v*_device`."""
    without_prefix = re.sub(r"(?i)^(v|vig|vignette|s|scenario)[ _.]?\*[ _.-]+(?=\w)", "", pattern)
    return re.sub(r"[ _.-]?\*", "", without_prefix).strip(" _.-") or pattern


def _has_a_word(pattern: str) -> bool:
    """Return whether the pattern says more than a code such as `Q12_*` does."""
    return bool(re.search(r"[^\W\d]{3}", names.plain(_name(pattern)).replace("qid", "")))


def _shared_wording(family: _Family, pattern: str) -> str:
    """Return the wording that the columns share but for their numbers, or "" if they differ."""
    if all(column.text == column.name for column in family.values()):
        return _name(pattern)
    texts = {column.text for column in family.values()}
    if len(texts) == 1:
        return texts.pop()
    if len({_NUMBER.sub("", text) for text in texts}) > 1:
        return ""
    # Of the numbers in the wording, only those that change from column to column go.
    numbers = zip(*(_NUMBER.findall(text) for text in texts), strict=False)
    kept = iter([values[0] if len(set(values)) == 1 else "" for values in numbers])
    return " ".join(_NUMBER.sub(lambda _: next(kept, ""), min(texts)).split()).strip(" -:.")
