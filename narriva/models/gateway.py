"""Every model call passes here. A reply that is already stored is never bought again."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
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


class Transport(Protocol):
    def fetch(self, respondent: str, model: Model, call: Call) -> Reply: ...

    def stop(self) -> None: ...


class Gateway:
    def __init__(self, access: Access, database: Database | None = None) -> None:
        if database is None:
            database = Database()
            database.script(SCHEMA)
        self.access, self.ledger = access, Ledger(database, access.max_cost, access.max_tokens)
        self.transport: Transport = Live(self.ledger, access)
        self.helpers: ThreadPoolExecutor | None = None
        self._models: dict[int, tuple[Any, Model]] = {}

    def model(self, lm: Any) -> Model:
        if id(lm) not in self._models:
            self._models.setdefault(id(lm), (lm, Model(lm, self.access)))
        return self._models[id(lm)][1]

    def send(self, lm: Any, call: Call) -> Reply:
        model, respondent = self.model(lm), _respondent.get()
        if self.access.max_cost is not None:
            self.require_bound(model)
        return self.ledger.reply(respondent, call.key(model.name)) or self.transport.fetch(respondent, model, call)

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
