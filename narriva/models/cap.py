"""One cap over DSPy modules that are used by themselves, outside any command."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from narriva.models.calls import Purpose
from narriva.models.gateway import Gateway
from narriva.models.gateway_lm import GatewayLM
from narriva.settings import LM, Settings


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
        return GatewayLM(self._gateway, lm, Purpose("other"))


@contextmanager
def open_cap(settings: Settings) -> Iterator[Cap]:
    gateway = Gateway(settings)
    with gateway.for_process():
        yield Cap(gateway)
    # `dspy.Evaluate` and DSPy's optimizers catch the error, and go on as if the answer had been wrong.
    if gateway.budget.refusal:
        warnings.warn(
            f"The cap stopped some calls, so any score from within it is too low. {gateway.budget.refusal}",
            stacklevel=1,
        )
