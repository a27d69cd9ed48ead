"""Runs work for many respondents, in threads where a model is called and otherwise on workers, with a progress bar."""

import gc
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from threadpoolctl import threadpool_limits

from narriva.errors import CallFailed, NarrivaError, Pending, RunStopped
from narriva.models.gateway import running, serving
from narriva.models.rehearsal import Rehearsal
from narriva.workers import mapped

Result = TypeVar("Result")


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

    halt: NarrivaError | None = None
    # The matrices of one respondent are too small to gain from threads, and results must not depend on core counts.
    with progress(label, len(respondents)) as advance, threadpool_limits(1):
        for respondent, result in _mapped(partial(_attempt, work), respondents):
            if isinstance(result, Pending | RunStopped):
                halt = halt if isinstance(halt, RunStopped) else result
            else:
                advance()
                yield respondent, result  # type: ignore[misc]
    if halt:
        raise halt


def _attempt(work: Callable[[str], Result], respondent: str) -> tuple[str, Result | NarrivaError]:
    try:
        with serving(respondent):
            return respondent, work(respondent)
    except (CallFailed, Pending, RunStopped) as error:
        return respondent, error


def _mapped(work: Callable[[str], Result], respondents: Sequence[str]) -> Iterator[Result]:
    gateway = running()
    if gateway is None or gateway.helpers is None:
        yield from map(work, respondents) if gateway else mapped(work, respondents)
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
