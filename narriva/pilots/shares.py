"""Turns each persona's probabilities into shares with intervals: overall, by subgroup, and side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from narriva.arrays import Flags, Floats
from narriva.metrics.population import SMALLEST_GROUP, effective_size, newcombe
from narriva.pilots import intervals
from narriva.surveys.question import Question


@dataclass(frozen=True, eq=False)
class Simulated:
    question: Question
    chances: Floats | None
    """Personas by options, unless the engine can say nothing."""
    reach: Floats | None = None
    known: bool = False
    reason: str | None = None


def described(own: Simulated, weights: Floats, groups: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    question = own.question
    found: dict[str, Any] = {
        "text": question.text,
        "options": list(question.options),
        "context": dict(question.context),
    }
    found |= {"compare": question.scenario or None, "known": own.known, "reason": own.reason}
    if own.chances is None:
        return found | dict.fromkeys(("shares", "low", "high")) | {"base": 0, "effective_base": 0, "subgroups": []}
    members = (
        (name, str(group), np.array(values) == group)
        for name, values in groups.items()
        for group in dict.fromkeys(values)
        if group
    )
    subgroups = [
        {"attribute": name, "group": group, **_shares(own, weights, rows)}
        for name, group, rows in members
        if rows.sum() >= SMALLEST_GROUP and weights[rows].any()
    ]
    return found | _shares(own, weights, np.ones(len(weights), dtype=bool)) | {"subgroups": subgroups}


def contrasts(questions: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Each wording against the first of its group. Their errors are taken as independent."""
    firsts: dict[object, int] = {}
    found = []
    for place, own in enumerate(questions):
        if (
            own["compare"]
            and own["shares"]
            and (first := firsts.setdefault((own["compare"], *own["options"]), place)) != place
        ):
            gap, low, high = newcombe(*(np.array([q["shares"], q["low"], q["high"]]) for q in (own, questions[first])))
            ends = {"difference": gap.tolist(), "low": low.tolist(), "high": high.tolist()}
            found.append(
                {"question": place, "against": first, **ends, "beyond_error": bool((low > 0).any() or (high < 0).any())}
            )
    return found


def _shares(own: Simulated, weights: Floats, rows: Flags) -> dict[str, Any]:
    """A part of the panel has sampling error of its own, on top of the whole's."""
    assert own.chances is not None and own.reach is not None
    shares, size = np.average(own.chances[rows], axis=0, weights=weights[rows]), effective_size(weights[rows])
    extra = intervals.sampling(shares, size) ** 2 * max(1 - size / effective_size(weights), 0)
    reach = np.sqrt(own.reach**2 + extra)
    low, high = np.maximum(shares - reach, 0), np.minimum(shares + reach, 1)
    return {
        "shares": shares.tolist(),
        "low": low.tolist(),
        "high": high.tolist(),
        "base": int(rows.sum()),
        "effective_base": size,
    }
