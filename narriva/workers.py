"""Maps a pure function over many items, on this machine's cores or on a Dask cluster, with the same results."""

import asyncio
import signal
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, TypeVar

import cloudpickle
import loky
from threadpoolctl import threadpool_limits

from narriva.errors import NarrivaError, RunStopped
from narriva.settings import without_secrets

Item = TypeVar("Item")
Result = TypeVar("Result")
_TRIED_HERE = 8
_WORTH_SHARING = 12.0
"""Seconds of work. Starting processes takes a few."""
_CHUNK_SECONDS = 0.5
_MOST_PROCESSES = 8
"""Each holds its own copy of the population model."""
_WAIT_FOR_CLUSTER = 15
_cluster: ContextVar[Any] = ContextVar("cluster", default=None)
_held: list[Any] = []


def cluster() -> Any:
    """The Dask client of the running job, if it has one."""
    return _cluster.get()


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    if address is None:
        yield
        return
    try:
        from distributed import Client
        from distributed.comm import connect
    except ImportError as error:
        raise NarrivaError('--scheduler needs an extra: pip install "narriva[dask]".') from error

    async def greet() -> None:
        await (await asyncio.wait_for(connect(address), _WAIT_FOR_CLUSTER)).close()

    try:
        # A client waits for ever on a port that is open but is no scheduler's, such as the dashboard's.
        with ThreadPoolExecutor(1) as apart:
            apart.submit(asyncio.run, greet()).result()
        client = Client(address, timeout=_WAIT_FOR_CLUSTER, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise NarrivaError(f"No Dask scheduler answers at {without_secrets(address)}. {error}".strip()) from error
    token = _cluster.set(client)
    try:
        yield
    finally:
        _cluster.reset(token)
        client.close()


def mapped(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Yields results as they finish. The first few are done here, which shows whether the rest are worth sharing."""
    seconds = []
    for item in items[: _TRIED_HERE * (len(items) > 2 * _TRIED_HERE or not cluster())]:
        start, result = time.perf_counter(), work(item)
        seconds.append(time.perf_counter() - start)
        yield result
    rest, each = items[len(seconds) :], min(seconds, default=_CHUNK_SECONDS)
    size = max(1, min(int(_CHUNK_SECONDS / each), len(rest) // 8))
    chunks = [rest[start : start + size] for start in range(0, len(rest), size)]
    if cluster():
        yield from _on_dask(work, chunks)
    elif each * len(rest) > _WORTH_SHARING and loky.cpu_count() > 1:
        yield from _on_cores(work, chunks)
    else:
        yield from map(work, rest)


def _on_cores(work: Callable[[Item], Result], chunks: list[Sequence[Item]]) -> Iterator[Result]:
    # Workers that idle leave, so that none outlives a command that was killed.
    pool = loky.ProcessPoolExecutor(
        min(loky.cpu_count(), _MOST_PROCESSES), timeout=10, initializer=_hold, initargs=(cloudpickle.dumps(work),)
    )
    try:
        for future in as_completed([pool.submit(_do_held, chunk) for chunk in chunks]):
            yield from future.result()
    except BrokenProcessPool as error:
        raise RunStopped("A worker process died, perhaps for lack of memory. Run the same command to go on.") from error
    finally:
        pool.shutdown(kill_workers=True)


def _on_dask(work: Callable[[Item], Result], chunks: list[Sequence[Item]]) -> Iterator[Result]:
    """The work goes once, as a task, so that the scheduler can give it again to any worker that replaces a dead one."""
    from distributed import KilledWorker, as_completed
    from distributed.client import FutureCancelledError

    client = cluster()
    with warnings.catch_warnings(action="ignore"):
        packed = client.submit(bytes, cloudpickle.dumps(work), pure=False)
        futures = client.map(_do_packed, chunks, packed=packed, pure=False)
    try:
        for _, results in as_completed(futures, with_results=True, loop=client.loop):
            if isinstance(results, BaseException):
                raise results
            yield from results
    except (KilledWorker, FutureCancelledError, OSError, ImportError) as error:
        raise RunStopped(
            f"The cluster failed: {error}. Finished work is kept; run the same command to go on."
        ) from error


def _hold(packed: bytes) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _held[:] = [cloudpickle.loads(packed), threadpool_limits(1)]


def _do_held(chunk: Sequence[Any]) -> list[Any]:
    return list(map(_held[0], chunk))


_unpacked = lru_cache(maxsize=1)(cloudpickle.loads)


def _do_packed(chunk: Sequence[Any], packed: bytes) -> list[Any]:
    work = _unpacked(packed)
    with threadpool_limits(1):
        return list(map(work, chunk))
