"""One cap over DSPy modules that are used by themselves, outside any command."""

import asyncio
import itertools
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dspy

from narriva.errors import NarrivaError
from narriva.models.calls import Purpose
from narriva.models.gateway import Gateway
from narriva.models.gateway_lm import GatewayLM, unwrapping_errors
from narriva.settings import LM, Settings

_rollouts = itertools.count()
"""Numbers the calls of a `CappedLM`, so that the gateway never answers one with an earlier reply."""


class CappedLM(dspy.BaseLM):
    """A user's model under a cap. Threads may share it, and DSPy's optimizers may copy it."""

    def __init__(self, gateway: Gateway, lm: LM) -> None:
        super().__init__(lm.model, temperature=lm.kwargs.get("temperature"), max_tokens=lm.kwargs.get("max_tokens"))
        self.history = lm.history
        self._gateway = gateway
        self._lm = lm

    def unwrapped(self) -> LM:
        """The user's model, for as long as the cap is open."""
        if self._gateway.threads is None:
            raise NarrivaError("This model came from `cap.lm`, and its `narriva.capped` block has ended.")
        return self._lm

    def __call__(self, prompt: Any = None, **options: Any) -> Any:
        lm = GatewayLM(self._gateway, self.unwrapped(), Purpose("other", next(_rollouts)))
        lm.kwargs.update(self.kwargs)
        with unwrapping_errors():
            return lm(prompt, **{**options, "cache": False})

    async def acall(self, prompt: Any = None, **options: Any) -> Any:
        return await asyncio.to_thread(self, prompt, **options)

    def __deepcopy__(self, memo: dict[int, Any]) -> "CappedLM":
        """A copy of a module stays under the same cap."""
        return self


class Cap:
    """What `narriva.capped` yields."""

    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    @property
    def cost(self) -> float:
        """The dollars spent so far."""
        return self._gateway.budget.cost

    def lm(self, lm: LM) -> LM:
        """The model under this cap, for calls that are not Narriva's own, such as GEPA's reflection."""
        return CappedLM(self._gateway, lm)


@contextmanager
def open_cap(settings: Settings) -> Iterator[Cap]:
    gateway = Gateway(settings)
    gateway.budget.is_for_command = False
    with gateway.for_process():
        yield Cap(gateway)
    # `dspy.Evaluate` and DSPy's optimizers catch the error, and go on as if the answer had been wrong.
    if gateway.budget.refusal:
        warnings.warn(
            f"The cap stopped some calls, so any score from within it is too low. {gateway.budget.refusal}",
            stacklevel=1,
        )
