"""Selective prediction: decides when a prediction is confident enough to act on.

A *trial* is a prediction that was checked against a real answer. Grants, withholdings and answers to other questions
each have their own trials, and so their own threshold.
"""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from narriva.arrays import Floats
from narriva.flows.meanings import Meaning
from narriva.surveys.question import Question

_SIGNIFICANCE = 0.1
"""The probability allowed that the true accuracy lies below its bound."""
_SIGNIFICANCE_FOR_WITHHOLDING = 0.5
"""A wrong withholding gives nothing away, so its accuracy is judged by the median, with no margin for caution."""
_NEW_DESIGN_EFFECT = 2.0
"""How many trials on new questions count as one independent trial. They come from few scenarios."""


class Kind(IntEnum):
    ANY = 0
    """Release 0.2.0 kept no kinds. It counted a trial as right only if the very option was, which is stricter."""
    GRANT = 1
    WITHHOLDING = 2
    OTHER = 3


class Trial(NamedTuple):
    confidence: float
    right: bool
    new: bool
    kind: int = Kind.ANY


class Leaning(NamedTuple):
    outcome: Meaning
    """The likeliest of share, withhold and ask."""
    confidence: float
    """For share, the probability of any yes; for withhold, of any no; for ask, of any wish to be asked."""


def leaning(questions: Sequence[Question], probabilities: Sequence[Floats]) -> Leaning:
    """Return what a person would most likely want, on average over some permission questions."""
    by_meaning = dict.fromkeys(Meaning, 0.0)
    for question, chances in zip(questions, probabilities, strict=True):
        for meaning, chance in zip(question.meanings, chances.tolist(), strict=True):
            by_meaning[meaning or Meaning.ASK] += chance / len(questions)
    share, withhold = by_meaning[Meaning.SHARE], by_meaning[Meaning.WITHHOLD]
    ask = 1 - share - withhold
    if share > max(ask, withhold):
        return Leaning(Meaning.SHARE, share + by_meaning[Meaning.SHARE_AND_ASK])
    if withhold > ask:
        return Leaning(Meaning.WITHHOLD, withhold + by_meaning[Meaning.WITHHOLD_AND_ASK])
    return Leaning(Meaning.ASK, ask)


def trial(question: Question, probabilities: Floats, choice: int, *, new: bool) -> Trial | None:
    """Return how a prediction did, or None if it would have led to asking."""
    if not question.is_permission:
        predicted = int(probabilities.argmax())
        return Trial(float(probabilities[predicted]), predicted == int(choice), new, Kind.OTHER)
    outcome, confidence = leaning([question], [probabilities])
    given = question.meanings[choice] or Meaning.ASK
    if outcome == Meaning.SHARE:
        return Trial(confidence, given.consents, new, Kind.GRANT)
    if outcome == Meaning.WITHHOLD:
        return Trial(confidence, given.refuses, new, Kind.WITHHOLDING)
    return None


def trial_table(trials: Iterable[Sequence[float]]) -> Floats:
    """Return trials as an array of shape (n_trials, 4), with `Kind.ANY` for those that were stored without a kind."""
    width = len(Trial._fields)
    return np.array([(*trial, Kind.ANY)[:width] for trial in trials], dtype=float).reshape(-1, width)


def threshold(trials: Floats, target: float, kind: Kind, *, new: bool) -> float | None:
    """Return the lowest confidence above which past predictions reach the target accuracy, or None if none does.

    Only trials of this kind count, and only those on new questions if `new`, or on known ones otherwise. Accuracy is
    judged by its Clopper-Pearson lower bound.
    """
    confidence, right, is_new, kinds = trials.T
    relevant = np.flatnonzero((is_new == new) & np.isin(kinds, (kind, Kind.ANY)))
    most_confident_first = relevant[np.argsort(-confidence[relevant], kind="stable")]
    design_effect = _NEW_DESIGN_EFFECT if new else 1.0
    hits = np.cumsum(right[most_confident_first]) / design_effect
    misses = np.cumsum(1 - right[most_confident_first]) / design_effect
    significance = _SIGNIFICANCE_FOR_WITHHOLDING if kind == Kind.WITHHOLDING else _SIGNIFICANCE
    lower_bounds = betaincinv(hits + 1e-9, misses + 1, significance)
    reaching_target = most_confident_first[lower_bounds >= target]
    if not len(reaching_target):
        return None
    return float(confidence[reaching_target[-1]])
