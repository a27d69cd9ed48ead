"""One model as the gateway sees it: where it is, what it costs, and which settings it takes."""

import json
import re
from dataclasses import replace
from functools import cached_property
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from dspy.adapters import Prompt
from dspy.lm15 import AnthropicLM, Config, Message, Reasoning, Request

from narriva.models.calls import Call, Tokens
from narriva.models.connection import Connection
from narriva.models.dspy_internals import build_request
from narriva.models.ollama import OllamaModel, was_cut
from narriva.models.prices import Price
from narriva.models.routes import route_of
from narriva.settings import LM, Settings, without_secrets
from narriva.storage.calls import Applied, Charge

_SELF_HOSTED = ("ollama", "vllm")
_OPENAI_HOSTS = ("openai", "azure")
_REASONING_TOKENS = 8_000
_REASONING_TOKENS_BY_EFFORT = {"medium": 9_000, "high": 17_000, "xhigh": 25_000, "max": 33_000}
"""A little above what DSPy lets a model think at each effort, where the provider takes that as a number."""
_LOOPS_WHEN_COLD = re.compile(r"gemini-([3-9]|\d\d)\b")
"""Google advises temperature 1 from Gemini 3 on, since these models may repeat themselves below it."""
_SHORTEST_KEY = 7
"""A shorter one is a placeholder, such as "none"."""


