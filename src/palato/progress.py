"""Progress bars on long work, shown where a person is watching: on a terminal or in a notebook."""

import functools
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

T = TypeVar("T")

_PATIENCE_SECONDS = 0.7  # Before a bar appears.
is_enabled = True


@functools.cache
def _display() -> "Progress":
    """All bars share it, and it runs while any shows."""
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True)


@contextmanager
def bar(description: str) -> Iterator[Callable[[float], None]]:
    """A function to call with the share that is done."""
    is_watched = (sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules
    began = time.monotonic()
    task = None

    def report(share: float) -> None:
        nonlocal task
        if not (is_enabled and is_watched and threading.current_thread() is threading.main_thread()):
            return
        if task is None and time.monotonic() - began > _PATIENCE_SECONDS:
            _display().start()
            task = _display().add_task(description.replace("[", "\\["), total=1)
        if task is not None:
            _display().update(task, completed=share)

    try:
        yield report
    finally:
        if task is not None:
            _display().remove_task(task)
            if not _display().tasks:
                _display().stop()
                _display.cache_clear()


def counted(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    with bar(description) as report:
        for done, item in enumerate(items, 1):
            report(done / max(total, 1))
            yield item
