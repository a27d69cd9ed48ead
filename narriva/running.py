"""Runs work for many respondents with a progress bar: in threads where a model is called, and otherwise on workers."""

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

from narriva.errors import CallFailed, Pending, RunStopped
from narriva.models.gateway import Gateway, is_rehearsing, job_gateway, serving
from narriva.workers import mapped

Result = TypeVar("Result")


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Show a bar on standard error, if somebody is watching. Yields the function that advances it."""
    console = Console(stderr=True)
    is_watched = console.is_terminal or console.is_jupyter
    columns = list(Progress.get_default_columns())
    if total:
        columns.append(MofNCompleteColumn())
    hidden = is_rehearsing() or not is_watched
    with Progress(*columns, console=console, transient=True, disable=hidden, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)


def for_each(
    label: str, work: Callable[[str], Result], respondents: Sequence[str]
) -> Iterator[tuple[str, Result | CallFailed]]:
    """Yield each respondent with their result or their failure, as they finish.

    A stop of the whole run, or a wait for a batch, is raised after everybody who did finish has been yielded.
    """
    halt: Pending | RunStopped | None = None
    # The matrices of one respondent are too small to gain from threads, and results must not depend on core counts.
    with progress(label, len(respondents)) as advance, threadpool_limits(1):
        for respondent, result in _map(partial(_attempt, work), respondents):
            if not isinstance(result, Pending | RunStopped):
                advance()
                yield respondent, result
            elif not isinstance(halt, RunStopped):
                halt = result
    if halt:
        raise halt


def _attempt(work: Callable[[str], Result], respondent: str) -> tuple[str, Result | CallFailed | Pending | RunStopped]:
    try:
        with serving(respondent):
            return respondent, work(respondent)
    except (CallFailed, Pending, RunStopped) as error:
        return respondent, error


def _map(work: Callable[[str], Result], respondents: Sequence[str]) -> Iterator[Result]:
    gateway = job_gateway()
    if gateway is None or not gateway.settings.lms:
        return mapped(work, respondents)
    if gateway.threads is None:
        return map(work, respondents)
    return _map_in_threads(gateway, work, respondents)


def _map_in_threads(gateway: Gateway, work: Callable[[str], Result], respondents: Sequence[str]) -> Iterator[Result]:
    # Respondents are begun in order and few at a time, so that a cap leaves few half done.
    # Waves of even size spare the run a last few who work alone.
    waves = max(1, len(respondents) // gateway.settings.concurrency)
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
