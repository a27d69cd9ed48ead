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
    """Record in each question's `follows` the earlier questions that gate it.

    A question gates a later one if some of its answers all but rule that one out, and the rest lead to it.
    """
    if len(questions) < 2:
        return
    rows = slice(None, None, -(-len(questions[0].cells) // _LOOKED_AT))
    present = np.column_stack([column.cells[rows].given for column in questions])
    gates = [(place, branches) for place, column in enumerate(questions) for branches in _branches(column, rows)]
    by_gate = Runs([branches.shape[0] for _, branches in gates])
    took_branch = sparse.vstack([branches for _, branches in gates], format="csr")  # (branches, people)
    branch_sizes = took_branch.sum(axis=1)
    went_on = (took_branch @ present.astype(np.float32)).T  # (questions, branches)
    is_closed = went_on <= _STRAYS * branch_sizes
    everyone = by_gate.sum(branch_sizes)
    stopped = by_gate.sum(is_closed * branch_sizes)  # (questions, gates)
    passed = by_gate.sum(~is_closed * went_on)
    pass_rate = passed / np.maximum(everyone - stopped, 1)
    # The chance that so many would skip the follow-up anyway.
    log_chance = (1 - 2 * _STRAYS) * stopped * np.log1p(-np.minimum(passed / np.maximum(everyone, 1), 0.999))
    is_gated = (pass_rate >= _OPEN_RATE) & (log_chance < np.log(_FALSE_ALARMS / len(questions) ** 2))
    for later, gate in zip(*np.nonzero(is_gated), strict=True):
        earlier = gates[gate][0]
        if earlier < later:
            questions[later].follows.add(questions[earlier].name)


def _branches(column: Column, rows: slice) -> list[sparse.csr_array]:
    """Return who chose each option, shape (options, people). A select-all gives one such array for each box."""
    cells = column.cells[rows]
    if column.kind == SELECT_ALL:
        ticks = (who_ticked(cells, option) for option in column.options)
        return [sparse.csr_array(np.array([ticked, cells.given & ~ticked], dtype=np.float32)) for ticked in ticks]
    people = np.flatnonzero(cells.given)
    shape = (len(cells.labels) + 1, len(cells))
    return [sparse.csr_array((np.ones(len(people), dtype=np.float32), (cells.codes[people], people)), shape=shape)]
