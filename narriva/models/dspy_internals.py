"""All that Narriva takes from DSPy's private modules, which is why DSPy is pinned to one minor version.

DSPy has no public way to learn where a `dspy.LM` sends its calls, to read its price table, to build a request from
OpenAI-style options, or to reach a server without the system's proxy.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from dspy._vendor.lm15.registry import lookup
from dspy._vendor.lm15.transports import StdlibTransport
from dspy.clients.backend_selection import select_backend
from dspy.clients.engines.lm15_engine import LM15Engine
from dspy.clients.errors import error_boundary
from dspy.clients.execution import _engine, prepare
from dspy.clients.model_metadata import model_info
from dspy.clients.requests import build_request

from narriva.settings import LM

__all__ = ["Connection", "Route", "build_request", "route_of"]


@dataclass(frozen=True)
class Route:
    """Where DSPy would send a model's calls. A custom engine has no provider and no address."""

    wire_name: str
    """The model's name as its server knows it."""
    provider: str = ""
    address: str = ""
    """Empty where the provider's own host is used and DSPy does not list it."""
    keys: tuple[str, ...] = ()
    """The API keys that may be sent, so that messages can be cleared of them."""
    catalog: Mapping[str, Any] = field(default_factory=dict)
    """The model's entry in the table of prices and abilities that DSPy bundles."""


def route_of(lm: LM) -> Route:
    if not isinstance(lm.engine, str):
        return Route(lm.model)
    selection = select_backend(lm)
    resolution, client = selection.resolution, selection.clients
    address = client.get("api_base") or client.get("base_url")
    keys = [client.get("api_key")]
    definition = lookup(resolution.provider) if resolution else None
    if definition:
        address = address or definition.access.base_url
        keys += map(os.getenv, definition.access.env_keys)
    route = Route(lm.model, address=address or "", keys=tuple(key for key in keys if isinstance(key, str)))
    if resolution is None:
        return route
    return replace(
        route,
        wire_name=resolution.model,
        provider=resolution.provider.removesuffix("-chat"),
        catalog=model_info(resolution.provider, resolution.model),
    )


class Connection:
    """The engine behind a `dspy.LM`, without DSPy's cache and retries. The gateway does both, and counts each try."""

    def __init__(self, lm: LM, timeout: float, *, use_proxy: bool) -> None:
        self._lm = lm
        self._timeout = timeout
        self._use_proxy = use_proxy
        self._engine: Any = None

    def complete(self, request: Any) -> Any:
        """Send a `dspy.lm15.Request` once. Returns its `Response`, or raises a `dspy.LMError`."""
        # DSPy would route each call anew, which takes a third of its time.
        if self._engine is None:
            self._engine = self._route(request)
        with error_boundary(self._lm.model, unexpected=True):
            return self._engine.complete(request)

    def _route(self, request: Any) -> Any:
        is_built_in = isinstance(self._lm.engine, str)
        options = {"timeout": self._timeout} if is_built_in else {}
        engine, _ = _engine(self._lm, prepare(self._lm, request, options), False)
        if self._use_proxy or not is_built_in or not isinstance(engine, LM15Engine):
            return engine
        transport = StdlibTransport(trust_env=False, **engine.config.transport_kwargs())
        return LM15Engine(replace(engine.config, timeouts=None, transport=transport), model_type=engine.model_type)
