"""Turns each persona's probabilities into shares with intervals: overall, by subgroup, and side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from narriva.arrays import Flags, Floats
from narriva.metrics.population import SMALLEST_GROUP, effective_size, newcombe
from narriva.pilots import intervals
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
    known: bool = False
    reason: str | None = None
    """Why there is no prediction, or no measured margin."""


def describe(
    simulated: SimulatedQuestion, weights: Floats, groups: Mapping[str, Mapping[str, Flags]]
) -> dict[str, Any]:
    """Return a question's shares and intervals, overall and by subgroup, as plain values for JSON.

    `weights` has shape (n_personas,). `groups` gives, for each attribute, a mask of each group's members.
    """
    result = describe_question(simulated.question) | {"known": simulated.known, "reason": simulated.reason}
    if simulated.probabilities is None:
        return result | NO_SHARES | {"effective_base": 0, "subgroups": []}
    subgroups = []
    for attribute, members_by_group in groups.items():
        for group, members in members_by_group.items():
            if members.sum() >= SMALLEST_GROUP and weights[members].any():
                subgroups.append({"attribute": attribute, "group": str(group), **_shares(simulated, weights, members)})
    everybody = np.ones(len(weights), dtype=bool)
    return result | _shares(simulated, weights, everybody) | {"subgroups": subgroups}


def describe_question(question: Question) -> dict[str, Any]:
    """Return the fields that identify a question in a pilot's results."""
    return {
        "text": question.text,
        "options": list(question.options),
        "context": dict(question.context),
        "compare": question.scenario or None,
    }


def contrasts(questions: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Return the difference in shares between each wording and the first of its group, with its interval.

    `questions` come from `describe`. The errors of two wordings are taken to be independent.
    """
    first_of_group: dict[object, int] = {}
    differences = []
    for index, question in enumerate(questions):
        if not question["compare"] or not question["shares"]:
            continue
        first = first_of_group.setdefault((question["compare"], *question["options"]), index)
        if first == index:
            continue
        difference, low, high = newcombe(_shares_and_ends(question), _shares_and_ends(questions[first]))
        differences.append(
            {
                "question": index,
                "against": first,
                "difference": difference.tolist(),
                "low": low.tolist(),
                "high": high.tolist(),
                "beyond_error": bool((low > 0).any() or (high < 0).any()),
            }
        )
    return differences


def _shares_and_ends(question: Mapping[str, Any]) -> Floats:
    return np.array([question["shares"], question["low"], question["high"]])


def _shares(simulated: SimulatedQuestion, weights: Floats, members: Flags) -> dict[str, Any]:
    """Return the shares, intervals and sample sizes of the personas that `members` marks."""
    assert simulated.probabilities is not None and simulated.margin is not None
    shares = np.average(simulated.probabilities[members], axis=0, weights=weights[members])
    size = effective_size(weights[members])
    # A subgroup has more sampling error than the whole panel, whose error is already in the margin.
    fraction_left_out = max(1 - size / effective_size(weights), 0)
    margin = np.sqrt(simulated.margin**2 + intervals.sampling_margin(shares, size) ** 2 * fraction_left_out)
    return {
        "shares": shares.tolist(),
        "low": np.maximum(shares - margin, 0).tolist(),
        "high": np.minimum(shares + margin, 1).tolist(),
        "base": int(members.sum()),
        "effective_base": size,
    }
