"""Arranges an export as a codebook's `layout` says, or as its columns suggest."""

from narriva.errors import NarrivaError
from narriva.surveys.column import ID, LONG, Column, Doubt, Export
from narriva.surveys.inference.rows import drop_imputed_copies
from narriva.surveys.layouts import interleaved, named, repeated, wide
from narriva.surveys.layouts.layout import Layout, Stated
from narriva.surveys.layouts.rating import separate_named_vignettes


def arrange(export: Export, stated: Stated) -> None:
    """Leave one row for each person, and move the answers to vignettes into `export.ratings`."""
    if export.format == LONG:
        separate_named_vignettes(export, stated.columns)
        return
    drop_imputed_copies(export)
    if stated.layout != Layout() and interleaved.recognises(export):
        interleaved.arrange(export)
    if stated.layout:
        export.layout = stated.layout
        _apply(export, stated.layout)
        return
    respondent = repeated.repeated_id(export)
    guessed = repeated.guess(export, respondent) if respondent else None
    if respondent and not guessed:
        _doubt_repeated_ids(export, respondent)
    if not guessed:
        by_names = named.guess(export)
        guessed = (by_names, []) if by_names else wide.guess(export)
    if not guessed:
        return
    layout, unclear = guessed
    if not layout.respondent and stated.columns & _matched_names(export, layout):
        # The codebook describes these columns one by one.
        return
    if unclear:
        reason = (
            f"This looks like a vignette study, but the file does not tell whether {', '.join(unclear)} hold answers "
            "or what was shown. Check the ratings and factors below, or write `layout: plain` if it is none."
        )
        export.doubts.append(Doubt(None, reason, layout.lines(), stops=True))
    else:
        export.layout = layout
    _apply(export, layout)


def _apply(export: Export, layout: Layout) -> None:
    if layout == Layout():
        _number_rows_if_ids_repeat(export)
    elif _has_levels_in_names(layout):
        named.arrange(export, layout)
    elif not layout.ratings or not layout.factors:
        raise NarrivaError("`layout` needs both `ratings` and `factors`.")
    elif layout.respondent:
        repeated.arrange(export, layout)
    else:
        wide.arrange(export, layout)


def _has_levels_in_names(layout: Layout) -> bool:
    return bool(layout.ratings) and not layout.factors and all(map(named.PLACEHOLDER.search, layout.ratings))


def _matched_names(export: Export, layout: Layout) -> set[str]:
    if _has_levels_in_names(layout):
        return {column.name for pattern in layout.ratings for column in named.matching(export, pattern)}
    return wide.columns_in(export, layout)


def _doubt_repeated_ids(export: Export, column: Column) -> None:
    label = max(column.cells.counts, key=column.cells.counts.__getitem__)
    first, second = export.rows[column.cells.among([label])][:2]
    reason = (
        f"{len(export.rows):,} rows have only {len(column.cells.counts):,} different ids; rows {first} and {second} "
        "share one. If somebody answered twice, delete a row. If each row is a scenario, name the `respondent`, "
        "`ratings` and `factors` under `layout`. The line below takes each row for another person."
    )
    export.doubts.append(Doubt(column.name, reason, Layout().lines(), stops=True))
    _number_rows_if_ids_repeat(export)


def _number_rows_if_ids_repeat(export: Export) -> None:
    for column in export.used_as(ID):
        if len(column.cells.counts) < column.cells.given.sum():
            column.leave_out("an id that is repeated")
