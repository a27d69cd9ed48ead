"""A request to a model, and what came back."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

from narriva.seeds import digest
from narriva.text import count_tokens

_FRAMING = 12
"""Tokens that a chat format puts around two messages."""
_MOST_FRAMING = 100


@dataclass(frozen=True)
class Call:
    stage: str
    system: str
    user: str
    temperature: float
    max_tokens: int
    rollout: int
    """Tells apart calls that are otherwise the same: candidates, and further attempts."""
    full_reply: str = ""
    """A placeholder as long as the longest reply that was asked for. Estimates use it."""
    schema: dict[str, Any] | None = None

    def key(self, model: str) -> str:
        return digest(model, self.system, self.user, float(self.temperature), self.rollout)

    @property
    def likely_input_tokens(self) -> int:
        return count_tokens(self.system) + count_tokens(self.user) + _FRAMING

    @property
    def most_input_tokens(self) -> int:
        """No tokenizer makes more than one token of a byte."""
        return len(self.system.encode()) + len(self.user.encode()) + _MOST_FRAMING


class Reply(NamedTuple):
    text: str
    finish: str = "stop"
    """Or `length`, `refused`, or `overflow` where the prompt did not fit."""


class Tokens(NamedTuple):
    input: int
    output: int
    """Reasoning included."""
    cache_read: int = 0
    cache_write: int = 0


class Applied(NamedTuple):
    """The settings that really went to the model."""

    temperature: float | None
    max_tokens: int
    schema: bool


class Outcome(NamedTuple):
    reply: Reply
    tokens: Tokens | None
    """None where the server did not say."""
    served_by: str = ""


def outcome_of(response: Any) -> Outcome:
    """From a `dspy.lm15.Response`."""
    parts, usage = response.message.parts, response.usage
    refused = response.finish_reason not in ("stop", "length") or any(part.type == "refusal" for part in parts)
    # A reply to a schema of choices arrives already parsed.
    texts = (
        json.dumps(part.value) if part.type == "data" else part.text for part in parts if part.type in ("text", "data")
    )
    text = "".join(texts).encode(errors="replace").decode()
    tokens = None
    if usage.input_tokens and usage.output_tokens is not None:
        # Some servers count reasoning in the total alone.
        output = max(usage.output_tokens, (usage.total_tokens or 0) - usage.input_tokens)
        tokens = Tokens(usage.input_tokens, output, usage.cache_read_tokens or 0, usage.cache_write_tokens or 0)
    return Outcome(Reply(text, "refused" if refused else response.finish_reason), tokens, response.model)
