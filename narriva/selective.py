"""When a prediction is confident enough to act on."""

import re

import numpy as np
from scipy.special import betaincinv

from narriva.arrays import Floats
from narriva.surveys.question import Question
from narriva.text import fold

_DOUBT = 0.1
"""The chance allowed that the true accuracy lies below the bound."""
_CLUSTERING = (1.0, 2.0)
"""How many trials count as one, for known and for new questions. New ones come from few scenarios."""
_DEFERS = re.compile(
    r"\b(ask|prompt|check with|confirm with|notify) (me|first|each|every|again|before)\b|^ask$|depends|not sure"
    r"|don'?t know"
)


def defers(label: str) -> bool:
    """Whether an option leaves the decision to the person, as "ask me next time" does."""
    return bool(_DEFERS.search(fold(label))) and not re.search(r"(don'?t|not|never|without) ask", fold(label))


def trial(question: Question, chances: Floats, choice: int, *, new: bool) -> list[tuple[float, bool, bool]]:
    """The confidence, whether it was right, and whether the question was new; unless they would be asked anyway."""
    top = int(chances.argmax())
    return [(float(chances[top]), top == int(choice), new)] * (not defers(question.options[top]))


def threshold(trials: Floats, target: float, *, new: bool) -> float | None:
    """The lowest confidence above which a Clopper-Pearson bound on past trials reaches the target accuracy."""
    own = trials[trials[:, 2] == new]
    confidence, right = own[np.argsort(-own[:, 0], kind="stable"), :2].T
    hits, misses = np.cumsum(right) / _CLUSTERING[new], np.cumsum(1 - right) / _CLUSTERING[new]
    enough = np.flatnonzero(betaincinv(hits + 1e-9, misses + 1, _DOUBT) >= target)
    return float(confidence[enough[-1]]) if len(enough) else None
