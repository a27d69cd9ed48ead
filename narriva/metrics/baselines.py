"""Predictions that need no persona. Both count generation answers only."""

import numpy as np
from scipy import sparse

from narriva.arrays import Floats
from narriva.metrics.cases import Cases
from narriva.surveys.question import number_labels
from narriva.surveys.survey import Survey

_SMOOTHING = 0.5


def crowd(generation: Survey, cases: Cases) -> Floats:
    """Others' answers to the question or, where it is new, how often each of its options is chosen anywhere."""
    cells, labels = generation.cells, number_labels(generation.questions)[1]
    known = cells.sum(generation.counts)[cells.owner] > 0
    counts = np.where(known, generation.counts, np.bincount(labels, generation.counts)[labels])
    return cells.normalise(counts + _SMOOTHING)[cases.survey_cells]


def own_most_common(generation: Survey, cases: Cases) -> Floats:
    """How often the person chose each option anywhere. The crowd breaks ties."""
    labels, given = number_labels(generation.questions)[1], Cases.of(generation)
    chosen = labels[generation.cells.starts[given.columns] + given.choices]
    shape = len(generation.respondents), labels.max() + 1
    tallies = sparse.csr_array((np.ones(len(chosen)), (given.rows, chosen)), shape=shape)
    own = tallies[cases.rows[cases.cells.owner], labels[cases.survey_cells]]
    return cases.cells.normalise(own + crowd(generation, cases))
