"""What a provider's error means for the call, the bill and the run. Each `error` is a `dspy.LMError`."""

import re
from typing import Any

import dspy

from narriva.models.calls import Call, Outcome
from narriva.models.model import Model

_OVERFLOW = re.compile(r"context (length|size|window)|maximum context|too long|exceeds the (available|maximum)", re.I)
_SPENT_QUOTA = re.compile(r"credit balance|insufficient.(quota|credits)|spend(ing)? (cap|limit)|usage limits", re.I)
_BAD_KEY = re.compile(r"api.key (not valid|expired|invalid)", re.I)
_NEVER_SENT = re.compile(r"connect(ion)? (refused|failed)|failed to connect|name or service|name resolution", re.I)


def mentions_overflow(message: str) -> bool:
    return bool(_OVERFLOW.search(message))


def is_overflow(error: Any) -> bool:
    if isinstance(error, dspy.ContextWindowExceededError):
        return True
    return error.status in (400, 413) and mentions_overflow(str(error))


def is_transient(error: Any) -> bool:
    """Whether another try may succeed: the fault was a passing one, or the body was garbled on its way."""
    return bool(dspy.is_retryable_lm_error(error)) or not isinstance(error, dspy.LMInvalidRequestError)


def costs_nothing(error: Any) -> bool:
    """Whether the model surely did not run. After a timeout, a dropped connection or a garbled body, it may have."""
    was_refused = (error.status or 0) >= 400 and not isinstance(error, dspy.LMTimeoutError)
    was_not_built = isinstance(error, dspy.LMConfigurationError | dspy.LMUnsupportedFeatureError)
    return was_refused or was_not_built or bool(_NEVER_SENT.search(str(error)))


def fatal_cause(error: Any) -> str | None:
    """Why no further call can succeed, if none can."""
    if isinstance(error, dspy.LMAuthError) or _BAD_KEY.search(str(error)):
        return "the key was refused"
    if isinstance(error, dspy.LMBillingError) or _SPENT_QUOTA.search(str(error)):
        return "the quota is spent"
    if isinstance(error, dspy.LMUnsupportedModelError) or error.status == 404:
        return "the server has no such model or address"
    if isinstance(error, dspy.LMConfigurationError | dspy.LMUnsupportedFeatureError):
        return "it is not set up"
    return None


def was_silently_cut(model: Model, call: Call, outcome: Outcome) -> bool:
    """Whether Ollama cut a long prompt down to its window, and answered as if nothing were missing."""
    tokens_read = outcome.tokens.input if outcome.tokens else 0
    if model.provider != "ollama" or tokens_read < 500:
        return False
    fills_a_window = tokens_read % 1024 == 0 and tokens_read < call.likely_input_tokens
    words_sent = sum(len(text.split()) for text in (call.system, *call.texts))
    return fills_a_window or tokens_read < words_sent
