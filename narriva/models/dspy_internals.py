"""All that Narriva takes from DSPy's private modules, which is why DSPy is pinned to one minor version.

DSPy has no public way to read a `dspy.LM`'s client settings or the price table, to build a request from OpenAI-style
options, to turn an engine's errors into its own, or to make an HTTP transport.
"""

import re
from typing import Any

from dspy._vendor.lm15.transports import StdlibTransport, TransportResponse
from dspy.clients.backend_selection import select_backend
from dspy.clients.engines.lm15_engine import timeouts_for
from dspy.clients.errors import error_boundary
from dspy.clients.model_metadata import model_info
from dspy.clients.requests import build_request
from dspy.lm15 import RouterConfig

__all__ = ["HttpTransport", "build_request", "error_boundary", "model_info", "select_backend"]

_RETRY_DELAY = re.compile(rb'"retryDelay"\s*:\s*"([\d.]+)s"')


class HttpTransport(StdlibTransport):
    """DSPy's transport, which can do without the system's proxy, and which hears how long Google asks it to wait."""

    def __init__(self, timeout: float, *, use_proxy: bool) -> None:
        super().__init__(trust_env=use_proxy, **RouterConfig(timeouts=timeouts_for(timeout)).transport_kwargs())

    def stream(self, request: Any) -> Any:
        response = super().stream(request)
        if response.status != 429:
            return response
        with response:
            body = response.read()
        headers = list(response.headers)
        # Google gives the wait in the body, of which DSPy keeps only the message.
        if delay := _RETRY_DELAY.search(body):
            headers.append(("Retry-After", delay[1].decode()))
        return TransportResponse(
            status=response.status,
            reason=response.reason,
            headers=headers,
            http_version=response.http_version,
            chunks=iter([body]),
            release=lambda _: None,
        )
