"""Where a `dspy.LM` sends its calls. Finding that out uses no network."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from dspy.lm15 import ConfigurationError, LMRouter, RouterConfig, registered_providers

from narriva.models.dspy_internals import model_info, select_backend
from narriva.settings import LM

_VERTEX_VARIABLES = {"project": "VERTEXAI_PROJECT", "location": "VERTEXAI_LOCATION"}
"""DSPy's manual names these. Its own client reads only Google's, so it would ignore the region that they choose."""


@dataclass(frozen=True)
class Route:
    """A custom engine has no provider and no address."""

    wire_name: str
    """The model's name as its server knows it."""
    provider: str = ""
    routed_name: str = ""
    """The model's name for a `dspy.lm15.LMRouter`."""
    adapter: str = ""
    """The name of DSPy's class for the provider's format, such as `AnthropicLM`."""
    router_config: Any = field(default=None, repr=False)
    """A `dspy.lm15.RouterConfig`, or None where the calls need an engine other than DSPy's own."""
    address: str = ""
    problem: str = ""
    """What is missing, where the address cannot be told."""
    keys: tuple[str, ...] = field(default=(), repr=False)
    """The API keys that may be sent, so that messages can be cleared of them."""
    catalog: Mapping[str, Any] = field(default_factory=dict)
    """The model's entry in the table of prices and abilities that DSPy bundles."""


def route_of(lm: LM) -> Route:
    if not isinstance(lm.engine, str):
        return Route(lm.model)
    selection = select_backend(_with_native_name(lm))
    resolution, client = selection.resolution, selection.clients
    address, key = client.get("api_base") or client.get("base_url") or "", client.get("api_key")
    route = Route(lm.model, address=address, keys=(key,) if isinstance(key, str) else ())
    if resolution is None:
        return route
    provider = resolution.provider
    config = RouterConfig(
        api_keys={provider: key} if key else None,
        base_urls={provider: address} if address else None,
        settings={provider: _vertex_settings()} if provider in ("vertex", "vertex-anthropic") else None,
        providers=tuple(registered.definition for registered in registered_providers()),
    )
    route = replace(
        route,
        wire_name=resolution.model,
        provider=provider.removesuffix("-chat"),
        routed_name=f"{provider}:{resolution.model}",
        adapter=resolution.adapter,
        router_config=config if selection.native else None,
        catalog=model_info(provider, resolution.model),
    )
    # With a stand-in key and no check for Google's cloud, the router looks for no credentials and asks no server.
    environment = {**os.environ, "NO_GCE_CHECK": "true"}
    offline = replace(config, api_keys={provider: "unused"}, env=environment, transport=object())
    try:
        provider_client = LMRouter(offline).lm(route.routed_name)
    except ConfigurationError as error:
        return replace(route, problem=error.message if selection.native else "")
    keys = [os.environ[name] for name in provider_client.access.env_keys if name in os.environ]
    return replace(route, address=provider_client.base_url, keys=(*route.keys, *keys))


def _with_native_name(lm: LM) -> LM:
    """DSPy leaves `vertex_ai/` to LiteLLM, though it can reach Vertex's Gemini and Claude under other names."""
    provider, _, model = lm.model.partition("/")
    asks_for_litellm = lm.engine == "litellm" or any(option.startswith("vertex_") for option in lm.kwargs)
    if provider != "vertex_ai" or asks_for_litellm:
        return lm
    if model.startswith("claude"):
        return lm.copy(model=f"vertex-anthropic:{model}")
    return lm.copy(model=f"vertex:{model}") if model.startswith("gemini") else lm


def _vertex_settings() -> dict[str, str]:
    return {setting: os.environ[name] for setting, name in _VERTEX_VARIABLES.items() if os.getenv(name)}
