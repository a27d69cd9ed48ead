"""Finds out, for the price of one or two candidates, whether a search among more is worth buying.

A capable model's first candidate usually reproduces the answers that it was written from. The generation answers then
cannot tell it from a better one, so that a search would only choose by noise.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from narriva.errors import CallFailed
from narriva.optimizers.scoring import Evaluator, Scored, shorter_of_equals
from narriva.programs.prompting import sample
from narriva.surveys.question import Answer

_SAMPLE_SIZE = 12

Generate = Callable[[Sequence[int]], list[str]]
"""Writes up to one candidate for each seed, and at least one."""


class Probed(NamedTuple):
    best: Scored
    """The better of the candidates that were written, scored on a sample of the answers."""
    n_written: int
    is_search_worthwhile: bool


@dataclass(frozen=True)
class Probe:
    good_score: float = 0.75
    """A candidate that gets this share of the sample right is kept."""
    clear_gain: float = 0.3
    """A second candidate that beats the first by this much shows that more of them help."""

    def __call__(
        self, generate: Generate, evaluate: Evaluator, answers: Sequence[Answer], seeds: Sequence[int]
    ) -> Probed:
        """Write one candidate, and a second if the first is poor. `seeds` are those of the first iteration."""
        checked = sample(answers, _SAMPLE_SIZE) if len(answers) >= 2 * _SAMPLE_SIZE else answers
        [first] = evaluate(generate(seeds[:1]), checked)
        if first.score >= self.good_score:
            return Probed(first, n_written=1, is_search_worthwhile=False)
        if len(seeds) == 1:
            # With B = 1, only a revision can mend it.
            return Probed(first, n_written=1, is_search_worthwhile=True)
        try:
            [second] = evaluate(generate(seeds[1:2]), checked)
        except CallFailed:
            # The second was only a chance of something better, and its failed calls are counted.
            return Probed(first, n_written=2, is_search_worthwhile=False)
        best = max(first, second, key=shorter_of_equals)
        has_helped = second.score - first.score >= self.clear_gain
        return Probed(best, n_written=2, is_search_worthwhile=has_helped and best.score < self.good_score)


# An estimate's two cases, which do not depend on any score.
ALWAYS_SEARCH = Probe(good_score=math.inf, clear_gain=-math.inf)
KEEP_THE_FIRST = Probe(good_score=0)
