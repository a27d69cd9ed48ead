"""The base of the modules that call a language model, and how one call is made and retried."""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import dspy
import numpy as np
from dspy.utils.exceptions import AdapterParseError

from narriva.errors import NarrivaError
from narriva.models.calls import Purpose
from narriva.models.cap import CappedLM
from narriva.models.concurrency import concurrently
from narriva.models.faults import UnusableReply
from narriva.models.gateway import ATTEMPTS, current_gateway
from narriva.models.gateway_lm import GatewayLM, unwrapping_errors
from narriva.programs.adapter import CompactAdapter
from narriva.programs.copying import ModelHolder
from narriva.programs.layout import prompt_order
from narriva.settings import LM
from narriva.storage.calls import Reply
from narriva.surveys.question import Question
from narriva.text import count_tokens

Result = TypeVar("Result")
_ADAPTER = CompactAdapter()
_ROOM_FOR_OTHER_FIELDS = 1_000
"""Tokens for what another adapter or module adds to a reply, such as a chain of thought."""
_REFUSAL = re.compile(
    r"(i['’]?m sorry|i am sorry|sorry,|i (can['’]?t|cannot|won['’]t|am unable|apologi)|as an ai)", re.IGNORECASE
)


@dataclass(frozen=True, kw_only=True)
class Expected:
    """The reply that one call asks for."""

    stage: str
    longest: str | dict[str, Any]
    """A made-up output as long as the longest that is asked for."""
    attempt: int
    rollout: int
    temperature: float | None = None
    """None asks for replies that are as steady as the model can give."""
    schema: dict[str, Any] | None = None

    @property
    def max_tokens(self) -> int:
        """About twice what the longest output needs, and doubled again on each of the first two retries."""
        if isinstance(self.longest, str):
            room = len(self.longest) // 2
        else:
            room = 2 * count_tokens(json.dumps(self.longest)) + 60
        return int(room * 2 ** min(self.attempt, 2))

    def usable_text(self, reply: Reply) -> str:
        if reply.finish == "refused" or _REFUSAL.match(reply.text):
            raise UnusableReply("the model refused")
        # Prose that was cut off past the length asked for loses nothing that would have been kept.
        is_long_enough = isinstance(self.longest, str) and len(reply.text) > len(self.longest)
        if reply.finish == "length" and (not is_long_enough or reply.text.startswith("<think>")):
            raise UnusableReply("the reply was cut off (for a reasoning model, raise --reasoning-tokens)")
        if not reply.text:
            raise UnusableReply("the reply was empty")
        return reply.text


class Stage(ModelHolder):
    """A module with predictors that call a model through the gateway. A user may replace any of its predictors."""

    def __init__(self, lm: LM | None) -> None:
        super().__init__()
        self.lm = lm
        """The model for a predictor that has none of its own."""

    def ask(self, predictor: Any, expected: Expected, **inputs: Any) -> Any:
        """Call a `dspy.Predict`, or a module around one, and return its last output."""
        leaf = predictor.predictors()[-1]
        *other_outputs, output = leaf.signature.output_fields
        adapter = dspy.settings.adapter or _ADAPTER
        is_bare = isinstance(adapter, CompactAdapter) and not other_outputs
        purpose = Purpose(
            expected.stage,
            expected.rollout,
            schema=expected.schema if is_bare else None,
            placeholder=partial(adapter.format_assistant_message_content, leaf.signature, {output: expected.longest}),
            usable_text=expected.usable_text,
            leaves_temperature_open=expected.temperature is None and "temperature" not in leaf.config,
        )
        max_tokens = expected.max_tokens if is_bare else 3 * expected.max_tokens + _ROOM_FOR_OTHER_FIELDS
        config = {"temperature": expected.temperature or 0, "max_tokens": max_tokens, **leaf.config}
        lm = GatewayLM(current_gateway(), self._model_for(leaf), purpose)
        try:
            with dspy.context(adapter=adapter), unwrapping_errors():
                return predictor(lm=lm, config=config, **inputs)[output]
        except AdapterParseError as error:
            lm.engine.mark_unusable()
            raise UnusableReply("the reply was not in the form that was asked for") from error

    def ask_for_each_number(
        self,
        predictor: Any,
        stage: str,
        longest: Sequence[object],
        schema: dict[str, Any],
        read: Callable[[object], Result | None],
        task: str,
        **inputs: str,
    ) -> list[Result]:
        """Ask for a JSON object with the keys "1", "2" and so on, until `read` accepts every value.

        `longest` has a made-up value for each key, and `schema` is that of one value.
        """
        placeholder = {str(number): value for number, value in enumerate(longest, 1)}
        whole_schema = object_schema(dict.fromkeys(placeholder, schema))

        def attempt(number: int) -> list[Result]:
            expected = Expected(stage=stage, longest=placeholder, attempt=number, rollout=number, schema=whole_schema)
            reply = self.ask(predictor, expected, **inputs)
            values = [value for key in placeholder if (value := read(reply.get(key))) is not None]
            if missing := len(placeholder) - len(values):
                raise UnusableReply(f"{missing} of {len(placeholder)} parts of the reply were missing or invalid")
            return values

        return retry(task, attempt)

    def _model_for(self, predictor: Any) -> LM:
        lm = predictor.lm or self.lm or dspy.settings.lm
        if lm is None:
            raise NarrivaError(
                "This template needs a language model. Name one with --lm or dspy.configure(lm=...), "
                'or use the template "evidence".'
            )
        # A stage's calls are under every open cap already, and must not be charged twice.
        return lm.unwrapped() if isinstance(lm, CappedLM) else lm


def retry(task: str, attempt: Callable[[int], Result], attempts: int = ATTEMPTS) -> Result:
    """The result of the first attempt whose reply is usable. `task` names the work, the same in every run."""
    gateway = current_gateway()
    for number in gateway.attempts(task, attempts):
        try:
            return attempt(number)
        except UnusableReply as fault:
            reason = str(fault)
    raise gateway.give_up(task, reason, attempts)


def in_chunks(work: Callable[[list[int]], list[Result]], questions: Sequence[Question], most: int) -> list[Result]:
    """A result for each question. `work` gets even chunks of their indexes, in which like questions stand together."""
    if not questions:
        return []
    order = prompt_order(questions)
    chunks = [chunk.tolist() for chunk in np.array_split(order, math.ceil(len(order) / most))]
    results = [result for chunk_results in concurrently(work, chunks) for result in chunk_results]
    by_index = dict(zip(order, results, strict=True))
    return [by_index[index] for index in range(len(questions))]


def object_schema(properties: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
