"""Writes, criticises and rewrites embedded personas. One greedy search serves all of a respondent's candidates."""

from collections.abc import Sequence

import numpy as np

from narriva.arrays import Flags, Floats
from narriva.embedded.draft import Draft, greedy
from narriva.embedded.sheet import Sheet
from narriva.personas.statements import sentences

_SHARED = 0.85
"""The part of the greedy persona that every candidate opens with."""
_SOFTNESS = 0.25
"""Gumbel noise on a statement's log worth, for each degree of temperature."""
_FAVOUR = 2.0
"""For a statement in a scope that feedback names, and again for one that the persona to build on has."""
_MOST_NAMED = 12
_MOST_TRIED = 24
_LEEWAY = 60
_MISSED = "Missed answers in this scope: "


class Writer:
    def __init__(self, sheet: Sheet, length: int) -> None:
        self.sheet = sheet
        self.greedy, steps = greedy(sheet, length)
        shared = sum(step.used < self.greedy.used * _SHARED for step in steps[:-1])
        self._worth = steps[shared].worth if steps else np.zeros(len(sheet.bases))
        # With little to say, a longer persona would only repeat itself.
        self._opening = Draft(sheet, min(length, self.greedy.used + _LEEWAY))
        for step in steps[:shared]:
            self._opening.write(step.number)

    def write(self, temperature: float, seeds: Sequence[int]) -> list[str]:
        """The first is the greedy persona. The rest end differently."""
        favour = self._favour(self.greedy.numbers)
        others = (self._candidate(favour, temperature, seed) if temperature else str(self.greedy) for seed in seeds[1:])
        return [str(self.greedy), *others]

    def criticise(self, missed: Flags) -> str:
        """Names the scopes in which the most answers, and the largest share of them, were missed."""
        sheet = self.sheet
        misses = (sheet.evidence.members @ missed)[sheet.bases]
        urgency = np.where((sheet.depths == 1) & ~sheet.general, misses**2 / sheet.totals, 0)
        worst = np.argsort(-urgency, kind="stable")[:_MOST_NAMED]
        return "\n".join(_MISSED + sheet.scope(number).name for number in worst if urgency[number])

    def rewrite(self, persona: str, feedback: str, temperature: float, seeds: Sequence[int]) -> list[str]:
        """Ends the persona again, leaning toward what it has and toward the scopes named."""
        sheet = self.sheet
        named = np.zeros(len(sheet.evidence.base_sizes), dtype=bool)
        for line in feedback.splitlines():
            named[sheet.evidence.bases_named(line.removeprefix(_MISSED))] = True
        favour = self._favour(sheet.numbers_of(sentences(persona))) * np.where(named[sheet.bases], _FAVOUR, 1)
        return [self._candidate(favour, temperature, seed) for seed in seeds]

    def _favour(self, numbers: Sequence[int]) -> Floats:
        favour = np.ones(len(self._worth))
        favour[list(numbers)] = _FAVOUR
        return favour

    def _candidate(self, favour: Floats, temperature: float, seed: int) -> str:
        """The ending is ranked by its worth after the opening, without working that out again after each line."""
        noise = np.random.default_rng(seed).gumbel(size=len(favour))
        worth, draft = self._worth * favour * np.exp(_SOFTNESS * temperature * noise), self._opening.copy()
        ending = np.argsort(-worth)[:_MOST_TRIED]
        ending = ending[worth[ending] > 0]
        for number, letters in zip(ending.tolist(), self.sheet.lengths[ending].tolist(), strict=True):
            if letters <= draft.length - draft.used:
                draft.write(number)
        return str(draft)
