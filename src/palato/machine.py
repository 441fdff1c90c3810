"""The cores and memory that this process may use, and threads that share them with BLAS."""

import functools
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

_CGROUP_MEMORY = (
    ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory.current"),
    ("/sys/fs/cgroup/memory/memory.limit_in_bytes", "/sys/fs/cgroup/memory/memory.usage_in_bytes"),
)
# Waits go in steps of this length, as Windows does not interrupt an endless one for Ctrl-C.
INTERRUPTIBLE_SECONDS = 0.2
_thread = threading.local()


@functools.cache
def _usable_cores() -> int:
    import loky  # Counts affinity masks and container quotas.

    return int(os.environ.get("PALATO_THREADS") or loky.cpu_count())


def cores() -> int:
    """Threads that work may start here: one inside `threaded`, whose caller already fills the cores."""
    return 1 if getattr(_thread, "is_worker", False) else _usable_cores()


def free_megabytes() -> float:
    """Memory that is free for this process, within its container's limit."""
    import psutil

    free = psutil.virtual_memory().available
    for limit, used in _CGROUP_MEMORY:
        with suppress(OSError, ValueError):
            allowed = int(Path(limit).read_bytes())
            # The figure in use includes file caches that the kernel gives back, so it is trusted only so far.
            free = min(free, max(allowed - int(Path(used).read_bytes()), allowed // 2))
    return free / 2**20


@functools.cache
def _blas() -> Any:
    import numpy  # noqa: F401  (loads the BLAS that the controller must find)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


class _SerialBlas:
    """Holds BLAS to one thread while any caller, on any thread, is inside."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self.lock:
            if not self.users:
                self.limit = _blas().limit(limits=1, user_api="blas")
            self.users += 1
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                if not self.users:
                    self.limit.restore_original_limits()


serial_blas = _SerialBlas()


def stop_if_abandoned() -> None:
    """Call often in long jobs under `threaded`: it ends the job once the caller has left, as on Ctrl-C."""
    if getattr(_thread, "is_worker", False) and _thread.abandoned.is_set():
        raise KeyboardInterrupt


def _become_worker(abandoned: threading.Event) -> None:
    _thread.is_worker, _thread.abandoned = True, abandoned


def threaded(job: Callable[[T], R], items: Iterable[T], *, ahead: int = 4) -> Iterator[R]:
    """`map` on all cores, in order, with at most `ahead` results a core waiting.

    Each job has one BLAS thread, so results do not depend on the number of cores.
    """
    items = iter(items)
    first = list(islice(items, 2))
    with serial_blas():
        if len(first) < 2 or cores() == 1:
            yield from map(job, chain(first, items))
            return
        abandoned = threading.Event()
        pool = ThreadPoolExecutor(cores(), initializer=_become_worker, initargs=(abandoned,))
        waiting: deque[Future[R]] = deque()
        try:
            for item in chain(first, items):
                waiting.append(pool.submit(job, item))
                if len(waiting) >= ahead * cores():
                    yield _result(waiting.popleft())
            while waiting:
                yield _result(waiting.popleft())
        finally:
            abandoned.set()
            pool.shutdown(cancel_futures=True)


def _result(future: Future[R]) -> R:
    while not future.done():
        with suppress(TimeoutError):
            future.exception(timeout=INTERRUPTIBLE_SECONDS)
    return future.result()


def spans(length: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover `length`."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]
