"""Progress bars on long work, shown where a person is watching: on a terminal or in a notebook."""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

_PATIENCE = 0.7  # Seconds before a bar appears.
_display: list[Any] = []
is_enabled = True


@contextmanager
def bar(description: str) -> Iterator[Callable[[float], None]]:
    """A function to call with the share that is done."""
    is_watched = (sys.stderr is not None and sys.stderr.isatty()) or "ipykernel" in sys.modules
    began = time.monotonic()
    tasks: list[int] = []

    def report(share: float) -> None:
        if not (is_enabled and is_watched and threading.current_thread() is threading.main_thread()):
            return
        if not tasks and time.monotonic() - began > _PATIENCE:
            if not _display:
                from rich.console import Console
                from rich.progress import Progress

                _display.append(Progress(console=Console(stderr=True), transient=True))
                _display[0].start()
            tasks.append(_display[0].add_task(description.replace("[", "\\["), total=1))
        if tasks:
            _display[0].update(tasks[0], completed=share)

    try:
        yield report
    finally:
        if tasks:
            _display[0].remove_task(tasks[0])
            if not _display[0].tasks:
                _display.pop().stop()


def counted(items: Iterable[T], total: int, description: str) -> Iterator[T]:
    with bar(description) as report:
        for done, item in enumerate(items, 1):
            report(done / max(total, 1))
            yield item
