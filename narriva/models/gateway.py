"""Every model call passes a gateway, which keeps the cap and never buys a stored reply again."""

import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import NamedTuple

import dspy

from narriva.errors import CallFailed
from narriva.models.autologging import without_autologging
from narriva.models.budget import Budget
from narriva.models.calls import Call
from narriva.models.ledger import Ledger
from narriva.models.live import Live
from narriva.models.model import Model
from narriva.models.rehearsal import Rehearsal
from narriva.models.transport import Transport
from narriva.settings import LM, Settings
from narriva.storage.calls import CallLog, Charge, Reply
from narriva.storage.results import EVERYBODY

ATTEMPTS = 5
_CAPS_SETTING = "narriva_caps"
_job_gateway: ContextVar["Gateway | None"] = ContextVar("gateway", default=None)
_respondent: ContextVar[str] = ContextVar("respondent", default=EVERYBODY)
_meter: ContextVar["Meter | None"] = ContextVar("meter", default=None)
_open_caps: list["Gateway"] = []
"""The gateway of each `narriva.capped` block that is open in any thread, oldest first."""


class Delivery(NamedTuple):
    reply: Reply
    charge: Charge
    is_new: bool
    """Whether a model wrote the reply just now, as opposed to a stored reply or a placeholder."""


@dataclass
class Meter:
    """What some work would cost by itself: a stored reply counts as if it were bought."""

    charges: dict[str, Charge] = field(default_factory=dict)

    @property
    def tokens(self) -> float:
        return float(sum(charge.tokens for charge in self.charges.values()))

    @property
    def dollars(self) -> float:
        return float(sum(charge.cost or 0 for charge in self.charges.values()))


class Gateway:
    def __init__(self, settings: Settings, log: CallLog | None = None) -> None:
        """Without a `log`, replies are kept in memory for as long as the gateway lives."""
        self.settings = settings
        self.log = log or CallLog.in_memory()
        self.budget = Budget(settings.max_cost, settings.max_tokens, *self.log.totals())
        self.ledger = Ledger(self.log, self.budget, _budgets_in_force)
        self.transport: Transport = Live(self.ledger, settings)
        self.threads: ThreadPoolExecutor | None = None
        """Makes a stage's calls side by side, while the gateway is open."""
        self.overflows: dict[str, set[str]] = {}
        """By respondent, the keys of the calls whose prompts did not fit in this run."""
        self._is_in_main_thread = False
        self._setbacks = self.log.setbacks()
        self._models: dict[int, Model] = {}
        self._request_locks: dict[tuple[str, str], threading.Lock] = {}

    def model(self, lm: LM) -> Model:
        # The model holds on to `lm`, so that its id is never reused.
        if id(lm) not in self._models:
            self._models.setdefault(id(lm), Model(lm, self.settings))
        return self._models[id(lm)]

    def send(self, lm: LM, call: Call) -> Delivery:
        model, respondent = self.model(lm), _respondent.get()
        key = call.key(model.name)
        # Trials that run side by side may want one reply at one time. The second waits for the first's.
        with self._request_locks.setdefault((respondent, key), threading.Lock()):
            stored = self.log.reply(respondent, key)
            if stored and stored[0].finish == "overflow" and self.transport.rechecks_overflows:
                stored = None
            reply, charge = stored or self.transport.fetch(respondent, model, call)
        if reply.finish == "overflow":
            self.overflows.setdefault(respondent, set()).add(key)
        self._request_locks.pop((respondent, key), None)
        if meter := _meter.get():
            meter.charges[key] = charge
        # A placeholder belongs neither in DSPy's history nor in a progress bar.
        return Delivery(reply, charge, is_new=stored is None and not isinstance(self.transport, Rehearsal))

    def mark_unusable(self, lm: LM, call: Call) -> None:
        self.log.mark_unusable(_respondent.get(), call.key(lm.model))

    def attempts(self, task: str, per_run: int = ATTEMPTS) -> range:
        """The attempts that a task may make. One that failed in an earlier run replays those, and then gets more."""
        earlier_runs = self._setbacks.get((_respondent.get(), task), 0)
        return range(per_run * (earlier_runs + 1))

    def give_up(self, task: str, reason: str, per_run: int = ATTEMPTS) -> CallFailed:
        """Note that a task used up its attempts, and return the error to raise."""
        respondent = _respondent.get()
        self.log.put_setbacks(respondent, task, self._setbacks.get((respondent, task), 0) + 1)
        return CallFailed(f"No usable reply in {per_run} attempts: {reason}.")

    @contextmanager
    def for_job(self) -> Iterator[None]:
        """Take the calls of a command, which passes its context on to every thread that it starts."""
        token = _job_gateway.set(self)
        try:
            # DSPy would otherwise keep the inputs of every call in memory.
            with self._open(), dspy.context(trace=None), without_autologging():
                yield
        finally:
            _job_gateway.reset(token)

    @contextmanager
    def for_process(self) -> Iterator[None]:
        """Take the calls of modules that are used by themselves, from whichever thread they come."""
        self._is_in_main_thread = threading.current_thread() is threading.main_thread()
        # A thread that inherited no cap is within the main thread's, but not within those of the threads beside it.
        enclosing = dspy.settings.get(_CAPS_SETTING) or [cap for cap in _open_caps if cap._is_in_main_thread]
        caps = (*enclosing, self)
        with self._open(), dspy.context(**{_CAPS_SETTING: caps}):
            _open_caps.append(self)
            try:
                yield
            finally:
                _open_caps.remove(self)

    @contextmanager
    def _open(self) -> Iterator[None]:
        if self.transport.is_concurrent:
            self.threads = ThreadPoolExecutor(self.settings.concurrency)
        try:
            yield
        finally:
            self.transport.stop()
            if self.threads:
                self.threads.shutdown(cancel_futures=True)
                self.threads = None


def job_gateway() -> Gateway | None:
    """The gateway of the running command, if it calls a model."""
    return _job_gateway.get()


def overflows_of(respondent: str) -> set[str]:
    """The keys of the respondent's calls whose prompts did not fit, in the running command."""
    gateway = job_gateway()
    return gateway.overflows.get(respondent, set()) if gateway else set()


def current_rehearsal() -> Rehearsal | None:
    """What stands in for the models, if the running job is only being estimated."""
    gateway = job_gateway()
    return gateway.transport if gateway and isinstance(gateway.transport, Rehearsal) else None


def is_rehearsing() -> bool:
    """Whether the running job is only being estimated, so that what it finds must not be kept."""
    return current_rehearsal() is not None


def open_gateway() -> Gateway | None:
    """The gateway of the running command or, failing that, of the innermost `narriva.capped`."""
    caps = _caps_in_force()
    return job_gateway() or (caps[-1] if caps else None)


def current_gateway() -> Gateway:
    """The open gateway. A module that is used by itself, with no cap, gets a new one that keeps nothing."""
    return open_gateway() or Gateway(Settings())


@contextmanager
def serving(respondent: str) -> Iterator[None]:
    """Store the replies to the calls within under this respondent."""
    token = _respondent.set(respondent)
    try:
        yield
    finally:
        _respondent.reset(token)


@contextmanager
def metered() -> Iterator[Meter]:
    meter = Meter()
    token = _meter.set(meter)
    try:
        yield meter
    finally:
        _meter.reset(token)


def _caps_in_force() -> list[Gateway]:
    """DSPy passes its settings on to the threads that it starts. A thread that got none is under every open cap."""
    return list(dspy.settings.get(_CAPS_SETTING) or _open_caps)


def _budgets_in_force() -> list[Budget]:
    return [gateway.budget for gateway in _caps_in_force()]
