"""Groups the rows of a table by their values. Groups are numbered from 0, in the order in which they first appear."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from narriva.arrays import Ints


def group_numbers(columns: Iterable[Ints], size: int) -> Ints:
    """Return the number of each row's combination of codes, shape (size,). A code is -1 or more."""
    groups = None
    for codes in columns:
        combined = codes if groups is None else groups * (int(codes.max(initial=0)) + 2) + codes
        groups = pd.factorize(combined)[0]
    return np.zeros(size, dtype=np.intp) if groups is None else groups


def first_rows(groups: Ints) -> Ints:
    """Return the first row of each group."""
    return np.searchsorted(np.maximum.accumulate(groups), np.arange(groups.max(initial=-1) + 1))


def rows_by_group(groups: Ints) -> list[Ints]:
    """Return the rows of each group, in order."""
    if not len(groups):
        return []
    # NumPy sorts small integer types by radix, which is several times faster.
    order = groups.astype(np.min_scalar_type(groups.max())).argsort(kind="stable")
    return np.split(order, np.bincount(groups).cumsum()[:-1])


def is_constant_within(codes: Ints, groups: Ints) -> bool:
    """Return whether all the rows of each group have the same code."""
    code_of_group = np.zeros(groups.max(initial=0) + 1, dtype=codes.dtype)
    code_of_group[groups] = codes
    return bool((code_of_group[groups] == codes).all())
