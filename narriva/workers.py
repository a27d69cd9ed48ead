"""Maps a pure function over many items, on this machine's cores or on a Dask cluster, with the same results."""

import asyncio
import signal
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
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
_TIMED_ITEMS = 8
"""How many items are done in this process first, to measure how long one takes."""
_WORTH_SHARING = 4.0
"""The seconds of work above which more processes pay off. Starting them takes a few seconds, in which this one
works on."""
_CHUNK_SECONDS = 0.2
_CHUNKS_AHEAD = 3
"""For each worker, so that none runs dry while this process is busy with a chunk."""
_MOST_PROCESSES = 8
"""Each holds its own copy of the population model."""
_WAIT_FOR_CLUSTER = 15
_cluster: ContextVar[Any] = ContextVar("cluster", default=None)
_is_sending_work = ContextVar("is_sending_work", default=False)
_worker_state: dict[str, Any] = {}
"""In a worker process: the function to apply, and the limit on its threads."""


def cluster() -> Any:
    """Return the Dask client of the running job, or None if it has none."""
    return _cluster.get()


def is_sending_work() -> bool:
    """Return whether the pickle being made is for workers, who need an exact copy to give the same results."""
    return _is_sending_work.get()


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Within the block, send work to the Dask scheduler at `address`. With None, work stays on this machine."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
        from distributed.comm import connect
    except ImportError as error:
        raise NarrivaError('--scheduler needs an extra: pip install "narriva[dask]".') from error

    async def probe() -> None:
        connection = await asyncio.wait_for(connect(address), _WAIT_FOR_CLUSTER)
        await connection.close()

    try:
        # A client waits for ever on a port that is open but is no scheduler's, such as the dashboard's.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, probe()).result()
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
    """Yield `work(item)` for every item, in the order in which they finish.

    The first few items are timed in this process, to learn whether the rest are worth sending to others.
    """
    n_timed = _TIMED_ITEMS
    if cluster() and len(items) <= 2 * _TIMED_ITEMS:
        # Otherwise most of a short job would never reach the cluster.
        n_timed = 0
    durations = []
    for item in items[:n_timed]:
        start = time.perf_counter()
        result = work(item)
        durations.append(time.perf_counter() - start)
        yield result

    rest = items[n_timed:]
    seconds_per_item = min(durations, default=_CHUNK_SECONDS)
    chunk_size = max(1, min(int(_CHUNK_SECONDS / seconds_per_item), len(rest) // 8))
    chunks = [rest[start : start + chunk_size] for start in range(0, len(rest), chunk_size)]
    if cluster():
        yield from _on_dask(work, chunks)
    elif seconds_per_item * len(rest) > _WORTH_SHARING and loky.cpu_count() > 1:
        yield from _on_cores(work, chunks)
    else:
        yield from map(work, rest)


def _on_cores(work: Callable[[Item], Result], chunks: list[Sequence[Item]]) -> Iterator[Result]:
    """This process works too, whenever no worker has a result for it."""
    n_workers = min(loky.cpu_count(), _MOST_PROCESSES) - 1
    # Idle workers exit after the timeout, so that none outlives a command that was killed.
    pool = loky.ProcessPoolExecutor(
        n_workers,
        timeout=10,
        initializer=_start_worker,
        initargs=(_pickled(work),),
    )
    try:
        waiting = deque(chunks)
        sent: deque[Future[list[Result]]] = deque()
        while waiting or sent:
            if waiting and len(sent) < _CHUNKS_AHEAD * n_workers:
                sent.append(pool.submit(_run_local_chunk, waiting.popleft()))
            elif waiting and not sent[0].done():
                yield from map(work, waiting.popleft())
            else:
                yield from sent.popleft().result()
    except BrokenProcessPool as error:
        raise RunStopped("A worker process died, perhaps for lack of memory. Run the same command to go on.") from error
    finally:
        pool.shutdown(kill_workers=True)


def _on_dask(work: Callable[[Item], Result], chunks: list[Sequence[Item]]) -> Iterator[Result]:
    from distributed import KilledWorker, as_completed
    from distributed.client import FutureCancelledError

    client = cluster()
    with warnings.catch_warnings(action="ignore"):
        # The function is sent once, as a task, so that the scheduler can resend it when a dead worker is replaced.
        pickled_work = client.submit(bytes, _pickled(work), pure=False)
        futures = client.map(_run_dask_chunk, chunks, pickled_work=pickled_work, pure=False)
    try:
        for _, results in as_completed(futures, with_results=True, loop=client.loop):
            if isinstance(results, BaseException):
                raise results
            yield from results
    except (KilledWorker, FutureCancelledError, OSError, ImportError) as error:
        raise RunStopped(
            f"The cluster failed: {error}. Finished work is kept; run the same command to go on."
        ) from error


def _pickled(work: Callable[[Item], Result]) -> bytes:
    token = _is_sending_work.set(True)
    try:
        return bytes(cloudpickle.dumps(work))
    finally:
        _is_sending_work.reset(token)


def _start_worker(pickled_work: bytes) -> None:
    # The parent process handles Ctrl-C, and stops its workers.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _worker_state["work"] = cloudpickle.loads(pickled_work)
    _worker_state["thread_limit"] = threadpool_limits(1)


def _run_local_chunk(chunk: Sequence[Any]) -> list[Any]:
    return list(map(_worker_state["work"], chunk))


_unpickle_once = lru_cache(maxsize=1)(cloudpickle.loads)


def _run_dask_chunk(chunk: Sequence[Any], pickled_work: bytes) -> list[Any]:
    work = _unpickle_once(pickled_work)
    with threadpool_limits(1):
        return list(map(work, chunk))
