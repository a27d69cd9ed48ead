"""The gateway as a DSPy engine, so that any adapter and any module can call through it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dspy
from dspy.lm15 import Message, Response, TextPart, Usage

from narriva.errors import NarrivaError
from narriva.models.calls import Call, Purpose
from narriva.models.faults import ContextOverflow, UnusableReply
from narriva.models.gateway import Delivery, Gateway
from narriva.settings import LM

DEFAULT_MAX_TOKENS = 4_000
"""For a request that sets no limit of its own. A cap can hold only if every reply has one."""
_SAMPLING_OPTIONS = ("top_p", "top_k", "stop", "seed")
_THINKING = re.compile(r"\A.*</think>", re.DOTALL)


class GatewayEngine:
    """Takes the place of a model's own engine. DSPy wraps what this raises in an `LMUnexpectedError`."""

    def __init__(self, gateway: Gateway, lm: LM, purpose: Purpose) -> None:
        self._gateway = gateway
        self._lm = lm
        self._purpose = purpose
        self._call: Call | None = None
        self.delivery: Delivery | None = None
        """What the latest call brought."""

    def complete(self, request: Any) -> Any:
        """The `dspy.lm15.Response` to a `Request`: a stored one, or else a new one within the cap."""
        self._call = self._call_for(request)
        self.delivery = self._gateway.send(self._lm, self._call)
        reply, charge, is_new = self.delivery
        if reply.finish == "overflow":
            self.mark_unusable()
            raise ContextOverflow("The prompt does not fit the model's context window.")
        try:
            text = self._purpose.usable_text(reply._replace(text=_THINKING.sub("", reply.text).strip()))
        except UnusableReply:
            self.mark_unusable()
            raise
        tokens = (charge.input_tokens, charge.output_tokens) if is_new else (0, 0)
        return Response(
            id=None,
            model=request.model,
            message=Message.assistant([TextPart(text)]),
            finish_reason="content_filter" if reply.finish == "refused" else reply.finish,
            usage=Usage(input_tokens=tokens[0], output_tokens=tokens[1], total_tokens=sum(tokens)),
        )

    def mark_unusable(self) -> None:
        """Count the latest call as a failed one."""
        if self._call:
            self._gateway.mark_unusable(self._lm, self._call)

    def _call_for(self, request: Any) -> Call:
        config = request.config
        sampling = {name: getattr(config, name) for name in _SAMPLING_OPTIONS}
        return Call(
            self._purpose,
            system=str(request.system or ""),
            messages=request.messages,
            temperature=1.0 if config.temperature is None else config.temperature,
            max_tokens=config.max_tokens or DEFAULT_MAX_TOKENS,
            sampling={name: value for name, value in sampling.items() if value not in (None, ())},
            reasoning_effort=self._gateway.settings.reasoning_effort,
        )


class GatewayLM(dspy.BaseLM):
    """A user's model behind the gateway, for one call. The call reaches that model's own history and callbacks."""

    def __init__(self, gateway: Gateway, lm: LM, purpose: Purpose) -> None:
        super().__init__(
            lm.model,
            temperature=lm.kwargs.get("temperature"),
            # The gateway retries, so that each try is counted; and keeps replies, so that no home folder does.
            cache=False,
            num_retries=0,
            callbacks=lm.callbacks,
            engine=GatewayEngine(gateway, lm, purpose),
        )
        self.lm = lm

    def update_history(self, entry: dict[str, Any]) -> None:
        delivery = self.engine.delivery
        if delivery.is_new:
            self.lm.update_history({**entry, "cost": delivery.charge.cost})


@contextmanager
def unwrapping_errors() -> Iterator[None]:
    """Raise the gateway's errors as they are, and not within the one that DSPy wraps them in."""
    try:
        yield
    except dspy.LMUnexpectedError as error:
        if isinstance(error.__cause__, NarrivaError | UnusableReply):
            raise error.__cause__ from None
        raise
