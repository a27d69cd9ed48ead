"""What an Ollama server on this machine says about a model. It is sent the model's name, and nothing else."""

import json
from contextlib import closing
from functools import cached_property
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from narriva.models.calls import Call

_TIMEOUT = 10
_USUAL_WINDOWS = [2**power for power in range(10, 21)]
_MOST_KEPT = 16
"""A cut prompt is half a window long, plus half of the few tokens that Ollama keeps from its start."""


class OllamaModel:
    def __init__(self, address: str, name: str) -> None:
        self._address = urlsplit(address)
        self._name = name

    @property
    def runs_here(self) -> bool:
        """Whether the server says that it runs the model itself. Under any name, it may pass prompts to its cloud."""
        description = self._description
        return "details" in description and not description.get("remote_host") and not description.get("remote_model")

    @property
    def can_think(self) -> bool:
        return "thinking" in (self._description.get("capabilities") or ())

    @cached_property
    def window(self) -> int | None:
        """The context window in tokens, which the server knows once it has loaded the model."""
        names = self._name.casefold(), f"{self._name.casefold()}:latest"
        for loaded in self._ask("GET", "/api/ps").get("models") or ():
            if str(loaded.get("name")).casefold() in names:
                return loaded.get("context_length") or None
        return None

    @cached_property
    def _description(self) -> dict[str, Any]:
        return self._ask("POST", "/api/show", json.dumps({"model": self._name}))

    def _ask(self, method: str, path: str, body: str | None = None) -> dict[str, Any]:
        """The server's answer, or nothing. `http.client` uses no proxy, and follows no redirect to another server."""
        connect = HTTPSConnection if self._address.scheme == "https" else HTTPConnection
        root = self._address.path.rstrip("/").removesuffix("/v1")
        try:
            with closing(connect(self._address.netloc, timeout=_TIMEOUT)) as connection:
                connection.request(method, root + path, body, {"Content-Type": "application/json"})
                response = connection.getresponse()
                answer = json.load(response) if response.status == 200 else {}
        except (OSError, HTTPException, ValueError):
            return {}
        return answer if isinstance(answer, dict) else {}


def was_cut(call: Call, tokens_read: int, window: int | None) -> bool:
    """Whether Ollama cut a long prompt down, and answered as if nothing were missing.

    Only the count of tokens shows it. Older versions cut to the whole window, and newer ones to half of it.
    """
    if tokens_read < 500:
        return False
    prompt = "\n".join([call.system, *call.texts])
    if tokens_read < len(prompt.split()):
        return True
    # A small vocabulary spends a token on each byte of a script such as Japanese.
    generous_count = call.likely_input_tokens + len(prompt.encode()) - len(prompt)
    for size in [window] if window else _USUAL_WINDOWS:
        is_at_a_cut = tokens_read == size or 0 <= tokens_read - size // 2 <= _MOST_KEPT
        if is_at_a_cut and generous_count > 0.85 * size:
            return True
    return False
