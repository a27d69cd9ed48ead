"""Finds skip logic: a follow-up's presence gives away the answer that gated it."""

import numpy as np
from scipy import sparse

from narriva.arrays import Runs
from narriva.surveys.column import SELECT_ALL, Column, who_ticked

_LOOKED_AT = 4000
_STRAYS = 0.05
"""People go back and change an answer, and keep the follow-up that they have already given."""
_OPEN_RATE = 0.7
_FALSE_ALARMS = 0.01


def find_gates(questions: list[Column]) -> None:
    """A question gates a later one if some of its answers all but rule that one out, and the rest lead to it."""
    if len(questions) < 2:
        return
    rows = slice(None, None, -(-len(questions[0].cells) // _LOOKED_AT))
    present = np.column_stack([column.cells[rows].given for column in questions])
    chosen = [_branches(column, rows) for column in questions]
    gates = [(place, own) for place, branches in enumerate(chosen) for own in branches]
    runs = Runs([own.shape[0] for _, own in gates])
    one_hot = sparse.vstack([own for _, own in gates], format="csr")
    sizes, went_on = one_hot.sum(axis=1), (one_hot @ present.astype(np.float32)).T
    shut = went_on <= _STRAYS * sizes
    everyone, stopped = runs.sum(sizes), runs.sum(shut * sizes)
    passed = runs.sum(~shut * went_on)
    rate = passed / np.maximum(everyone - stopped, 1)
    # The chance that so many would skip the follow-up anyway.
    log_chance = (1 - 2 * _STRAYS) * stopped * np.log1p(-np.minimum(passed / np.maximum(everyone, 1), 0.999))
    found = (rate >= _OPEN_RATE) & (log_chance < np.log(_FALSE_ALARMS / len(questions) ** 2))
    for later, gate in zip(*np.nonzero(found), strict=True):
        if gates[gate][0] < later:
            questions[later].follows.add(questions[gates[gate][0]].name)


def _branches(column: Column, rows: slice) -> list[sparse.csr_array]:
    """Who chose each option; for a select-all, who did and did not tick each."""
    cells = column.cells[rows]
    if column.kind == SELECT_ALL:
        ticks = (who_ticked(cells, option) for option in column.options)
        return [sparse.csr_array(np.array([ticked, cells.given & ~ticked], dtype=np.float32)) for ticked in ticks]
    people = np.flatnonzero(cells.given)
    shape = (len(cells.labels) + 1, len(cells))
    return [sparse.csr_array((np.ones(len(people), dtype=np.float32), (cells.codes[people], people)), shape=shape)]
