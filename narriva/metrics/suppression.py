"""Hides the small cells of a table of counts, and enough others that no total gives them back."""

from collections.abc import Mapping

import numpy as np

from narriva.arrays import Flags, Ints


def groups_to_show(bases: Mapping[str, int], total: int, smallest: int) -> list[str]:
    """Return the groups that are large enough, less the smallest if taking them from the total would leave a few."""
    shown = [group for group, base in bases.items() if base >= smallest]
    if shown and 0 < total - sum(bases[group] for group in shown) < smallest:
        shown.remove(min(shown, key=bases.__getitem__))
    return shown


def cells_to_hide(counts: Ints, smallest: int) -> Flags:
    """Return a mask of the shape of `counts`, which is (n_rows, n_columns).

    The hidden cells are a full block of at least two rows and two columns, so no sums of rows and columns fix one of
    them. What subtraction does give, the hidden part of a row or a column, is `smallest` or more, or else all of it.
    """
    is_small = counts < smallest
    rows, columns = is_small.max(axis=1), is_small.max(axis=0)
    while is_small.any():
        if not (_widen(counts, rows, columns, smallest) or _widen(counts.T, columns, rows, smallest)):
            break
    return np.outer(rows, columns)


def _widen(counts: Ints, rows: Flags, columns: Flags, smallest: int) -> bool:
    """Mark the least of the other columns if the block is too narrow, and return whether one was marked."""
    is_wide_enough = columns.sum() > 1 and counts[np.ix_(rows, columns)].sum(axis=1).min() >= smallest
    if is_wide_enough or columns.all():
        return False
    shown = np.flatnonzero(~columns)
    columns[shown[counts[np.ix_(rows, shown)].sum(axis=0).argmin()]] = True
    return True
