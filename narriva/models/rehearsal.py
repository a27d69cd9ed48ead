"""Stands in for every model while a job is estimated: it sends nothing, and counts what would be sent."""

from collections.abc import Iterator
from contextlib import contextmanager

from narriva.models.calls import Call, Tokens
from narriva.models.model import Model
from narriva.models.transport import Transport
from narriva.storage.calls import Charge, Reply
from narriva.text import count_tokens


class Rehearsal(Transport):
    def __init__(self, *, is_worst_case: bool = True) -> None:
        self.is_worst_case = is_worst_case
        """Whether every loop runs to its end. Otherwise a first candidate is kept wherever it may be."""
        self.calls = 0
        self.input_tokens = 0
        self.output_tokens = 0
        self.cost: float | None = 0.0
        self.reasoning_tokens = 0
        self.reasoning_cost = 0.0
        self.sample_prompt = ""
        self._repeats = 1

    @contextmanager
    def repeated(self, times: int) -> Iterator[None]:
        """Count each call within so many times, as when one respondent stands for many."""
        before = self._repeats
        self._repeats *= times
        try:
            yield
        finally:
            self._repeats = before

    def fetch(self, respondent: str, model: Model, call: Call) -> tuple[Reply, Charge]:
        reply = Reply(call.purpose.placeholder())
        charge = model.charge(Tokens(call.likely_input_tokens, count_tokens(reply.text)))
        reasoning = model.charge(Tokens(0, model.reasoning_tokens))
        self.calls += self._repeats
        self.input_tokens += self._repeats * charge.input_tokens
        self.output_tokens += self._repeats * charge.output_tokens
        self.reasoning_tokens += self._repeats * reasoning.output_tokens
        self.reasoning_cost += self._repeats * (reasoning.cost or 0)
        if charge.cost is None or self.cost is None:
            self.cost = None
        else:
            self.cost += self._repeats * charge.cost
        self.sample_prompt = self.sample_prompt or "\n\n".join([call.system, *call.texts])
        return reply, charge
