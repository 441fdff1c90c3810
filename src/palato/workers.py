"""Spreading jobs over this computer's cores or, through the same calls, over a Dask cluster that the user names."""

import logging
import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from palato import progress
from palato.errors import PalatoError
from palato.machine import INTERRUPTIBLE_SECONDS, cores

T = TypeVar("T")
R = TypeVar("R")

_UNDER_WAY_PER_WORKER = 3  # Enough that none waits for its next item.


@dataclass(frozen=True)
class Workers:
    """Without an executor, jobs run one after another in this process, where each may use all cores."""

    executor: Executor | None = None
    count: int = 1
    is_cluster: bool = False

    def map(self, job: Callable[[T], R], items: Iterable[T]) -> Iterator[tuple[int, R]]:
        """(the item's number, its result) as each finishes. Only a few items for each worker are under way at once."""
        if self.executor is None:
            yield from enumerate(map(job, items))
            return
        numbered = enumerate(items)
        running: dict[Future[R], int] = {}
        try:
            while True:
                for number, item in islice(numbered, _UNDER_WAY_PER_WORKER * self.count - len(running)):
                    running[self.executor.submit(job, item)] = number
                if not running:
                    return
                for future in wait(running, timeout=INTERRUPTIBLE_SECONDS, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), _result(future)
        finally:
            if self.is_cluster:  # Local workers are killed, and their pool fails on a future that was cancelled.
                for future in running:
                    future.cancel()

    def ordered(self, job: Callable[[T], R], items: list[T], description: str) -> list[R]:
        results = dict(progress.counted(self.map(job, items), len(items), description))
        return [results[number] for number in range(len(items))]


def _result(future: Future[R]) -> R:
    if type(future.exception()).__name__ in ("KilledWorker", "TerminatedWorkerError"):
        raise PalatoError("a worker process died, perhaps for lack of memory; run the command again to go on")
    return future.result()


def _start_worker(parent: int) -> None:
    """Leave Ctrl-C and the terminal to the parent, and do not outlive it."""
    import psutil

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    progress.is_enabled = False
    logging.getLogger("palato").setLevel(logging.ERROR)

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            # A killed parent stays a zombie while its own parent waits for our output to end.
            while psutil.Process(parent).status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def workers(scheduler: str | None = None, *, processes: bool = False) -> Iterator[Workers]:
    """The cluster at `scheduler`; or else a process a core if `processes`, for many jobs too small to fill
    the cores."""
    if scheduler:
        with _cluster(scheduler) as cluster:
            yield cluster
    elif processes and cores() > 1:
        import loky

        alone = dict.fromkeys(("PALATO_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
        pool = loky.ProcessPoolExecutor(cores(), initializer=_start_worker, initargs=(os.getpid(),), env=alone)
        try:
            yield Workers(pool, cores())
        finally:
            pool.shutdown(kill_workers=True)
    else:
        yield Workers()


@contextmanager
def _quiet(*names: str) -> Iterator[None]:
    """Silence libraries that log a traceback for each attempt to reconnect."""
    levels = {logger: logger.level for logger in map(logging.getLogger, names)}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError as error:
        raise PalatoError("--scheduler needs Dask; install palato with its `cluster` extra") from error
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise PalatoError(f"{address}: cannot reach a Dask scheduler there ({error})") from error
    with _quiet("distributed", "distributed.client", "tornado"), client:
        if not client.nthreads():
            logging.getLogger("palato").info("Waiting for a worker to join %s.", address)
            client.wait_for_workers(1)
        executor = client.get_executor(pure=False)
        try:
            yield Workers(executor, len(client.nthreads()), is_cluster=True)
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise PalatoError(f"{address}: the Dask scheduler was lost; run the command again to go on") from error
