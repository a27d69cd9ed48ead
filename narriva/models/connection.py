"""Sends one request to a model, without DSPy's cache and retries. The gateway does both, and counts each try."""

from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import dspy
from dspy.lm15 import LMRouter

from narriva.models.dspy_internals import HttpTransport, error_boundary, select_backend
from narriva.models.routes import Route
from narriva.settings import LM

_routers: WeakKeyDictionary[LM, dict[object, Any]] = WeakKeyDictionary()
"""Open connections and cloud sign-ins last as long as the user's model, through any number of gateways."""


class Connection:
    def __init__(self, lm: LM, route: Route, timeout: float, *, use_proxy: bool) -> None:
        self._lm = lm
        self._route = route
        self._timeout = timeout
        self._use_proxy = use_proxy

    def complete(self, request: Any) -> Any:
        """Send a `dspy.lm15.Request` once. Returns its `Response`, or raises a `dspy.LMError`."""
        with error_boundary(self._lm.model, unexpected=True):
            if self._route.problem:
                raise dspy.LMConfigurationError(self._route.problem)
            if not isinstance(self._lm.engine, str):
                return self._lm.engine.complete(request)
            if self._route.router_config is None or self._needs_litellm(request):
                return self._complete_through_dspy(request)
            return self._router().complete(replace(request, model=self._route.routed_name))

    def _needs_litellm(self, request: Any) -> bool:
        return bool(request.config.extensions) and not select_backend(self._lm, request=request).native

    def _router(self) -> Any:
        routers = _routers.setdefault(self._lm, {})
        key = self._route.routed_name, self._route.address, self._route.keys, str(self._timeout)
        if key not in routers:
            transport = HttpTransport(self._timeout, use_proxy=self._use_proxy)
            routers.setdefault(key, LMRouter(replace(self._route.router_config, transport=transport)))
        return routers[key]

    def _complete_through_dspy(self, request: Any) -> Any:
        # The gateway's own model reports the call to callbacks and trackers, which must not hear of it twice.
        with dspy.context(callbacks=[], usage_tracker=None, disable_history=True):
            return self._lm.copy(cache=False, num_retries=0, callbacks=[])(request, timeout=self._timeout)
