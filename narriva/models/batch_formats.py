"""The lines of each provider's batch files: requests out, and results in."""

import json
import re
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import dspy
from dspy.lm15 import AnthropicLM, GeminiLM, Message, Request, response_from_openai_chat

from narriva.models import provider_errors
from narriva.models.calls import BLOCKED, OVERFLOW, Call, Outcome, outcome_of
from narriva.models.dspy_internals import error_boundary
from narriva.models.model import Model
from narriva.storage.calls import Applied, Reply

Line = dict[str, Any]
_REQUEST_FIELDS = {"body", "params", "request"}
_RESULT_FIELDS = {"response", "result", "error", "status"}


def request_line(request_id: str, model: Model, call: Call, applied: Applied) -> Line:
    if model.route.adapter == "GeminiLM":
        return {"key": request_id, "request": _native_body(GeminiLM, model, call, applied)}
    if model.route.adapter == "AnthropicLM":
        body = _native_body(AnthropicLM, model, call, applied)
        del body["stream"]
        if model.provider == "vertex-anthropic":
            del body["model"]
            return {"custom_id": request_id, "request": {**body, "anthropic_version": "vertex-2023-10-16"}}
        return {"custom_id": request_id, "params": body}
    body = _chat_body(model, call, applied)
    return {"custom_id": request_id, "method": "POST", "url": "/v1/chat/completions", "body": body}


def id_of(line: Line) -> str:
    return str(line.get("custom_id") or line.get("key"))


def is_request(line: Line) -> bool:
    """Vertex repeats each request in its result."""
    return bool(line.keys() & _REQUEST_FIELDS) and not line.keys() & _RESULT_FIELDS


def read_result(line: Line, model: Model) -> Outcome | str:
    """The outcome in a line of results, or the provider's complaint if it did not run the request.

    The line's shape tells its format, so a file that was converted for another service is read too.
    """
    result, response = _object(line.get("result")), _object(line.get("response"))
    if result.get("type") == "succeeded":
        return _parse(AnthropicLM, result.get("message"), model)
    # Vertex reports a fault as `status`.
    if error := result or line.get("error") or line.get("status"):
        return _failure(error)
    if response.get("status_code", 200) != 200:
        return _failure(response.get("body"))
    if "body" in response:
        return _parse(None, response["body"], model)
    return _parse(AnthropicLM if "content" in response else GeminiLM, response, model)


def _native_body(adapter: Any, model: Model, call: Call, applied: Applied) -> Line:
    request = replace(model.request(call, applied), model=model.wire_name)
    return dict(json.loads(adapter(api_key="unused").build_request(request, stream=False).body))


def _chat_body(model: Model, call: Call, applied: Applied) -> Line:
    options = {**model.options(call, applied), "reasoning_effort": model.reasoning_effort}
    if model.provider in ("openai", "azure"):
        options |= {"max_completion_tokens": options["max_tokens"], "max_tokens": None, "store": False}
    messages = [{"role": "system", "content": call.system}]
    messages += [{"role": turn.role, "content": text} for turn, text in zip(call.messages, call.texts, strict=True)]
    given = {name: value for name, value in options.items() if value is not None}
    return {"model": model.wire_name, "messages": messages, **given}


def _parse(adapter: Any, body: Any, model: Model) -> Outcome:
    """`adapter` is DSPy's class for the body's format, or None for Chat Completions."""
    try:
        with error_boundary(model.name):
            if adapter is None:
                return outcome_of(response_from_openai_chat(body, model=model.wire_name))
            request = Request(model=model.wire_name, messages=(Message.user("."),))
            return outcome_of(adapter(api_key="unused").parse_response(request, SimpleNamespace(json=lambda: body)))
    except dspy.LMError as error:
        return BLOCKED if provider_errors.is_blocked(error) else Outcome(Reply(""), None)
    except (ValueError, TypeError, AttributeError):
        return Outcome(Reply(""), None)


def _failure(error: object) -> Outcome | str:
    complaint = re.sub(r'[{}"\\]', "", json.dumps(error, ensure_ascii=False))
    if provider_errors.mentions_overflow(complaint):
        return OVERFLOW
    return BLOCKED if provider_errors.mentions_a_block(complaint) else complaint


def _object(value: object) -> Line:
    return value if isinstance(value, dict) else {}
