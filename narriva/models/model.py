"""One model as the gateway sees it: where it is, what it costs, and which settings it takes."""

import re
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

from dspy.adapters import Prompt

from narriva.models.calls import Call, Tokens
from narriva.models.dspy_internals import Connection, build_request, route_of
from narriva.models.prices import Price
from narriva.settings import LM, Settings, without_secrets
from narriva.storage.calls import Applied, Charge

_SELF_HOSTED = ("ollama", "vllm")
_REASONING_TOKENS = 8_000
_HOSTS = {"openai": "api.openai.com", "anthropic": "api.anthropic.com", "gemini": "generativelanguage.googleapis.com"}
_SHORTEST_KEY = 7
"""A shorter one is a placeholder, such as "none"."""


class Model:
    def __init__(self, lm: LM, settings: Settings) -> None:
        route = route_of(lm)
        catalog = {} if route.provider in _SELF_HOSTED else route.catalog
        self.lm = lm
        self.name: str = lm.model
        self.provider = route.provider
        self.wire_name = route.wire_name
        self.address = without_secrets(route.address or _HOSTS.get(route.provider, ""))
        self.timeout: float = lm.kwargs.get("timeout", settings.timeout)
        # Prompts for a server on this machine must not leave it by way of HTTP_PROXY.
        self.connection = Connection(lm, self.timeout, use_proxy=not _is_loopback(self.address))
        self._keys = [key for key in route.keys if len(key) >= _SHORTEST_KEY]

        if settings.price or self.is_local:
            self.price: Price | None = Price.per_million(*(settings.price or (0, 0)))
        else:
            self.price = Price.listed(catalog, batch=bool(settings.batch))

        reasons = bool(catalog.get("supports_reasoning"))
        if settings.reasoning_tokens is None:
            self.reasoning_tokens = _REASONING_TOKENS if reasons else 0
        else:
            self.reasoning_tokens = settings.reasoning_tokens
        self._longest_reply: int = catalog.get("max_output_tokens") or 1_000_000
        self._configured_max_tokens: int = lm.kwargs.get("max_tokens") or lm.kwargs.get("max_completion_tokens") or 0
        self.takes_temperature = catalog.get("supports_sampling_params", not (reasons and self.provider == "openai"))
        # A server of one's own turns a schema into a grammar, which small models need. Hosted ones bill it as input.
        self.takes_schema = self.provider in _SELF_HOSTED

    @property
    def is_local(self) -> bool:
        """Whether prompts stay on this machine.

        Another provider's name at a loopback address may be a proxy, and Ollama passes its "cloud" models on.
        """
        return self.provider in _SELF_HOSTED and _is_loopback(self.address) and not self.name.endswith("cloud")

    def applied(self, call: Call) -> Applied:
        """The call's settings, changed to what this model takes."""
        temperature = None
        if self.takes_temperature:
            temperature = min(call.temperature, 1.0 if self.provider == "anthropic" else 2.0)
        max_tokens = max(call.max_tokens + self.reasoning_tokens, self._configured_max_tokens)
        uses_schema = self.takes_schema and call.purpose.schema is not None
        return Applied(temperature, min(max_tokens, self._longest_reply), uses_schema)

    def options(self, call: Call, applied: Applied) -> dict[str, Any]:
        """The generation options, as the Chat Completions API names them."""
        options = {"temperature": applied.temperature, "max_tokens": applied.max_tokens, **call.sampling}
        if applied.schema:
            schema = {"name": "reply", "schema": call.purpose.schema, "strict": True}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        return options

    def request(self, call: Call, applied: Applied) -> Any:
        """The `dspy.lm15.Request` to send."""
        return build_request(self.lm, Prompt(call.messages, call.system or None), self.options(call, applied))

    def charge(self, tokens: Tokens) -> Charge:
        return Charge(tokens.input, tokens.output, self.price.of(tokens) if self.price else None)

    def drop_rejected_setting(self, applied: Applied, complaint: str) -> bool:
        """Stop sending a setting that the server's complaint names. Returns whether there was one."""
        if applied.temperature is not None and "temperature" in complaint:
            self.takes_temperature = False
            return True
        if applied.schema and re.search("response_format|schema|grammar", complaint):
            self.takes_schema = False
            return True
        return False

    def redact(self, message: object) -> str:
        """A server's message on one line, without any key that it repeats."""
        text = " ".join(str(message).split())
        for key in self._keys:
            text = text.replace(key, "[key]")
        return re.sub(r"\b(sk-|AIza)[\w*-]{6,}|(?<=://)[^/@\s]+(?=@)", "[key]", text)[:400]


def _is_loopback(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
