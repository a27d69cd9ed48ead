"""Sends calls to a running server, at a set pace and with retries."""

import random
import threading
import time
from typing import Any

import dspy

from narriva.errors import CallFailed, RunStopped
from narriva.models import cluster as remote
from narriva.models import provider_errors
from narriva.models.calls import BLOCKED, OVERFLOW, Call, Outcome, outcome_of
from narriva.models.ledger import Ledger
from narriva.models.model import Model
from narriva.models.transport import Transport
from narriva.settings import Settings
from narriva.storage.calls import Applied, Booking, Charge, Reply
from narriva.workers import cluster

TRIES = 6
FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 300
_MOST_FAILURES_IN_A_ROW = 10


class RateLimit:
    """Spreads something evenly over time, at so much a minute."""

    def __init__(self, per_minute: float | None) -> None:
        self.seconds_each = 60 / per_minute if per_minute else 0
        self._free_from = 0.0
        self._lock = threading.Lock()

    def delay(self, amount: float) -> float:
        """Take the next free time for this amount, and return the seconds until then."""
        with self._lock:
            now = time.monotonic()
            start = max(self._free_from, now)
            self._free_from = start + amount * self.seconds_each
        return start - now


class Live(Transport):
    is_concurrent = True
    rechecks_overflows = True

    def __init__(self, ledger: Ledger, settings: Settings) -> None:
        self._ledger = ledger
        self._connections = threading.Semaphore(settings.concurrency)
        # A few more calls are booked than are on the wire, so that no connection is idle while the log is written.
        self._bookings = threading.Semaphore(settings.concurrency + settings.concurrency // 4)
        self._request_rate = RateLimit(settings.requests_per_minute)
        self._token_rate = RateLimit(settings.tokens_per_minute)
        self._stopped = threading.Event()
        self._why_stopped = RunStopped("The run was interrupted.")
        self._has_answered = False
        self._failures_in_a_row = 0

    def stop(self) -> None:
        self._stopped.set()

    def fetch(self, respondent: str, model: Model, call: Call) -> tuple[Reply, Charge]:
        try:
            return self._with_retries(respondent, model, call)
        except RunStopped as cause:
            if not self._stopped.is_set():
                self._why_stopped = cause
                self._stopped.set()
            raise

    def _with_retries(self, respondent: str, model: Model, call: Call) -> tuple[Reply, Charge]:
        for attempt in range(1, TRIES + 1):
            applied = model.applied(call)
            try:
                answered = self._book_and_send(respondent, model, call, applied)
            except dspy.LMError as error:
                last_error = error
                if provider_errors.is_transient(error):
                    self._back_off(model, error, attempt)
                elif not model.drop_rejected_setting(applied, error.message):
                    break
            else:
                self._has_answered = True
                self._failures_in_a_row = 0
                return answered
        self._failures_in_a_row += 1
        message = f"{model.name} at {model.address or 'its own engine'} failed: {model.redact(last_error.message)}"
        is_unreachable = isinstance(last_error, dspy.LMTransportError) and not self._has_answered
        if is_unreachable or self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            raise RunStopped(message) from None
        raise CallFailed(message) from None

    def _book_and_send(self, respondent: str, model: Model, call: Call, applied: Applied) -> tuple[Reply, Charge]:
        request = model.request(call, applied)
        with self._bookings:
            # Counting tokens takes time, so it is done only where a limit needs it.
            tokens = call.likely_input_tokens + applied.max_tokens if self._token_rate.seconds_each else 0
            self._wait(max(self._request_rate.delay(1), self._token_rate.delay(tokens)))
            with self._ledger.booking(respondent, model, call, applied) as booking:
                outcome = self._send(model, call, request, booking)
                return outcome.reply, self._ledger.settle(booking, model, outcome)

    def _send(self, model: Model, call: Call, request: Any, booking: Booking) -> Outcome:
        try:
            with self._connections:
                if self._stopped.is_set():
                    self._ledger.refund(booking, model)
                    raise self._why_stopped
                if client := cluster():
                    outcome = remote.complete(client, model, request)
                else:
                    outcome = outcome_of(model.connection.complete(request))
        except dspy.LMError as error:
            if provider_errors.is_overflow(error):
                return OVERFLOW
            if provider_errors.is_blocked(error):
                return BLOCKED
            if provider_errors.costs_nothing(error):
                self._ledger.refund(booking, model)
            if cause := provider_errors.fatal_cause(error):
                raise RunStopped(f"{model.name}: {cause}. {model.redact(error.message)}") from None
            raise
        if model.cut_the_prompt(call, outcome.tokens):
            return outcome._replace(reply=OVERFLOW.reply)
        return outcome

    def _back_off(self, model: Model, error: Any, attempt: int) -> None:
        asked = error.retry_after
        if asked is not None and asked > _LONGEST_PAUSE:
            raise RunStopped(f"{model.name} asks for a wait of {asked / 60:.0f} minutes. Run the same command then.")
        if attempt == TRIES:
            return
        if asked is not None:
            self._wait(asked * random.uniform(1, 1.2))
            return
        pause = FIRST_PAUSE * 2 ** (attempt - 1)
        if error.status == 429:
            pause *= 4
        self._wait(pause * random.uniform(0.5, 1.5))

    def _wait(self, seconds: float) -> None:
        if self._stopped.wait(seconds):
            raise self._why_stopped
