"""Lets a subgroup's estimate use its attribute, which no persona holds.

A *gap* is a group's share less everybody's. On known questions, the real gaps can be set against the personas'. What
the personas miss there, the *residual*, is carried to a new question from the known options that move with its own.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from narriva.arrays import Flags, Floats
from narriva.embedded.engine import Engine
from narriva.metrics.population import SMALLEST_GROUP
from narriva.surveys.survey import Survey

_MOST_KNOWN = 120
_MOST_PERSONAS = 2_000
_RELATED_OPTIONS = 12
_HALF_TRUSTED_BASE = 20
_PRIOR_STRENGTH, _PRIOR_PRECISION, _MOST_STRENGTH = 0.7, 4.0, 1.5
_UNMEASURED_VARIANCE = 0.04
"""Where the audit had no subgroup to check, a gap is taken to be off by about 10 points on an even share."""
_LEAST_VARIANCE = 0.02


class SubgroupFit(NamedTuple):
    """What the audit found for one attribute."""

    strength: float = _PRIOR_STRENGTH
    """The weight of the carried residuals."""
    variance: float = _UNMEASURED_VARIANCE
    """Of the error in a gap beyond sampling noise, as a fraction of the variance of one answer."""


class GapMiss(NamedTuple):
    """One group on one hidden question. Each array has shape (n_options,), in standard deviations of one answer."""

    missed: Floats
    """The real gap less the personas'."""
    carried: Floats
    noise: float
    """The sampling variance of the real gap."""


def standard_deviation(shares: Floats) -> Floats:
    """Return the standard deviation of one answer, kept above zero for shares of 0 and 1."""
    return np.asarray(np.sqrt(shares * (1 - shares) + _LEAST_VARIANCE))


def members_by_group(survey: Survey, attribute: str, rows: Sequence[int] | slice = slice(None)) -> dict[str, Flags]:
    """Return a mask of each group's members among these rows."""
    values = np.array(survey.attributes[attribute])[rows]
    return {group: values == group for group in survey.groups(attribute)}


class ResidualCarrier:
    def __init__(self, known: Survey, engine: Engine | None, statements: Mapping[str, str]) -> None:
        """`statements` are by respondent, in the order of the rows that `carried` is given."""
        names = list(statements)
        self._places = np.unique(np.linspace(0, len(names) - 1, min(len(names), _MOST_PERSONAS)).astype(int))
        self._residuals: Floats | None = None
        bases = (known.answers >= 0).sum(axis=0)
        best_answered = np.isin(np.arange(len(bases)), np.argsort(-bases, kind="stable")[:_MOST_KNOWN])
        people = known.taking(np.array([known.rows[names[place]] for place in self._places]))
        people = people.asking(best_answered & (bases >= SMALLEST_GROUP))
        if engine is None or not people.questions:
            return
        predicted = np.array(
            [np.concatenate(engine.predict(statements[name], people.questions)) for name in people.respondents]
        )
        self._weights = (people.answers >= 0)[:, people.cells.owner] * people.weighting[:, None]
        residuals = (people.indicators.toarray() - predicted) / standard_deviation(predicted.mean(axis=0))
        self._residuals = residuals - (self._weights * residuals).sum(axis=0) / (self._weights.sum(axis=0) + 1e-12)
        self._standardised = _standardised(predicted)

    def carried(self, probabilities: Floats, groups: Mapping[str, Flags]) -> dict[str, Floats]:
        """Return what each group adds to one question's shares. `probabilities` has shape (n_personas, n_options)."""
        if self._residuals is None:
            return {group: np.zeros(probabilities.shape[1]) for group in groups}
        correlations = _standardised(probabilities[self._places]).T @ self._standardised / len(self._places)
        related = np.argsort(-np.abs(correlations), axis=1, kind="stable")[:, :_RELATED_OPTIONS]
        signed = np.take_along_axis(correlations, related, axis=1)
        deviations = standard_deviation(probabilities.mean(axis=0))
        shifts = {}
        for group, members in groups.items():
            rows = members[self._places]
            weights, residuals = self._weights[:, related][rows], self._residuals[:, related][rows]
            bases = (weights > 0).sum(axis=0)
            # The answers of fewer people than may be shown leave no trace.
            trust = bases / (bases + _HALF_TRUSTED_BASE) * (bases >= SMALLEST_GROUP)
            means = (weights * residuals).sum(axis=0) / (weights.sum(axis=0) + 1e-12)
            shift = deviations * (signed * trust * means).mean(axis=1)
            shifts[group] = shift - deviations * shift.sum() / deviations.sum()
        return shifts


def gap_misses(
    real: Survey, rows: Sequence[int], probabilities: Floats, carrier: ResidualCarrier, attribute: str
) -> list[GapMiss]:
    """Set predicted gaps against the same people's real ones. `probabilities` has shape (n_rows, n_cells)."""
    groups, misses = members_by_group(real, attribute, rows), []
    for answers, cells in zip(real.answers[rows].T, real.cells.slices(), strict=True):
        predicted, weights = probabilities[:, cells], real.weighting[rows] * (answers >= 0)
        if not weights.any():
            continue
        errors = np.eye(predicted.shape[1])[answers] - predicted
        errors -= np.average(errors, axis=0, weights=weights)
        deviations = standard_deviation(predicted.mean(axis=0))
        spread = float(np.average((errors / deviations) ** 2, axis=0, weights=weights).mean())
        for group, carried in carrier.carried(predicted, groups).items():
            in_group = weights * groups[group]
            if SMALLEST_GROUP <= np.count_nonzero(in_group) < np.count_nonzero(weights):
                shares_of_gap = in_group / in_group.sum() - weights / weights.sum()
                noise = max(spread * float(shares_of_gap @ shares_of_gap), 1e-9)
                misses.append(GapMiss(shares_of_gap @ errors / deviations, carried / deviations, noise))
    return misses


def fit(misses: Sequence[GapMiss]) -> SubgroupFit:
    """Learn how far to trust the carried residuals, and how large an error remains."""
    if len(misses) < 2:
        return SubgroupFit()
    noise = np.array([miss.noise for miss in misses])
    agreement = np.array([np.mean(miss.missed * miss.carried) for miss in misses])
    size = np.array([np.mean(miss.carried**2) for miss in misses])
    strength = (agreement @ (1 / noise) + _PRIOR_PRECISION * _PRIOR_STRENGTH) / (size @ (1 / noise) + _PRIOR_PRECISION)
    strength = float(np.clip(strength, 0, _MOST_STRENGTH))
    excess = np.array([np.mean((miss.missed - strength * miss.carried) ** 2) for miss in misses]) - noise
    weights = (1 / noise) / (1 / noise).sum()
    mean = float(weights @ excess)
    # Few people are audited, so the variance is taken at one standard error above its estimate.
    return SubgroupFit(strength, max(mean, 0) + float(np.linalg.norm(weights * (excess - mean))))


def _standardised(values: Floats) -> Floats:
    """Each column with mean 0 and variance 1, or near 0 throughout if it hardly varies."""
    return np.asarray((values - values.mean(axis=0)) / (values.std(axis=0) + 1e-3))
