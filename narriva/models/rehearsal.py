"""Stands in for every model while a job is estimated: sends nothing, and counts what would be sent."""

from dataclasses import dataclass, field

from narriva.models.calls import Call, Reply, Tokens
from narriva.models.model import Model
from narriva.text import count_tokens


@dataclass
class Estimate:
    """For a run with no early stop, no retries, and replies of the full length."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """None where a price is unknown."""
    most_reasoning_tokens: int = 0
    most_reasoning_cost: float = 0.0
    destinations: list[str] = field(default_factory=list)
    stored_in: list[str] = field(default_factory=list)
    sample_prompt: str = ""


class Rehearsal:
    def __init__(self) -> None:
        self.estimate = Estimate()
        self.weight = 1
        """How many respondents the one being rehearsed stands for."""

    def stop(self) -> None:
        """Nothing is in flight."""

    def fetch(self, respondent: str, model: Model, call: Call) -> Reply:
        estimate, weight = self.estimate, self.weight
        tokens = Tokens(call.likely_input_tokens * weight, count_tokens(call.full_reply) * weight)
        reasoning = Tokens(0, model.reasoning_tokens * weight)
        estimate.calls += weight
        estimate.input_tokens += tokens.input
        estimate.output_tokens += tokens.output
        estimate.most_reasoning_tokens += reasoning.output
        if model.price is None or estimate.cost is None:
            estimate.cost = None
        else:
            estimate.cost += model.price.of(tokens)
            estimate.most_reasoning_cost += model.price.of(reasoning)
        estimate.sample_prompt = estimate.sample_prompt or f"{call.system}\n\n{call.user}"
        return Reply(call.full_reply)
