"""A cap on dollars and tokens that holds across threads."""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from narriva.errors import CapReached, NarrivaError
from narriva.models.model import Model
from narriva.storage.calls import Charge


class Budget:
    def __init__(self, max_cost: float | None, max_tokens: int | None, cost: float = 0, tokens: float = 0) -> None:
        """`cost` and `tokens` are what is already spent."""
        self.max_cost = math.inf if max_cost is None else max_cost
        self.max_tokens = math.inf if max_tokens is None else max_tokens
        self.cost = cost
        self.tokens = tokens
        self.refusal: CapReached | None = None
        """The first time that the cap stopped a call, if it has."""
        self.is_for_command = True
        """Otherwise it is that of `narriva.capped`, and its messages name Python's arguments in place of flags."""
        self._in_flight = 0
        self._settled = threading.Condition()

    def check_price(self, model: Model) -> None:
        """Refuse a model whose price is unknown, unless a cap in tokens bounds what it can cost."""
        if model.price is not None or self.max_tokens < math.inf:
            return
        price = "--price INPUT,OUTPUT" if self.is_for_command else "`price=(INPUT, OUTPUT)`"
        problem = (
            f"The price of {model.name} is unknown. Give it with {price} in dollars per million "
            f"tokens (0,0 for a server of your own), or set a cap with {self._spelt('max_tokens')}."
        )
        if model.ollama:
            problem = (
                f"Ollama at {model.address} did not say that it runs {model.wire_name} itself. Check that it is "
                f"running, that it has the model, and that the model is not an alias of a cloud model. {problem}"
            )
        raise NarrivaError(problem)

    @contextmanager
    def reserving(self, charge: Charge) -> Iterator[None]:
        """Add a call's charge, and count the call as in flight within. Near the cap, first wait for the others."""
        with self._settled:
            while problem := self._why_past_cap(charge):
                if not self._in_flight:
                    self.refusal = self.refusal or CapReached(problem)
                    raise CapReached(problem)
                self._settled.wait()
            self.add(charge)
            self._in_flight += 1
        try:
            yield
        finally:
            with self._settled:
                self._in_flight -= 1
                self._settled.notify_all()

    def add(self, charge: Charge, instead_of: Charge | None = None) -> None:
        with self._settled:
            self.cost += charge.cost or 0
            self.tokens += charge.tokens
            if instead_of:
                self.cost -= instead_of.cost or 0
                self.tokens -= instead_of.tokens

    def _why_past_cap(self, charge: Charge) -> str | None:
        if charge.cost and self.cost + charge.cost > self.max_cost:
            spent = f"${self.cost:.4f} is spent, and the next call could cost ${charge.cost:.4f}"
            return f"Stopped at the cap of ${self.max_cost:g}: {spent}. {self._how_to_go_on('max_cost')}"
        if self.tokens + charge.tokens > self.max_tokens:
            spent = f"{self.tokens:,.0f} are spent, and the next call could take {charge.tokens:,}"
            return f"Stopped at the cap of {self.max_tokens:,} tokens: {spent}. {self._how_to_go_on('max_tokens')}"
        return None

    def _how_to_go_on(self, setting: str) -> str:
        if self.is_for_command:
            return f"Finished work is kept; run the same command with a higher {self._spelt(setting)}."
        return f"Give `narriva.capped` a higher {self._spelt(setting)}."

    def _spelt(self, setting: str) -> str:
        return f"--{setting.replace('_', '-')}" if self.is_for_command else f"`{setting}`"