class Model:
    def __init__(self, lm: LM, settings: Settings) -> None:
        self.route = route = route_of(lm)
        self.lm = lm
        self.name: str = lm.model
        self.provider = route.provider
        self.wire_name = route.wire_name
        self.address = without_secrets(route.address)
        self.timeout: float = lm.kwargs.get("timeout", settings.timeout)
        # Prompts for a server on this machine must not leave it by way of HTTP_PROXY.
        self.connection = Connection(lm, route, self.timeout, use_proxy=not _is_loopback(self.address))
        self._settings = settings
        self._catalog = {} if self.provider in _SELF_HOSTED else route.catalog
        self._keys = [key for key in route.keys if len(key) >= _SHORTEST_KEY]
        self._longest_reply: int = self._catalog.get("max_output_tokens") or 1_000_000
        self._configured_max_tokens: int = lm.kwargs.get("max_tokens") or lm.kwargs.get("max_completion_tokens") or 0

        # Another provider's name at a loopback address may be a proxy, and Ollama passes its "cloud" models on.
        self._seems_local = (
            self.provider in _SELF_HOSTED and _is_loopback(self.address) and not self.name.casefold().endswith("cloud")
        )
        self.ollama = None
        """Set where an Ollama server on this machine can be asked about the model."""
        if self.provider == "ollama" and self._seems_local and not settings.batch:
            self.ollama = OllamaModel(self.address, self.wire_name)

        self._chosen_effort: str | None = settings.reasoning_effort or lm.kwargs.get("reasoning_effort")
        # Ollama thinks unless it is told not to, which takes minutes on a laptop and most of a small window.
        wants_thinking = settings.reasoning_tokens or "reasoning" in lm.kwargs
        self._default_effort = "none" if self.provider == "ollama" and not wants_thinking else None
        self.takes_temperature = self._catalog.get("supports_sampling_params", not self._reasons_at_one_temperature())
        # A server of one's own turns a schema into a grammar, which small models need. Hosted ones bill it as input.
        self.takes_schema = self.provider in _SELF_HOSTED
        self.declines_storage = self.provider in _OPENAI_HOSTS or route.adapter == "OpenAILM"
        """Whether to send `store=False`. Without it, the Responses API keeps every call."""

    @property
    def is_local(self) -> bool:
        """Whether prompts are known to stay on this machine."""
        return self.ollama.runs_here if self.ollama else self._seems_local

    @cached_property
    def price(self) -> Price | None:
        if self._settings.price or self.is_local:
            return Price.per_million(*(self._settings.price or (0, 0)))
        return Price.listed(self._catalog, batch=bool(self._settings.batch))

    @property
    def reasoning_effort(self) -> str | None:
        return self._chosen_effort or self._default_effort

    @cached_property
    def reasoning_tokens(self) -> int:
        """The room for reasoning in each reply. Some models reason even when they are told not to."""
        if self._settings.reasoning_tokens is not None:
            return max(self._settings.reasoning_tokens, self._thinking_budget)
        if (
            self._is_asked_to_reason
            or self._catalog.get("supports_reasoning")
            or (self.ollama and self.ollama.can_think)
        ):
            return _REASONING_TOKENS_BY_EFFORT.get(self._chosen_effort or "", _REASONING_TOKENS)
        return 0

    def applied(self, call: Call) -> Applied:
        """The call's settings, changed to what this model takes."""
        if not self.takes_temperature:
            temperature = None
        elif call.purpose.leaves_temperature_open and _LOOPS_WHEN_COLD.search(self.wire_name):
            temperature = 1.0
        else:
            temperature = min(call.temperature, 1.0 if self.route.adapter == "AnthropicLM" else 2.0)
        max_tokens = max(call.max_tokens + self.reasoning_tokens, self._configured_max_tokens)
        uses_schema = self.takes_schema and call.purpose.schema is not None
        return Applied(temperature, min(max_tokens, self._longest_reply), uses_schema)

    def options(self, call: Call, applied: Applied) -> dict[str, Any]:
        """The sampling options and the reply's form, as the Chat Completions API names them."""
        max_tokens = max(applied.max_tokens - self._thinking_budget, 1)
        options = {"temperature": applied.temperature, "max_tokens": max_tokens, **call.sampling}
        if applied.schema:
            schema = {"name": "reply", "schema": call.purpose.schema, "strict": True}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        return options

    def request(self, call: Call, applied: Applied) -> Any:
        """The `dspy.lm15.Request` to send."""
        request = build_request(self.lm, Prompt(call.messages, call.system or None), self.options(call, applied))
        config = request.config
        if self.reasoning_effort:
            # Given as an option, it would also ask for a summary, which OpenAI refuses to many accounts.
            config = replace(config, reasoning=_reasoning(self.reasoning_effort))
        if self.declines_storage and config.store is None:
            config = replace(config, store=False)
        return replace(request, config=config)

    def charge(self, tokens: Tokens) -> Charge:
        return Charge(tokens.input, tokens.output, self.price.of(tokens) if self.price else None)

    def cut_the_prompt(self, call: Call, tokens: Tokens | None) -> bool:
        """Whether the server read only a part of the prompt, without saying so."""
        if self.provider != "ollama" or tokens is None:
            return False
        return was_cut(call, tokens.input, self.ollama.window if self.ollama else None)

    def drop_rejected_setting(self, applied: Applied, complaint: str) -> bool:
        """Stop sending a setting that the server's complaint names. Returns whether there was one."""
        if applied.temperature is not None and "temperature" in complaint:
            self.takes_temperature = False
            return True
        if applied.schema and re.search("response_format|schema|grammar", complaint):
            self.takes_schema = False
            return True
        if self.provider == "ollama" and not self._chosen_effort and re.search("think|reasoning", complaint):
            self._default_effort = None
            return True
        # Chat Completions keeps nothing unless it is asked to, and not every compatible server knows the setting.
        if self.provider == "openai" and self.route.adapter == "OpenAIChatLM" and re.search(r"\bstore\b", complaint):
            self.declines_storage = False
            return True
        return False

    def redact(self, message: object) -> str:
        """A server's message on one line, without any key that it repeats."""
        text = " ".join(str(message).split())
        for key in self._keys:
            text = text.replace(key, "[key]")
        return re.sub(r"\b(sk-|AIza)[\w*-]{6,}|(?<=://)[^/@\s]+(?=@)", "[key]", text)[:400]

    @property
    def _is_asked_to_reason(self) -> bool:
        return self._chosen_effort not in (None, "none")

    def _reasons_at_one_temperature(self) -> bool:
        """Whether the model will reason, and its provider then takes no temperature."""
        if self.provider in _OPENAI_HOSTS and self._chosen_effort is None:
            return bool(self._catalog.get("supports_reasoning"))
        return self._is_asked_to_reason and (self.provider in _OPENAI_HOSTS or self.route.adapter == "AnthropicLM")

    @cached_property
    def _thinking_budget(self) -> int:
        """The tokens that DSPy adds to a request's limit for some Claude models. The cap must cover them too."""
        if self.route.adapter != "AnthropicLM" or self._chosen_effort is None:
            return 0
        config = Config(max_tokens=1, reasoning=_reasoning(self._chosen_effort))
        request = Request(model=self.wire_name, messages=(Message.user("."),), config=config)
        body = json.loads(AnthropicLM(api_key="unused").build_request(request, stream=False).body)
        return int(body["max_tokens"]) - 1


def _reasoning(effort: str) -> Any:
    return Reasoning(effort="off" if effort == "none" else effort)


def _is_loopback(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
