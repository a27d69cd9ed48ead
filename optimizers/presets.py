"""The loop's collaborators, by default and as in the paper. `programs.prompting` has how the model is asked in each."""

from collections.abc import Callable
from dataclasses import dataclass

from narriva.optimizers.scoring import Scored, Scorer, earlier_of_equals, race, score_all, shorter_of_equals
from narriva.optimizers.stopping import Stop, no_gain
from narriva.settings import DEFAULT_PRESET, PAPER_PRESET


@dataclass(frozen=True)
class Preset:
    probes: bool
    """Whether `early_stop` tries one or two candidates before it buys a search. See `probing.py`."""
    scorer: Scorer
    """Used where predictions are costly. Otherwise every candidate is scored in full."""
    early_stops: tuple[Stop, ...]
    """What `early_stop` adds to stopping at a perfect score."""
    rank: Callable[[Scored], tuple[float, ...]]
    """The best candidate has the highest."""
    needs_a_model: bool
    blends: bool
    """Whether a panel mixes the embedded engine into a model's predictions."""
    share_transferred: float
    """The share of personas, best fitting first, that answer another survey's questions in `cross-study`."""


PRESETS = {
    DEFAULT_PRESET: Preset(
        probes=True,
        scorer=race,
        early_stops=(no_gain,),
        rank=shorter_of_equals,
        needs_a_model=False,
        blends=True,
        share_transferred=1,
    ),
    PAPER_PRESET: Preset(
        probes=False,
        scorer=score_all,
        early_stops=(),
        rank=earlier_of_equals,
        needs_a_model=True,
        blends=False,
        share_transferred=0.5,
    ),
}
