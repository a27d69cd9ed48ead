"""A request to a model, and what came back."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from narriva.seeds import digest
from narriva.storage.calls import Reply
from narriva.text import count_tokens

_LIKELY_FRAMING = 6
"""Tokens that a chat format puts around one message."""
_MOST_FRAMING = 50
_MOST_LETTERS_PER_TOKEN = 12
"""Prose has about four. A server that reports fewer tokens than this allows has not counted them."""


def _as_it_is(reply: Reply) -> str:
    return reply.text


@dataclass(frozen=True)
class Purpose:
    """What the gateway needs to know of a call, beyond the request that DSPy makes."""

    stage: str
    rollout: int = 0
    """Tells apart calls that are otherwise the same: candidates, and further attempts."""
    schema: dict[str, Any] | None = None
    """The JSON schema of the whole reply, for servers that enforce one."""
    placeholder: Callable[[], str] = str
    """Makes a reply as long as the longest that was asked for. An estimate uses it in place of the model's."""
    usable_text: Callable[[Reply], str] = _as_it_is
    """Returns a reply's text, or raises `UnusableReply`."""
    leaves_temperature_open: bool = False
    """Whether nobody chose the call's temperature of 0, so that a model which does badly there may use its own."""


@dataclass(frozen=True)
class Call:
    purpose: Purpose
    system: str
    messages: tuple[Any, ...]
    """Each is a `dspy.lm15.Message`."""
    temperature: float
    max_tokens: int
    sampling: Mapping[str, Any] = field(default_factory=dict)
    """Any further options that a predictor was configured with, such as `top_p`."""
    reasoning_effort: str | None = None
    """As the user set it."""

    @cached_property
    def texts(self) -> list[str]:
        """The text of each message."""
        return ["".join(getattr(part, "text", None) or repr(part) for part in m.parts) for m in self.messages]

    def key(self, model: str) -> str:
        """The hash under which the reply is stored."""
        parts = [model, self.system, *self.texts, float(self.temperature), self.purpose.rollout]
        if self.sampling:
            parts.append(self.sampling)
        if self.reasoning_effort:
            parts.append(self.reasoning_effort)
        return digest(*parts)

    @property
    def likely_input_tokens(self) -> int:
        return sum(count_tokens(text) + _LIKELY_FRAMING for text in (self.system, *self.texts))

    @property
    def most_input_tokens(self) -> int:
        """No tokenizer makes more than one token of a byte."""
        return sum(len(text.encode()) + _MOST_FRAMING for text in (self.system, *self.texts))


class Tokens(NamedTuple):
    input: int
    output: int
    """Reasoning included."""
    cache_read: int = 0
    cache_write: int = 0


class Outcome(NamedTuple):
    reply: Reply
    tokens: Tokens | None
    """None where the server did not say, or said what cannot be true."""
    served_by: str = ""


OVERFLOW = Outcome(Reply("", "overflow"), Tokens(0, 0))
BLOCKED = Outcome(Reply("", "refused"), None)
"""A safety filter stopped the call. Providers may bill it, and DSPy passes on no usage."""


def outcome_of(response: Any) -> Outcome:
    """The outcome in a `dspy.lm15.Response`."""
    parts = response.message.parts
    texts = []
    for part in parts:
        if part.type == "text":
            texts.append(part.text)
        elif part.type == "data":
            # A reply to a schema of choices arrives already parsed.
            texts.append(json.dumps(part.value))
    text = "".join(texts).encode(errors="replace").decode()
    finish = response.finish_reason
    if finish not in ("stop", "length") or any(part.type == "refusal" for part in parts):
        finish = "refused"
    reply = Reply(text, finish)
    return Outcome(reply, _tokens_of(response.usage, reply), response.model)


def _tokens_of(usage: Any, reply: Reply) -> Tokens | None:
    if not usage.input_tokens or usage.output_tokens is None:
        return None
    # Some servers count reasoning in the total alone.
    output = max(usage.output_tokens, (usage.total_tokens or 0) - usage.input_tokens)
    has_written = bool(reply.text) or reply.finish == "length"
    if has_written and output <= len(reply.text) // _MOST_LETTERS_PER_TOKEN:
        return None
    return Tokens(usage.input_tokens, output, usage.cache_read_tokens or 0, usage.cache_write_tokens or 0)
