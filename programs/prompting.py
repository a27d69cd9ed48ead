"""How a language model is asked, in each preset. `optimizers.presets` has the other half: how the loop is run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from narriva.programs.guess import Guess
from narriva.programs.limits import is_copy, shorten
from narriva.seeds import generator
from narriva.settings import DEFAULT_PRESET, PAPER_PRESET
from narriva.surveys.question import Answer

Item = TypeVar("Item")
QUESTIONS_PER_CALL = 60
_MOST_MISSES_SHOWN = 16


@dataclass(frozen=True)
class Prompting:
    questions_per_call: int
    asks_for_percentages: bool
    """Otherwise the model gives one answer, which gets probability 1."""
    rejects: Callable[[str, Sequence[Answer]], bool]
    """Given a candidate and the generation answers, whether to throw it away."""
    cut: Callable[[str, int], str]
    """Brings a persona or feedback within a length."""
    shown_to_feedback: Callable[[Sequence[Guess]], list[Guess]]


def sample(items: Sequence[Item], size: int) -> list[Item]:
    """At most `size` of the items, in their order. The same number of items always gives the same places."""
    places = generator(len(items)).permutation(len(items))[:size]
    return [items[place] for place in sorted(places)]


def _some_misses(guesses: Sequence[Guess]) -> list[Guess]:
    return sample([guess for guess in guesses if guess.missed], _MOST_MISSES_SHOWN)


PROMPTING = {
    DEFAULT_PRESET: Prompting(
        questions_per_call=QUESTIONS_PER_CALL,
        asks_for_percentages=True,
        rejects=is_copy,
        cut=shorten,
        shown_to_feedback=_some_misses,
    ),
    PAPER_PRESET: Prompting(
        questions_per_call=1,
        asks_for_percentages=False,
        rejects=lambda candidate, answers: False,
        cut=lambda text, length: text,
        shown_to_feedback=list,
    ),
}
