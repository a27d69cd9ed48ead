"""Predictions that need no persona. Both count generation answers only."""

import numpy as np
from scipy import sparse

from narriva.arrays import Floats
from narriva.metrics.cases import Cases
from narriva.surveys.question import number_labels
from narriva.surveys.survey import Survey

_SMOOTHING = 0.5


def crowd(generation: Survey, cases: Cases) -> Floats:
    """Return probabilities of shape (n_cells,), in proportion to how often respondents chose each option.

    For a new question, an option counts every answer that has the same label, on any question.
    """
    cells = generation.cells
    _, labels = number_labels(generation.questions)
    is_known = cells.sum(generation.counts)[cells.owner] > 0
    label_counts = np.bincount(labels, generation.counts)
    counts = np.where(is_known, generation.counts, label_counts[labels])
    return cells.normalise(counts + _SMOOTHING)[cases.survey_cells]


def own_most_common(generation: Survey, cases: Cases) -> Floats:
    """Return probabilities of shape (n_cells,), from how often the respondent chose each label on any question.

    The crowd's probabilities are added to the counts, to break ties.
    """
    _, labels = number_labels(generation.questions)
    answers = Cases.of(generation)
    chosen_labels = labels[generation.cells.starts[answers.columns] + answers.choices]
    shape = len(generation.respondents), labels.max() + 1
    label_counts = sparse.csr_array((np.ones(len(chosen_labels)), (answers.rows, chosen_labels)), shape=shape)
    counts = label_counts[cases.rows[cases.cells.owner], labels[cases.survey_cells]]
    return cases.cells.normalise(counts + crowd(generation, cases))
