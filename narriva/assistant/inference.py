"""The gate's last step: acts on a prediction, where predictions as confident have proved right often enough."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from narriva import selective
from narriva.arrays import Floats
from narriva.assistant.decision import ANSWER, INFERENCE, Decision, asking, settled
from narriva.assistant.learning import Knowledge
from narriva.flows.meanings import Meaning
from narriva.selective import Kind
from narriva.surveys.question import Question
from narriva.text import fold

_WITHHOLDING_SLACK = 2
"""A wrong withholding costs the person less than a wrong grant, so it may be this many times as common."""


class Forecaster(Protocol):
    name: str

    def predict(self, knowledge: Knowledge, questions: Sequence[Question]) -> list[Floats]: ...

    def explain(self, knowledge: Knowledge, question: Question, choice: int) -> list[str]: ...

    def threshold(self, knowledge: Knowledge, target: float, kind: Kind, *, new: bool) -> float | None: ...


class EmbeddedForecaster:
    name = "embedded"

    def predict(self, knowledge: Knowledge, questions: Sequence[Question]) -> list[Floats]:
        return knowledge.engine.predict(knowledge.statements, questions)

    def explain(self, knowledge: Knowledge, question: Question, choice: int) -> list[str]:
        return knowledge.engine.reasons(knowledge.statements, [question], [choice])[0]

    def threshold(self, knowledge: Knowledge, target: float, kind: Kind, *, new: bool) -> float | None:
        return knowledge.threshold(target, kind, new=new)


class Verdict(NamedTuple):
    outcome: Meaning
    """`ASK` unless the prediction is confident enough to act on."""
    confidence: float
    reason: str
    likeliest: int | None = None
    """The place of the likeliest option of the first question."""


class Inference:
    def __init__(self, forecaster: Forecaster, accuracy: float) -> None:
        self._forecaster = forecaster
        self._accuracy = accuracy

    def verdict(self, knowledge: Knowledge | None, questions: Sequence[Question]) -> Verdict:
        """What to do about some permission questions that all stand for one request."""
        if reason := _why_not_predict(knowledge, questions[0]):
            return Verdict(Meaning.ASK, 0.0, reason)
        assert knowledge is not None
        probabilities = self._forecaster.predict(knowledge, questions)
        outcome, confidence = selective.leaning(questions, probabilities)
        likeliest = int(probabilities[0].argmax())
        if outcome == Meaning.ASK:
            return Verdict(outcome, confidence, "They would most likely want to be asked.", likeliest)
        kind, target = Kind.GRANT, self._accuracy
        if outcome == Meaning.WITHHOLD:
            kind, target = Kind.WITHHOLDING, max(0.5, 1 - _WITHHOLDING_SLACK * (1 - self._accuracy))
        is_confident, reason = self._judge(knowledge, questions[0], confidence, kind, target)
        return Verdict(outcome if is_confident else Meaning.ASK, confidence, reason, likeliest)

    def first_objection(self, states: Iterable[Knowledge | None], questions: Sequence[Question]) -> Verdict | None:
        """The first verdict that is no grant, if any state of knowledge gives one."""
        verdicts = (self.verdict(knowledge, questions) for knowledge in states)
        return next((verdict for verdict in verdicts if verdict.outcome != Meaning.SHARE), None)

    def decision(self, knowledge: Knowledge | None, verdict: Verdict, question: Question, asked: Question) -> Decision:
        """The verdict on `question`, in the options of `asked`."""
        option = question.option_meaning(verdict.outcome)
        if knowledge and option and verdict.outcome != Meaning.ASK:
            because = self._forecaster.explain(knowledge, question, question.place(option))
            decision = settled(asked, verdict.outcome, verdict.reason, INFERENCE, because, verdict.confidence)
        else:
            likeliest = None if verdict.likeliest is None else question.options[verdict.likeliest]
            decision = replace(asking(verdict.reason), confidence=verdict.confidence, likeliest=likeliest)
        return replace(decision, engine=self._forecaster.name)

    def answer_other(self, knowledge: Knowledge | None, question: Question, allowed: Sequence[str]) -> Decision:
        """Answer a question that is no permission, with one of the `allowed` options."""
        if reason := _why_not_predict(knowledge, question):
            return asking(reason)
        assert knowledge is not None
        [probabilities] = self._forecaster.predict(knowledge, [question])
        choice, confidence = int(probabilities.argmax()), float(probabilities.max())
        is_confident, reason = self._judge(knowledge, question, confidence, Kind.OTHER, self._accuracy)
        guess = replace(
            asking(reason), confidence=confidence, likeliest=question.options[choice], engine=self._forecaster.name
        )
        answer = next((option for option in allowed if fold(option) == question.labels[choice]), None)
        if not is_confident:
            return guess
        if answer is None:
            return replace(guess, reason="Their likeliest answer is not offered, or may not be given for them.")
        because = self._forecaster.explain(knowledge, question, choice)
        return replace(guess, action=ANSWER, answer=answer, because=because, basis=INFERENCE)

    def _judge(
        self, knowledge: Knowledge, question: Question, confidence: float, kind: Kind, target: float
    ) -> tuple[bool, str]:
        """Whether the confidence is enough, and a sentence that says so."""
        needed = self._forecaster.threshold(knowledge, target, kind, new=knowledge.engine.is_new(question))
        if needed is None:
            return False, f"No confidence has proved {target:.0%} right on questions of this kind."
        if confidence < needed:
            return False, f"A confidence of {needed:.3f} is needed to be {target:.0%} right."
        return True, f"At this confidence, {target:.0%} or more were right."


def _why_not_predict(knowledge: Knowledge | None, question: Question) -> str | None:
    if knowledge is None or not knowledge.is_enough:
        return "Too little is known about them."
    return knowledge.engine.why_unrelated(question)
