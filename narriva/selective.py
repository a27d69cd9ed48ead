"""Selective prediction: decides when a prediction is confident enough to act on."""

import re

import numpy as np
from scipy.special import betaincinv

from narriva.arrays import Floats
from narriva.surveys.question import Question
from narriva.text import fold

_SIGNIFICANCE = 0.1
"""The probability allowed that the true accuracy lies below its bound."""
_NEW_DESIGN_EFFECT = 2.0
"""How many trials on new questions count as one independent trial. They come from few scenarios."""
_DEFERS = re.compile(
    r"\b(ask|prompt|check with|confirm with|notify) (me|first|each|every|again|before)\b|^ask$|depends|not sure"
    r"|don'?t know"
)
_REFUSES_ASKING = re.compile(r"(don'?t|not|never|without) ask")


def defers(label: str) -> bool:
    """Return whether an option leaves the decision to the person, as "ask me next time" does."""
    folded = fold(label)
    return bool(_DEFERS.search(folded)) and not _REFUSES_ASKING.search(folded)


def trial(question: Question, probabilities: Floats, choice: int, *, new: bool) -> list[tuple[float, bool, bool]]:
    """Return a list of one trial: (the prediction's confidence, whether it was right, whether the question was new).

    The list is empty if the predicted option defers to the person, who would then be asked anyway.
    """
    predicted = int(probabilities.argmax())
    if defers(question.options[predicted]):
        return []
    return [(float(probabilities[predicted]), predicted == int(choice), new)]


def threshold(trials: Floats, target: float, *, new: bool) -> float | None:
    """Return the lowest confidence above which past predictions reach the target accuracy, or None if none does.

    `trials` has shape (n_trials, 3), with rows from `trial`. Only those on new questions count if `new`, and only
    those on known ones otherwise. Accuracy is judged by its Clopper-Pearson lower bound.
    """
    confidence, correct, is_new = trials.T
    relevant = np.flatnonzero(is_new == new)
    most_confident_first = relevant[np.argsort(-confidence[relevant], kind="stable")]
    design_effect = _NEW_DESIGN_EFFECT if new else 1.0
    hits = np.cumsum(correct[most_confident_first]) / design_effect
    misses = np.cumsum(1 - correct[most_confident_first]) / design_effect
    lower_bounds = betaincinv(hits + 1e-9, misses + 1, _SIGNIFICANCE)
    reaching_target = most_confident_first[lower_bounds >= target]
    if not len(reaching_target):
        return None
    return float(confidence[reaching_target[-1]])
