"""Turns each persona's probabilities into shares with intervals: overall, by subgroup, and side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from narriva.arrays import Flags, Floats
from narriva.embedded.features import full_wording
from narriva.metrics.correction import Z
from narriva.metrics.population import SMALLEST_GROUP, effective_size, newcombe
from narriva.pilots.subgroups import ResidualCarrier, SubgroupFit, standard_deviation
from narriva.surveys.question import Question

NO_SHARES: dict[str, Any] = {"shares": None, "low": None, "high": None, "base": 0}
"""What a pilot's results say of a question that has no estimate."""


@dataclass(frozen=True, eq=False)
class SimulatedQuestion:
    question: Question
    probabilities: Floats | None
    """Of shape (n_personas, n_options), or None if the engine cannot predict the question."""
    margin: Floats | None = None
    """The margin of error of each option's overall share, with shape (n_options,)."""
    reason: str | None = None
    """Why there is no prediction, or what to bear in mind about it."""
    basis: Sequence[Question] = ()
    """The known questions on which the estimate rests."""


class Subgroups(NamedTuple):
    """The groups of one attribute, among the simulated personas."""

    attribute: str
    members: Mapping[str, Flags]
    fit: SubgroupFit
    carrier: ResidualCarrier


def describe(simulated: SimulatedQuestion, weights: Floats, breakdowns: Sequence[Subgroups]) -> dict[str, Any]:
    """Return a question's estimated shares and intervals, overall and by subgroup, as plain values for JSON.

    `weights` has shape (n_personas,).
    """
    result = {"reason": simulated.reason, "basis": [full_wording(known) for known in simulated.basis]}
    probabilities, margin = simulated.probabilities, simulated.margin
    if probabilities is None or margin is None:
        return result | NO_SHARES | {"effective_base": 0, "subgroups": []}
    overall = np.average(probabilities, axis=0, weights=weights)
    subgroups = []
    for attribute, members_by_group, fit, carrier in breakdowns:
        carried = carrier.carried(probabilities, members_by_group)
        for group, members in members_by_group.items():
            if members.sum() < SMALLEST_GROUP or not weights[members].any():
                continue
            by_personas = np.average(probabilities[members], axis=0, weights=weights[members])
            shares = np.maximum(by_personas + fit.strength * carried[group], 0)
            shares /= shares.sum()
            # A group has the error of its gap, and more sampling error than the margin already holds.
            noise = max(1 / effective_size(weights[members]) - 1 / effective_size(weights), 0)
            deviations = np.maximum(standard_deviation(shares), standard_deviation(overall))
            wider = np.hypot(margin, Z * deviations * np.sqrt(fit.variance + noise))
            subgroups.append({"attribute": attribute, "group": str(group), **_plain(shares, wider, weights[members])})
    return result | _plain(overall, margin, weights) | {"subgroups": subgroups}


def describe_question(question: Question) -> dict[str, Any]:
    """Return the fields that identify a question in a pilot's results."""
    return {
        "text": question.text,
        "options": list(question.options),
        "context": dict(question.context),
        "compare": question.scenario or None,
    }


def contrasts(questions: Sequence[Mapping[str, Any]], error_correlation: float) -> list[dict[str, Any]]:
    """Return the difference in shares between each wording and the first of its group, with its interval.

    The errors of two estimates have this correlation, since they were made together. Those of real shares have none.
    """
    first_of_group: dict[object, int] = {}
    differences = []
    for index, question in enumerate(questions):
        if not question["compare"] or not question["shares"]:
            continue
        first = first_of_group.setdefault((question["compare"], *question["options"]), index)
        if first == index:
            continue
        asked = [question["asked"], questions[first]["asked"]]
        difference, low, high = newcombe(_shares_and_ends(question), _shares_and_ends(questions[first]))
        if not any(asked):
            low, high = (difference + (end - difference) * np.sqrt(1 - error_correlation) for end in (low, high))
        differences.append(
            {
                "question": index,
                "against": first,
                "asked": all(asked),
                "difference": difference.tolist(),
                "low": low.tolist(),
                "high": high.tolist(),
                "beyond_error": bool((low > 0).any() or (high < 0).any()),
            }
        )
    return differences


def _shares_and_ends(question: Mapping[str, Any]) -> Floats:
    return np.array([question["shares"], question["low"], question["high"]])


def _plain(shares: Floats, margin: Floats, weights: Floats) -> dict[str, Any]:
    return {
        "shares": shares.tolist(),
        "low": np.maximum(shares - margin, 0).tolist(),
        "high": np.minimum(shares + margin, 1).tolist(),
        "base": len(weights),
        "effective_base": effective_size(weights),
    }
