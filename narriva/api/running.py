"""Runs work for many respondents, with a progress bar, and with a gateway where a model is called."""

import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from threadpoolctl import threadpool_limits

from narriva.errors import CallFailed, NarrivaError, Pending, RunStopped
from narriva.models.batch import Batch
from narriva.models.gateway import Gateway, running, serving
from narriva.models.rehearsal import Estimate, Rehearsal
from narriva.panels.folder import Folder
from narriva.settings import Access, from_options
from narriva.tracking import shown_uri

Result = TypeVar("Result")
Rehearse = Callable[[Rehearsal], object]


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """A bar on standard error, if somebody is watching. Yields the function that advances it."""
    gateway, console = running(), Console(stderr=True)
    hidden = not (console.is_terminal or console.is_jupyter) or bool(
        gateway and isinstance(gateway.transport, Rehearsal)
    )
    columns = [*Progress.get_default_columns(), *[MofNCompleteColumn()] * bool(total)]
    with Progress(*columns, console=console, transient=True, disable=hidden, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)


def for_each(
    label: str, work: Callable[[str], Result], respondents: Sequence[str]
) -> Iterator[tuple[str, Result | CallFailed]]:
    """Yields results as they finish. A stop, or a wait for a batch, is raised after all that did finish."""

    def attempt(respondent: str) -> tuple[str, Result | NarrivaError]:
        try:
            with serving(respondent):
                return respondent, work(respondent)
        except (CallFailed, Pending, RunStopped) as error:
            return respondent, error

    halt: NarrivaError | None = None
    # The matrices of one respondent are too small to gain from threads, and results must not depend on core counts.
    with progress(label, len(respondents)) as advance, threadpool_limits(1):
        for respondent, result in _mapped(attempt, respondents):
            if isinstance(result, Pending | RunStopped):
                halt = halt if isinstance(halt, RunStopped) else result
            else:
                advance()
                yield respondent, result  # type: ignore[misc]
    if halt:
        raise halt


def _mapped(work: Callable[[str], Result], respondents: Sequence[str]) -> Iterator[Result]:
    gateway = running()
    if gateway is None or gateway.helpers is None:
        yield from map(work, respondents)
        return
    # Respondents are begun in order and few at a time, so that a cap leaves few half done.
    # Even waves spare the run a last few who work alone.
    waves = max(1, len(respondents) // gateway.access.concurrency)
    pool = ThreadPoolExecutor(len(respondents) // waves + 1)
    # A full collection walks every loaded library, and stalls all calls while it does.
    gc.freeze()
    try:
        for future in as_completed([pool.submit(copy_context().run, work, name) for name in respondents]):
            yield future.result()
    except BaseException:
        gateway.transport.stop()
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        gc.unfreeze()


def estimated(access: Access, lms: Mapping[str, Any], rehearse: Rehearse) -> Estimate:
    """What a job would send, found by running it against placeholders."""
    gateway, rehearsal = Gateway(replace(access, max_cost=None)), Rehearsal()
    gateway.transport = rehearsal
    if lms:
        with gateway.active(threads=False):
            rehearse(rehearsal)
    for role, model in ((role, gateway.model(lm)) for role, lm in lms.items()):
        where = f"by batch files in {access.batch}" if access.batch else f"at {model.address or 'its own engine'}"
        rehearsal.estimate.destinations.append(f"{role}: {model.name} {where}")
    return rehearsal.estimate


def authorised(access: Access, lms: Mapping[str, Any], rehearse: Rehearse) -> Access:
    """The access with a cap for any paid model. Its `confirm` is kept only if that set the cap."""
    gateway = Gateway(access)
    models = [gateway.model(lm) for lm in lms.values()]
    for model in models:
        gateway.require_bound(model)
    paid = [model.name for model in models if model.price and not model.price.free]
    if not paid or access.max_cost is not None or access.max_tokens is not None:
        return replace(access, confirm=None)
    if access.confirm is None:
        raise NarrivaError(f"{paid[0]} is a paid model. See what it would cost with --estimate, then set --max-cost.")
    return replace(access, max_cost=access.confirm(estimated(access, lms, rehearse).cost or 0))


@contextmanager
def calling(folder: Folder, access: Access, lms: Mapping[str, Any]) -> Iterator[None]:
    """Model calls within are capped, and their replies kept in the folder, which must be open for writing."""
    if not lms:
        yield
        return
    gateway, batch = Gateway(access, folder.database), None
    if access.confirm:
        # What the user agreed to just now is on top of what the panel has already spent.
        gateway.ledger.max_cost += gateway.ledger.cost
    if access.batch:
        models = {lm.model: gateway.model(lm) for lm in lms.values()}
        gateway.transport = batch = Batch(gateway.ledger, Path(access.batch), models)
    try:
        with gateway.active(threads=not batch):
            yield
    except Pending:
        assert batch is not None
        raise batch.write() from None


@contextmanager
def capped(**options: Any) -> Iterator[None]:
    """Put one cap (`max_cost`, `max_tokens`) and one `concurrency` over the DSPy modules that are used within."""
    [access] = from_options(options, Access)
    if access.batch:
        raise NarrivaError("Batch files need a panel. Use narriva.compile.")
    with Gateway(access).active():
        yield


def stored_in(estimate: Estimate, panel: Path, access: Access) -> Estimate:
    """The estimate with the places that will hold copies of respondents' data."""
    places = [f"{panel.resolve()}: answers, personas and the model's replies"]
    places += [f"{Path(access.batch).resolve()}: prompts and replies"] if access.batch else []
    return replace(estimate, stored_in=[*places, f"{shown_uri()}: settings and scores only, unless --track-personas"])
