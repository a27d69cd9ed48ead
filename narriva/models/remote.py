"""Makes one model call from a Dask worker. The driver has booked it, and stores its reply."""

import uuid
from functools import lru_cache
from typing import Any

import dspy

from narriva.models.calls import Outcome, outcome_of
from narriva.models.model import Model, build
from narriva.settings import Access


def complete(client: Any, model: Model, request: Any, rollout: int) -> Outcome:
    """A model that was named is built anew on the worker, with that worker's key, so that no key travels."""
    from distributed import Event, KilledWorker

    once = f"narriva-{uuid.uuid4().hex}"
    lm = getattr(model.lm, "built_from", model.lm)
    try:
        found = client.submit(_complete, lm, model.timeout, request, rollout, once, pure=False).result()
    except KilledWorker as error:
        raise dspy.LMTransportError("The call's worker died.") from error
    finally:
        Event(once, client).clear()
    if isinstance(found, Outcome):
        return found
    kind, arguments, fields = found
    fault = kind.__new__(kind, *arguments)
    vars(fault).update(fields)
    raise fault


def _complete(lm: Any, timeout: float, request: Any, rollout: int, once: str) -> Any:
    from distributed import Event

    try:
        # Dask runs a dead worker's task again, which would buy a reply that nobody booked.
        if (begun := Event(once)).is_set():
            raise dspy.LMTransportError("The call's worker died.")
        begun.set()
        with dspy.context(trace=None, disable_history=True):
            return outcome_of(_model(lm, timeout).complete(request, rollout))
    except dspy.LMError as error:
        # These do not survive pickling whole.
        return type(error), error.args, vars(error)


@lru_cache(maxsize=8)
def _model(lm: Any, timeout: float) -> Model:
    return Model(build(*lm) if isinstance(lm, tuple) else lm, Access(timeout=timeout))
