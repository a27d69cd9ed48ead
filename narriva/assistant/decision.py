"""What the gate returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from narriva.flows.meanings import Meaning, is_ambiguous_answer
from narriva.surveys.question import Question

ANSWER, ASK = "answer", "ask"
RULE, EARLIER_ANSWER, INFERENCE = "rule", "earlier answer", "inference"


@dataclass(frozen=True)
class Decision:
    """Share only if `outcome` is "share". When it asks there is no answer, so a careless caller grants nothing."""

    action: str
    """Either "answer" or "ask"."""
    answer: str | None = None
    """One of the caller's options."""
    confidence: float = 0.0
    because: list[str] = field(default_factory=list)
    """The rules, the earlier answer, or the lines of the persona behind it."""
    reason: str = ""
    """Why it asks, or why it need not."""
    likeliest: str | None = None
    engine: str = "embedded"
    outcome: str | None = None
    """Either "share" or "withhold", or None when it asks or the question is no permission."""
    basis: str | None = None
    """The step that settled it: "rule", "earlier answer" or "inference"."""


def asking(reason: str, basis: str | None = None, because: Sequence[str] = ()) -> Decision:
    return Decision(ASK, reason=reason, basis=basis, because=list(because))


def settled(
    asked: Question, outcome: Meaning, reason: str, basis: str, because: Sequence[str], confidence: float = 1.0
) -> Decision:
    """A decision to share or withhold, in the caller's own options. If none of them means that, it asks."""
    option = asked.option_meaning(outcome)
    if option is None or is_ambiguous_answer(asked.text, option):
        return asking(f"They would {outcome}, but none of these options plainly means that.", basis, because)
    return Decision(ANSWER, option, confidence, list(because), reason, option, outcome=str(outcome), basis=basis)
