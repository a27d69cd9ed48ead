"""A named model: where it is, what it costs, and which settings it takes."""

import os
import re
from collections.abc import Mapping
from dataclasses import replace
from ipaddress import ip_address
from typing import Any
from urllib.parse import urlsplit

import dspy
from dspy._vendor.lm15.registry import lookup
from dspy._vendor.lm15.transports import StdlibTransport
from dspy.clients.backend_selection import select_backend
from dspy.clients.engines.lm15_engine import LM15Engine
from dspy.clients.execution import _engine, prepare
from dspy.clients.model_metadata import model_info

from narriva.errors import NarrivaError
from narriva.models.calls import Applied, Call
from narriva.models.prices import Price
from narriva.settings import ROLES, Access, without_secrets

_SELF_HOSTED = ("ollama", "vllm")
_REASONING_TOKENS = 8_000
_HOSTS = {"openai": "api.openai.com", "anthropic": "api.anthropic.com", "gemini": "generativelanguage.googleapis.com"}
_PROVIDERS = "openai/, anthropic/, gemini/, ollama_chat/, hosted_vllm/, openrouter/ or groq/"


class Model:
    def __init__(self, lm: Any, access: Access) -> None:
        self.name: str = lm.model
        # The gateway retries, so that each attempt is counted; and keeps replies, so that no home folder does.
        self.lm = lm.copy(num_retries=0)
        built_in = isinstance(lm.engine, str)
        selection = select_backend(lm) if built_in else None
        route = selection.resolution if selection else None
        self.provider: str = route.provider.removesuffix("-chat") if route else ""
        self.wire_name: str = route.model if route else self.name
        self.timeout = lm.kwargs.get("timeout", access.timeout)
        self._routed = None if built_in else self.lm
        clients, definition = selection.clients if selection else {}, lookup(route.provider) if route else None
        self._keys = [clients.get("api_key"), *map(os.getenv, definition.access.env_keys if definition else ())]
        default = (definition and definition.access.base_url) or _HOSTS.get(self.provider)
        self.address = without_secrets(clients.get("api_base") or clients.get("base_url") or default or "")
        entry = model_info(route.provider, route.model) if route and self.provider not in _SELF_HOSTED else {}
        self.price = self._price(entry, access)
        self._longest_reply: int = entry.get("max_output_tokens") or 1_000_000
        self._own_max_tokens: int = lm.kwargs.get("max_tokens") or lm.kwargs.get("max_completion_tokens") or 0
        reasons = bool(entry.get("supports_reasoning"))
        self.reasoning_tokens = (
            _REASONING_TOKENS * reasons if access.reasoning_tokens is None else access.reasoning_tokens
        )
        self.takes_temperature = entry.get("supports_sampling_params", not (reasons and self.provider == "openai"))
        # A server of one's own turns a schema into a grammar, which small models need. Hosted ones bill it as input.
        self.takes_schema = self.provider in _SELF_HOSTED

    @property
    def is_local(self) -> bool:
        """Another provider's name at a loopback address may be a proxy, and Ollama passes "cloud" models on."""
        return self.provider in _SELF_HOSTED and _is_loopback(self.address) and not self.name.endswith("cloud")

    def complete(self, request: Any, rollout: int) -> Any:
        """DSPy routes and prices each call anew, which takes a third of its time. Here it routes only the first."""
        if self._routed is None:
            engine, _ = _engine(self.lm, prepare(self.lm, request, {"timeout": self.timeout}), False)
            if isinstance(engine, LM15Engine) and _is_loopback(self.address):
                engine = _direct(engine)
            self._routed = dspy.BaseLM(self.name, engine=engine, num_retries=0, callbacks=self.lm.callbacks)
        return self._routed(request, cache=False, rollout_id=rollout)

    def applied(self, call: Call) -> Applied:
        temperature = min(call.temperature, 1.0 if self.provider == "anthropic" else 2.0)
        max_tokens = min(max(call.max_tokens + self.reasoning_tokens, self._own_max_tokens), self._longest_reply)
        return Applied(
            temperature if self.takes_temperature else None, max_tokens, bool(call.schema and self.takes_schema)
        )

    def options(self, call: Call, applied: Applied) -> dict[str, Any]:
        """Generation options, as the Chat Completions API names them."""
        options: dict[str, Any] = {"temperature": applied.temperature, "max_tokens": applied.max_tokens}
        if applied.schema:
            schema = {"name": "reply", "schema": call.schema, "strict": True}
            options["response_format"] = {"type": "json_schema", "json_schema": schema}
        return options

    def adapt(self, applied: Applied, complaint: str) -> bool:
        """Stop sending a setting that the server has rejected. Returns whether there was one."""
        if applied.temperature is not None and "temperature" in complaint:
            self.takes_temperature = False
        elif applied.schema and re.search("response_format|schema|grammar", complaint):
            self.takes_schema = False
        else:
            return False
        return True

    def redact(self, message: object) -> str:
        """A server's message on one line, without any key that it repeats."""
        text = " ".join(str(message).split())
        for key in self._keys:
            text = text.replace(key, "[key]") if isinstance(key, str) and len(key) > 6 else text
        return re.sub(r"\b(sk-|AIza)[\w*-]{6,}|(?<=://)[^/@\s]+(?=@)", "[key]", text)[:400]

    def _price(self, entry: dict[str, Any], access: Access) -> Price | None:
        if self.is_local:
            return Price.per_million(*(access.price or (0, 0)))
        return Price.per_million(*access.price) if access.price else Price.listed(entry, batch=bool(access.batch))


