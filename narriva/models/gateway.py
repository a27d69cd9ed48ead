"""Every model call passes here. A reply that is already stored is never bought again."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, TypeVar

import dspy

from narriva.database import Database
from narriva.errors import CallFailed, NarrivaError, Pending
from narriva.models.calls import Call, Reply
from narriva.models.ledger import SCHEMA, Ledger
from narriva.models.live import Live
from narriva.models.model import Model
from narriva.settings import Access

ATTEMPTS = 5
Item = TypeVar("Item")
Result = TypeVar("Result")
_active: ContextVar["Gateway | None"] = ContextVar("gateway", default=None)
_respondent: ContextVar[str] = ContextVar("respondent", default="")
_meter: ContextVar["Meter | None"] = ContextVar("meter", default=None)


class Transport(Protocol):
    def fetch(self, respondent: str, model: Model, call: Call) -> Reply: ...

    def stop(self) -> None: ...


@dataclass
class Meter:
    """What some work would cost by itself: a stored reply counts as if it were bought."""

    calls: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def tokens(self) -> float:
        return sum(tokens for tokens, _ in self.calls.values())

    @property
    def dollars(self) -> float:
        return sum(dollars for _, dollars in self.calls.values())


class Stored:
    """A transport that sends nothing, so that only replies already bought are used."""

    def fetch(self, respondent: str, model: Model, call: Call) -> Reply:
        raise CallFailed("No reply is stored.")

    def stop(self) -> None:
        """Nothing is in flight."""


class Gateway:
    def __init__(self, access: Access, database: Database | None = None) -> None:
        if database is None:
            database = Database()
            database.script(SCHEMA)
        self.access, self.ledger = access, Ledger(database, access.max_cost, access.max_tokens)
        self.transport: Transport = Live(self.ledger, access)
        self.helpers: ThreadPoolExecutor | None = None
        self._models: dict[int, tuple[Any, Model]] = {}
        self._in_flight: dict[tuple[str, str], threading.Lock] = {}

    def model(self, lm: Any) -> Model:
        if id(lm) not in self._models:
            self._models.setdefault(id(lm), (lm, Model(lm, self.access)))
        return self._models[id(lm)][1]

    def send(self, lm: Any, call: Call) -> Reply:
        model, respondent = self.model(lm), _respondent.get()
        if self.access.max_cost is not None:
            self.require_bound(model)
        key = call.key(model.name)
        # Trials that run side by side may want one reply at one time. The second waits for the first's.
        lock = self._in_flight.setdefault((respondent, key), threading.Lock())
        with lock:
            reply = self.ledger.reply(respondent, key) or self.transport.fetch(respondent, model, call)
        self._in_flight.pop((respondent, key), None)
        if meter := _meter.get():
            meter.calls[key] = self.ledger.usage(respondent, key)
        return reply

    def require_bound(self, model: Model) -> None:
        """A cap in dollars cannot hold for a model whose price is unknown."""
        if model.price is None and self.access.max_tokens is None:
            raise NarrivaError(
                f"The price of {model.name} is unknown. Give it with --price INPUT,OUTPUT in dollars per million "
                "tokens (0,0 for a server of your own), or set a cap with --max-tokens."
            )

    def mark_unusable(self, lm: Any, call: Call) -> None:
        self.ledger.mark_unusable(_respondent.get(), call.key(lm.model))

    def attempts(self, task: str) -> range:
        """A task that failed in an earlier run replays its bad replies, and then gets new attempts."""
        return range(ATTEMPTS * (1 + self.ledger.setbacks.get((_respondent.get(), task), 0)))

    def setback(self, task: str, reason: str) -> CallFailed:
        """Note that a task used up its attempts. Returns the error to raise."""
        self.ledger.add_setback(_respondent.get(), task)
        return CallFailed(f"No usable reply in {ATTEMPTS} attempts: {reason}.")

    @contextmanager
    def active(self, *, threads: bool = True) -> Iterator["Gateway"]:
        token = _active.set(self)
        self.helpers = ThreadPoolExecutor(self.access.concurrency) if threads else None
        try:
            # DSPy would otherwise keep every prompt in memory.
            with dspy.context(trace=None, disable_history=True):
                yield self
        finally:
            _active.reset(token)
            self.transport.stop()
            if self.helpers:
                self.helpers.shutdown(cancel_futures=True)


def running() -> Gateway | None:
    return _active.get()


def current() -> Gateway:
    """The gateway of the running job. A DSPy module used by itself gets one that keeps nothing."""
    return _active.get() or Gateway(Access())


@contextmanager
def serving(respondent: str) -> Iterator[None]:
    """Replies are stored under this respondent."""
    token = _respondent.set(respondent)
    try:
        yield
    finally:
        _respondent.reset(token)


@contextmanager
def metered() -> Iterator[Meter]:
    token = _meter.set(meter := Meter())
    try:
        yield meter
    finally:
        _meter.reset(token)


def together(work: Callable[[Item], Result], items: Iterable[Item], *, in_turn: bool = False) -> list[Result]:
    """Do a stage's calls side by side. With batch files, every one is recorded before `Pending` is raised."""
    gateway, items = _active.get(), list(items)
    helpers = gateway.helpers if gateway and not in_turn else None
    futures = [
        helpers.submit(copy_context().run, work, item) if helpers and n else None for n, item in enumerate(items)
    ]
    results, pending = [], None
    try:
        for item, future in zip(items, futures, strict=True):
            # What no helper has begun is done here, so that nested stages never wait for a free thread.
            finish = partial(work, item) if future is None or future.cancel() else future.result
            try:
                results.append(finish())
            except Pending as error:
                pending = error
    finally:
        for future in filter(None, futures):
            future.cancel()
    if pending:
        raise pending
    return results
