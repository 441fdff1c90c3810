"""Long work, done in turn on one thread while the page asks how far it has come."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

from palato.errors import PalatoError, describe

_STOPPING_SECONDS = 10


class Cancelled(Exception):
    pass


@dataclass(eq=False)
class Job:
    """`work` calls `report` as it goes. Afterwards there is its `result` or an `error`."""

    work: Callable[["Job"], Any]
    progress: float = 0.0
    is_cancelled: bool = False
    is_done: bool = False
    result: Any = None
    error: Exception | None = None

    def report(self, progress: float) -> None:
        if self.is_cancelled:
            raise Cancelled
        self.progress = progress

    @property
    def failure(self) -> str:
        """Why there is no result, for the user; empty while there may yet be one."""
        if self.is_cancelled:
            return "cancelled"
        if isinstance(self.error, PalatoError | OSError):
            return describe(self.error)
        return f"palato failed ({self.error!r})" if self.error else ""

    def run(self) -> None:
        try:
            self.report(0)
            self.result = self.work(self)
        except Exception as error:
            # A cancelled job may fail in any way, since its files may have been moved from under it.
            if not (self.is_cancelled or isinstance(error, PalatoError | OSError | MemoryError)):
                logging.getLogger("palato").error("An analysis failed: %r", error)
            # Its traceback would keep the recording in memory.
            self.error = error.with_traceback(None)
        self.is_done = True


class Worker:
    def __init__(self) -> None:
        self._jobs: dict[Hashable, Job] = {}
        self._urgent: deque[Job] = deque()
        self._patient: deque[Job] = deque()
        self._changed = threading.Condition()
        self._is_stopping = False
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def job(self, key: Hashable, work: Callable[[Job], Any], *, is_urgent: bool) -> Job:
        """The job of this key, which is started if there is none. An urgent one is what the user is looking at."""
        with self._changed:
            if key not in self._jobs:
                self._jobs[key] = Job(work)
                self._patient.append(self._jobs[key])
            job = self._jobs[key]
            if is_urgent and job in self._patient:
                self._patient.remove(job)
                self._urgent.append(job)
            self._changed.notify()
            return job

    def forget(self, key: Hashable) -> None:
        """End a job, so that asking for it starts it anew."""
        with self._changed:
            if job := self._jobs.pop(key, None):
                job.is_cancelled = True

    def stop(self) -> None:
        with self._changed:
            self._is_stopping = True
            for job in self._jobs.values():
                job.is_cancelled = True
            self._changed.notify()
        self._thread.join(_STOPPING_SECONDS)

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._urgent or self._patient or self._is_stopping)
                if self._is_stopping:
                    return
                job = (self._urgent or self._patient).popleft()
            job.run()
