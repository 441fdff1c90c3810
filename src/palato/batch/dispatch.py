"""Sharing a batch's jobs among this computer's cores, or a cluster's workers."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import suppress

from palato import progress
from palato.batch.job import Job, Outcome, Settings, run_jobs
from palato.machine import cores
from palato.workers import workers

_JOBS_PER_PROCESS = 4  # Fewer do not repay a process's start.
_TASKS_PER_WORKER = 8  # So that the workers finish at about the same time.
_BYTES_PER_TASK, _JOBS_PER_TASK = 2**21, 32


def dispatch(settings: Settings, jobs: Sequence[Job], scheduler: str | None) -> Iterator[tuple[int, Outcome]]:
    """(a job's number, its outcome) as each finishes."""
    with (
        workers(scheduler, processes=len(jobs) >= _JOBS_PER_PROCESS * cores()) as pool,
        progress.bar("Analysing") as report,
    ):
        most = min(_JOBS_PER_TASK, len(jobs) // (_TASKS_PER_WORKER * pool.count)) if pool.executor else 1
        tasks = list(_tasks(jobs, most))
        finished = pool.map(functools.partial(run_jobs, settings), (jobs[task.start : task.stop] for task in tasks))
        for done, (number, outcomes) in enumerate(finished, 1):
            yield from zip(tasks[number], outcomes, strict=True)
            report(done / len(tasks))


def _tasks(jobs: Sequence[Job], most: int) -> Iterator[range]:
    """Runs of jobs' numbers: short recordings go to a worker several at a time."""
    first = size = 0
    for stop, job in enumerate(jobs, 1):
        with suppress(OSError):  # The job itself reports a file that has gone.
            size += job.entry.path.stat().st_size
        if stop - first >= most or size >= _BYTES_PER_TASK or stop == len(jobs):
            yield range(first, stop)
            first, size = stop, 0
