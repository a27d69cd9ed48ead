"""What a provider's error means for the call, the bill and the run. Each `error` is a `dspy.LMError`."""

import re
from typing import Any

import dspy

_OVERFLOW = re.compile(r"context (length|size|window)|maximum context|too long|exceeds the (available|maximum)", re.I)
_RATE_LIMIT = re.compile(r"rate.?limit|per.?(minute|day)|quota|resource.exhausted", re.I)
_BLOCK = re.compile(r"content.(filter|policy|management)|moderation|was flagged|(prompt|candidate) blocked", re.I)
_OVERLOADED = re.compile(r"overloaded|high demand", re.I)
_SPENT_QUOTA = re.compile(r"credit balance|insufficient.(quota|credits)|spend(ing)? (cap|limit)|usage limits", re.I)
_BAD_KEY = re.compile(r"api.key (not valid|expired|invalid)", re.I)
_NEVER_SENT = re.compile(r"connect(ion)? (refused|failed)|failed to connect|name or service|name resolution", re.I)


def mentions_overflow(message: str) -> bool:
    return bool(_OVERFLOW.search(message)) and not _RATE_LIMIT.search(message)


def mentions_a_block(message: str) -> bool:
    return bool(_BLOCK.search(message))


def is_overflow(error: Any) -> bool:
    """DSPy's class is not enough: Gemini and Anthropic get it for any error that mentions a limit on tokens."""
    if error.status not in (None, 400, 413, 422) or _RATE_LIMIT.search(error.message):
        return False
    if isinstance(error, dspy.ContextWindowExceededError):
        return True
    return error.status is not None and mentions_overflow(error.message)


def is_blocked(error: Any) -> bool:
    """Whether a safety filter stopped this one prompt or reply. That says nothing about the key, or other calls."""
    # Gemini reports a block in a reply with status 200.
    is_in_a_reply = error.status is None and isinstance(error, dspy.LMInvalidRequestError)
    if is_in_a_reply and error.provider in ("gemini", "vertex", "vertex-express"):
        return True
    return error.status in (None, 400, 403) and mentions_a_block(f"{error.provider_code} {error.message}")


def is_transient(error: Any) -> bool:
    """Whether another try may succeed: the fault was a passing one, or the body was garbled on its way."""
    if error.status == 429 or (error.status or 0) >= 500:
        return True
    return bool(dspy.is_retryable_lm_error(error)) or not isinstance(error, dspy.LMInvalidRequestError)


def costs_nothing(error: Any) -> bool:
    """Whether the model surely did not run.

    It may have after a timeout, a dropped connection or a garbled body. A 5xx may come from a proxy that gave up
    waiting for it.
    """
    if isinstance(error, dspy.LMConfigurationError | dspy.LMUnsupportedFeatureError):
        return True
    if error.status is None:
        return bool(_NEVER_SENT.search(str(error)))
    if error.status in (503, 529):
        return bool(_OVERLOADED.search(str(error)))
    return 400 <= error.status < 500 and error.status not in (408, 499)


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