def named_models(access: Access, roles: tuple[str, ...] = ROLES, *, configured: bool = True) -> dict[str, Any]:
    """A `dspy.LM` for each role, or nothing for the embedded engine. `configured` lets `dspy.configure` count."""
    default = access.lm or (dspy.settings.lm if configured else None)
    chosen = {role: getattr(access, f"{role}_lm") or default for role in roles}
    if not any(chosen.values()):
        for name in ("api_base", "batch"):
            if getattr(access, name):
                raise NarrivaError(f"--{name.replace('_', '-')} needs a model. Name one with --lm.")
        return {}
    if missing := [role for role, lm in chosen.items() if lm is None]:
        raise NarrivaError(f"No model is named for {' or '.join(missing)}. Name one for every other role with --lm.")
    names = [lm for lm in (access.lm, *chosen.values()) if isinstance(lm, str)]
    if access.api_base and not names:
        raise NarrivaError("api_base goes with a model's name. A dspy.LM takes its own api_base.")
    # The address is for one provider: another's key and prompts must not go there.
    at_base = names[0].partition("/")[0] if names else ""
    built = {name: build(name, access.api_base if name.partition("/")[0] == at_base else None) for name in names}
    return {role: built[lm] if isinstance(lm, str) else lm for role, lm in chosen.items()}


def withholds(access: Access, lms: Mapping[str, Any]) -> bool:
    """Whether sensitive answers must be kept from these models."""
    return not access.sensitive and any(access.batch or not Model(lm, access).is_local for lm in lms.values())


def build(name: str, api_base: str | None) -> Any:
    provider, _, model = name.partition("/")
    options: dict[str, Any] = {}
    if api_base:
        if not re.match(r"https?://[^/\s]", api_base):
            raise NarrivaError("--api-base must be an address that starts with http:// or https://.")
        base = api_base.rstrip("/")
        options["api_base"] = base + "/v1" * (provider.startswith("ollama") and not base.endswith("/v1"))
    if api_base and provider == "openai":
        # Compatible servers have no Responses API, and many ask for no key.
        options |= {"model_type": "chat", "api_key": os.getenv("OPENAI_API_KEY") or "none"}
    if provider == "hosted_vllm" and os.getenv("HOSTED_VLLM_API_KEY"):
        options["api_key"] = os.environ["HOSTED_VLLM_API_KEY"]
    lm = dspy.LM(name, **options) if model else None
    if lm is None or select_backend(lm).resolution is None:
        raise NarrivaError(f'"{name}" names no known provider. Start a model\'s name with {_PROVIDERS}.')
    lm.built_from = name, api_base
    return lm


def _direct(engine: Any) -> Any:
    """Prompts for a server on this machine must not leave it by way of HTTP_PROXY."""
    transport = StdlibTransport(trust_env=False, **engine.config.transport_kwargs())
    return LM15Engine(replace(engine.config, timeouts=None, transport=transport), model_type=engine.model_type)


def _is_loopback(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
