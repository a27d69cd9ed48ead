"""Makes one model call from a Dask worker. The driver has booked it, and stores its reply."""

import uuid
from functools import lru_cache
from typing import Any, NamedTuple

import dspy

from narriva.models.calls import Outcome, outcome_of
from narriva.models.model import Model
from narriva.models.naming import NamedLM
from narriva.settings import LM, Settings


class _PackedError(NamedTuple):
    """A `dspy.LMError` in parts, because it does not survive pickling whole."""

    kind: type[Exception]
    arguments: tuple[Any, ...]
    attributes: dict[str, Any]

    def unpack(self) -> Exception:
        error = self.kind.__new__(self.kind, *self.arguments)
        vars(error).update(self.attributes)
        return error


def complete(client: Any, model: Model, request: Any) -> Outcome:
    """A model that was given by name is made anew on the worker, with that worker's key, so that no key travels."""
    from distributed import Event, KilledWorker

    call_id = f"narriva-{uuid.uuid4().hex}"
    lm = model.lm.named if isinstance(model.lm, NamedLM) else model.lm
    try:
        result = client.submit(_complete_on_worker, lm, model.timeout, request, call_id, pure=False).result()
    except KilledWorker as error:
        raise dspy.LMTransportError("The call's worker died.") from error
    finally:
        Event(call_id, client).clear()
    if isinstance(result, Outcome):
        return result
    raise result.unpack()


def _complete_on_worker(lm: LM, timeout: float, request: Any, call_id: str) -> Outcome | _PackedError:
    from distributed import Event

    try:
        # Dask runs a dead worker's task again, which would buy a reply that nobody booked.
        begun = Event(call_id)
        if begun.is_set():
            raise dspy.LMTransportError("The call's worker died.")
        begun.set()
        return outcome_of(_model(lm, timeout).connection.complete(request))
    except dspy.LMError as error:
        return _PackedError(type(error), error.args, vars(error))


@lru_cache(maxsize=8)
def _model(lm: LM, timeout: float) -> Model:
    return Model(NamedLM(*lm) if isinstance(lm, tuple) else lm, Settings(timeout=timeout))
