"""Writes, criticises and rewrites embedded personas. Candidates share their opening, which is worked out once."""

from collections.abc import Sequence

import numpy as np

from narriva.arrays import Flags, Floats
from narriva.embedded.draft import Draft
from narriva.embedded.sheet import Sheet

_SHARED = 0.55
"""The part of the length that the candidates of one iteration have in common."""
_SOFTNESS = 0.25
"""Gumbel noise on a statement's log worth, for each degree of temperature."""
_NAMED_FAVOUR = 2.0
_MOST_NAMED = 12
_MISSED = "Missed answers in this scope: "


def write(sheet: Sheet, length: int, temperature: float, seeds: Sequence[int]) -> list[str]:
    opening = Draft(sheet, length).fill(length * _SHARED)
    if opening.used < length * _SHARED:
        # With little to say, the opening is the whole persona, and candidates could not differ.
        opening = Draft(sheet, length).fill(opening.used * _SHARED)
    return _complete(opening, temperature, seeds, 1)


def criticise(sheet: Sheet, missed: Flags) -> str:
    """Names the scopes in which the most answers, and the largest share of them, were missed."""
    misses = (sheet.evidence.members @ missed)[sheet.bases]
    urgency = np.where((sheet.depths == 1) & ~sheet.general, misses**2 / sheet.totals, 0)
    worst = np.argsort(-urgency, kind="stable")[:_MOST_NAMED]
    return "\n".join(_MISSED + sheet.scope(number).name for number in worst if urgency[number])


def rewrite(
    sheet: Sheet, persona: str, feedback: str, length: int, temperature: float, seeds: Sequence[int]
) -> list[str]:
    """Keeps the persona's strongest statements, and writes the rest again with an eye on the scopes named."""
    evidence, draft = sheet.evidence, Draft(sheet, length)
    observations = evidence.read(persona)
    rows, pull, effects = evidence.pulls(observations)
    left = sheet.ideal - pull @ evidence.with_traits[rows]
    losses = ((left + effects.T @ evidence.with_traits[rows]) ** 2).sum(axis=1) - left @ left
    numbers = [(number, loss) for seen, loss in zip(observations, losses, strict=True) for number in sheet.find(seen)]
    ranked = sorted(numbers, key=lambda pair: (not sheet.general[pair[0]], -pair[1] / draft.price[pair[0]]))
    kept = [number for number, _ in ranked if draft.used < len(persona) * _SHARED and draft.write(number)]
    if kept:
        draft.suppose(kept)
    named = [evidence.bases_named(line.removeprefix(_MISSED)) for line in feedback.splitlines()]
    favoured = np.isin(sheet.bases, [base for bases in named for base in bases])
    return _complete(draft, temperature, seeds, np.where(favoured, _NAMED_FAVOUR, 1))


def _complete(opening: Draft, temperature: float, seeds: Sequence[int], favour: Floats | float) -> list[str]:
    noises = (np.random.default_rng(seed).gumbel(size=len(opening.price)) for seed in seeds)
    return [str(opening.copy().fill(opening.length, favour * np.exp(_SOFTNESS * temperature * n))) for n in noises]
