"""Makes the calls of one stage side by side."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from narriva.errors import Pending
from narriva.models.gateway import open_gateway

Item = TypeVar("Item")
Result = TypeVar("Result")


def concurrently(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """The result for each item, from the open gateway's threads if there are any."""
    gateway = open_gateway()
    threads = gateway.threads if gateway else None
    steps = [partial(work, item) for item in items]
    if threads is None:
        return in_turn(steps)
    futures = [threads.submit(copy_context().run, step) for step in steps[1:]]
    waits = [partial(_finish, future, step) for future, step in zip(futures, steps[1:], strict=True)]
    try:
        return in_turn([*steps[:1], *waits])
    finally:
        for future in futures:
            future.cancel()


def in_turn(steps: Iterable[Callable[[], Result]]) -> list[Result]:
    """The result of each step. If one waits for a batch, the rest still run, so that one file has all the requests."""
    results, pending = [], None
    for step in steps:
        try:
            results.append(step())
        except Pending as error:
            pending = error
    if pending:
        raise pending
    return results


def _finish(future: Future[Result], step: Callable[[], Result]) -> Result:
    """A step that no thread has begun is done here, so that nested stages never wait for a free thread."""
    return step() if future.cancel() else future.result()
