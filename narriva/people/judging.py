"""Whether to answer for a person, or to ask them. Every doubt ends in asking."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from narriva import selective
from narriva.arrays import Floats
from narriva.embedded.bases import Observation
from narriva.embedded.engine import Engine
from narriva.personas.rules import Rule, enforce
from narriva.surveys.question import Question
from narriva.text import fold

ANSWER, ASK = "answer", "ask"
FEWEST_ANSWERS = 5
_MOST_LINES = 3
Predict = Callable[[Question], tuple[Floats, list[str]]]


@dataclass(frozen=True)
class Decision:
    """With the action `ask` there is no answer, so that a caller who forgets to look at the action grants nothing."""

    action: str
    answer: str | None = None
    confidence: float = 0.0
    because: list[str] = field(default_factory=list)
    """Lines of the persona."""
    reason: str = ""
    """Why it asks, or why it need not."""
    likeliest: str | None = None
    engine: str = "embedded"


class Judge:
    def __init__(self, engine: Engine | None, statements: str, rules: Sequence[Rule], trials: Floats) -> None:
        self.engine, self.statements, self.rules = engine, statements, rules
        self.threshold = lru_cache(maxsize=16)(lambda target, new: selective.threshold(trials, target, new=new))

    @cached_property
    def seen(self) -> list[Observation]:
        return self.engine.evidence.read(self.statements) if self.engine else []

    def decide(self, asked: Question, target: float, predict: Predict | None = None) -> Decision:
        """`predict` stands in for the embedded engine's probabilities and reasons."""
        question, offered = self.on_known_scale(asked)
        covering = [rule for rule in self.rules if rule.covers(asked)]
        if unclear := [rule.line for rule in covering if rule.option(asked) is None]:
            return Decision(
                ASK, because=unclear, reason="A rule of theirs covers this, but names none of these options."
            )
        ruled, lines = enforce(covering, asked, np.ones(len(asked.options)) / len(asked.options))
        if ruled.max() == 1:
            return _final(asked.options[ruled.argmax()], 1.0, lines, "A rule of theirs settles it.")
        if any(rule.always for rule in covering if rule.line in lines):
            return Decision(ASK, because=lines, reason="Their rules disagree.")
        if reason := self._unfit(question):
            return Decision(ASK, reason=reason)
        chances, because = (predict or self.predict)(question)
        top = int(chances.argmax())
        guess = Decision(ASK, None, float(chances[top]), because, likeliest=offered[top] or question.options[top])
        if reason := self._doubt(question, top, guess, target):
            return replace(guess, reason=reason)
        if offered[top] is None or not ruled[asked.place(str(offered[top]))]:
            return replace(guess, reason="Their likeliest answer is not offered, or a rule of theirs forbids it.")
        return _final(
            str(offered[top]), guess.confidence, because, f"At this confidence, {target:.0%} or more were right."
        )

    def predict(self, question: Question) -> tuple[Floats, list[str]]:
        assert self.engine is not None
        [chances] = self.engine.predictor.predict(self.seen, [question])
        [lines] = self.engine.predictor.reasons(self.seen, [question], [top := int(chances.argmax())])
        # The lines that speak of this very question come first, then those that move the answer most.
        moving = [own for line in lines for own in self.seen if own.line == line]
        backing = [own.line for own in (*self._bearing(question), *moving) if self._lead(own) == question.labels[top]]
        return chances, list(dict.fromkeys(backing))[:_MOST_LINES]

    def on_known_scale(self, asked: Question) -> tuple[Question, list[str | None]]:
        """The question with all the options that people had, and for each the asker's option that stands for it.

        Leaving out "ask me" must not make the rest look certain. A plain "No" stands for "No, never share".
        """
        for scale in self.engine.scales if self.engine and asked.scale not in self.engine.scales else ():
            options = self.engine.scales[scale]  # type: ignore[union-attr]
            names = [
                next((name for name in (fold(o), fold(o).split(",")[0]) if name in asked.scale), None) for o in options
            ]
            if asked.scale <= set(names):
                return replace(asked, options=options), [name and asked.options[asked.place(name)] for name in names]
        return asked, list(asked.options)

    def _unfit(self, question: Question) -> str | None:
        if self.engine is None or max((own.total for own in self.seen), default=0) < FEWEST_ANSWERS:
            return "Too little is known about them."
        return self.engine.why_unrelated(question)

    def _doubt(self, question: Question, top: int, guess: Decision, target: float) -> str | None:
        assert self.engine is not None
        if selective.defers(question.options[top]):
            return "They would most likely want to be asked."
        if not guess.because:
            return "No line of their persona bears on this."
        narrowest = next((own for own in self._bearing(question) if own.line not in self._general), None)
        if narrowest and self._lead(narrowest) != question.labels[top]:
            return f"The evidence conflicts: {narrowest.line}"
        if (needed := self.threshold(target, self.engine.is_new(question))) is None:
            return f"No confidence has proved {target:.0%} right on questions of this kind."
        return (
            f"A confidence of {needed:.3f} is needed to be {target:.0%} right." if guess.confidence < needed else None
        )

    def _bearing(self, question: Question) -> list[Observation]:
        """The statements whose scope holds the question, narrowest first. For a new one, only the general ones do."""
        assert self.engine is not None
        evidence, index = self.engine.evidence, self.engine.predictor.known.find(question)
        found = (own for own in self.seen if own.line in self._general or index in evidence.questions_of[own.base])
        return sorted(found, key=lambda own: evidence.base_sizes[own.base])

    @cached_property
    def _general(self) -> set[str]:
        assert self.engine is not None
        return {own.line for own in self.seen if own.base in self.engine.evidence.bases_named("")}

    def _lead(self, statement: Observation) -> str:
        assert self.engine is not None
        return fold(self.engine.evidence.labels[statement.lead])


def _final(answer: str, confidence: float, because: list[str], reason: str) -> Decision:
    if selective.defers(answer):
        return Decision(ASK, None, confidence, because, "They want to be asked.", answer)
    return Decision(ANSWER, answer, confidence, because, reason, answer)
