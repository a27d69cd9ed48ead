"""Sends calls to a running server, and decides what each error means for the run."""

import random
import re
import threading
import time
from typing import Any

import dspy
from dspy.adapters.base import Prompt
from dspy.clients.requests import build_request
from dspy.lm15 import Message

from narriva.errors import CallFailed, RunStopped
from narriva.models import remote
from narriva.models.calls import Applied, Call, Outcome, Reply, Tokens, outcome_of
from narriva.models.ledger import Booking, Ledger
from narriva.models.model import Model
from narriva.settings import Access
from narriva.workers import cluster

TRIES = 6
FIRST_PAUSE = 0.5
_LONGEST_PAUSE = 300
_FAILURES_IN_A_ROW = 10
_OVERFLOW = re.compile(r"context (length|size|window)|maximum context|too long|exceeds the (available|maximum)", re.I)
_SPENT_QUOTA = re.compile(r"credit balance|insufficient.(quota|credits)|spend(ing)? (cap|limit)|usage limits", re.I)
_BAD_KEY = re.compile(r"api.key (not valid|expired|invalid)", re.I)
_NEVER_SENT = re.compile(r"connect(ion)? (refused|failed)|failed to connect|name or service|name resolution", re.I)


class Pace:
    """Spreads something evenly over time, at so much a minute."""

    def __init__(self, per_minute: float | None) -> None:
        self.seconds_each = 60 / per_minute if per_minute else 0
        self._next, self._lock = 0.0, threading.Lock()

    def delay(self, amount: float) -> float:
        with self._lock:
            now = time.monotonic()
            start = max(self._next, now)
            self._next = start + amount * self.seconds_each
        return start - now


class Live:
    def __init__(self, ledger: Ledger, access: Access) -> None:
        self._ledger, self._lines = ledger, threading.Semaphore(access.concurrency)
        # A few more calls are booked than are on the wire, so that no line is idle while the ledger is written.
        self._slots = threading.Semaphore(access.concurrency + access.concurrency // 4)
        self._requests, self._tokens = Pace(access.requests_per_minute), Pace(access.tokens_per_minute)
        self._stopped, self._cause = threading.Event(), RunStopped("The run was interrupted.")
        self._answered, self._failures_in_a_row = False, 0

    def stop(self) -> None:
        self._stopped.set()

    def fetch(self, respondent: str, model: Model, call: Call) -> Reply:
        try:
            return self._with_retries(respondent, model, call)
        except RunStopped as cause:
            if not self._stopped.is_set():
                self._cause = cause
                self._stopped.set()
            raise

    def _with_retries(self, respondent: str, model: Model, call: Call) -> Reply:
        for attempt in range(1, TRIES + 1):
            applied = model.applied(call)
            try:
                reply = self._once(respondent, model, call, applied)
            except dspy.LMError as error:
                last = error
                if isinstance(error, dspy.LMInvalidRequestError) and model.adapt(applied, str(error)):
                    continue
                if not _passes(error):
                    break
                self._pause(model, error, attempt)
            else:
                self._answered, self._failures_in_a_row = True, 0
                return reply
        self._failures_in_a_row += 1
        message = f"{model.name} at {model.address or 'its own engine'} failed: {model.redact(last.message)}"
        unreachable = isinstance(last, dspy.LMTransportError) and not self._answered
        if unreachable or self._failures_in_a_row >= _FAILURES_IN_A_ROW:
            raise RunStopped(message) from None
        raise CallFailed(message) from None

    def _once(self, respondent: str, model: Model, call: Call, applied: Applied) -> Reply:
        request = build_request(model.lm, Prompt((Message.user(call.user),), call.system), model.options(call, applied))
        with self._slots:
            tokens = call.likely_input_tokens + applied.max_tokens if self._tokens.seconds_each else 0
            self._wait(max(self._requests.delay(1), self._tokens.delay(tokens)))
            with self._ledger.reserved(respondent, model, call, applied) as booking:
                outcome = self._send(model, call, request, booking)
                self._ledger.settle(booking, model.price, outcome)
        return outcome.reply

    def _send(self, model: Model, call: Call, request: Any, booking: Booking) -> Outcome:
        try:
            with self._lines:
                if self._stopped.is_set():
                    self._ledger.settle(booking, model.price, None)
                    raise self._cause
                if client := cluster():
                    outcome = remote.complete(client, model, request, call.rollout)
                else:
                    outcome = outcome_of(model.complete(request, call.rollout))
        except dspy.LMError as error:
            if overflowed(error.status, str(error)) or isinstance(error, dspy.ContextWindowExceededError):
                return Outcome(Reply("", "overflow"), Tokens(0, 0))
            if _costs_nothing(error):
                self._ledger.settle(booking, model.price, None)
            if cause := _fatal(error):
                raise RunStopped(f"{model.name}: {cause}. {model.redact(error.message)}") from None
            raise
        return outcome._replace(reply=Reply("", "overflow")) if _was_truncated(model, call, outcome) else outcome

    def _pause(self, model: Model, error: Any, attempt: int) -> None:
        asked = error.retry_after
        if asked is not None and asked > _LONGEST_PAUSE:
            raise RunStopped(f"{model.name} asks for a wait of {asked / 60:.0f} minutes. Run the same command then.")
        backoff = FIRST_PAUSE * 2 ** (attempt - 1) * (4 if isinstance(error, dspy.LMRateLimitError) else 1)
        if attempt < TRIES:
            self._wait(backoff * random.uniform(0.5, 1.5) if asked is None else asked * random.uniform(1, 1.2))

    def _wait(self, seconds: float) -> None:
        if self._stopped.wait(seconds):
            raise self._cause


def overflowed(status: int | None, message: str) -> bool:
    return status in (400, 413) and bool(_OVERFLOW.search(message))


def _passes(error: Any) -> bool:
    """Whether another try may succeed: a passing fault, or a body that was garbled on its way."""
    return bool(dspy.is_retryable_lm_error(error)) or not isinstance(error, dspy.LMInvalidRequestError)


def _costs_nothing(error: Any) -> bool:
    """After a timeout, a dropped connection or a garbled body, the model may well have run."""
    refused = (error.status or 0) >= 400 and not isinstance(error, dspy.LMTimeoutError)
    unsent = isinstance(error, dspy.LMConfigurationError | dspy.LMUnsupportedFeatureError)
    return refused or unsent or bool(_NEVER_SENT.search(str(error)))


def _fatal(error: Any) -> str | None:
    if isinstance(error, dspy.LMAuthError) or _BAD_KEY.search(str(error)):
        return "the key was refused"
    if isinstance(error, dspy.LMBillingError) or _SPENT_QUOTA.search(str(error)):
        return "the quota is spent"
    if isinstance(error, dspy.LMUnsupportedModelError) or error.status == 404:
        return "the server has no such model or address"
    if isinstance(error, dspy.LMConfigurationError | dspy.LMUnsupportedFeatureError):
        return "it is not set up"
    return None


def _was_truncated(model: Model, call: Call, outcome: Outcome) -> bool:
    """Ollama can cut a long prompt down to its window and answer as if nothing were missing."""
    read = outcome.tokens.input if outcome.tokens else 0
    if model.provider != "ollama" or read < 500:
        return False
    fills_a_window = read % 1024 == 0 and read < call.likely_input_tokens
    return fills_a_window or read < len(call.system.split()) + len(call.user.split())
