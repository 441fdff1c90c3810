"""A batch: find the recordings, work out what is missing, spread the work, and put results in place."""

import functools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from palato import __version__, progress
from palato.analysis.exports import DESCRIPTION, FRAMES
from palato.batch.job import SUFFIXES, Job, Settings, picture_name, run_jobs, table_part
from palato.batch.joint import write_joint
from palato.batch.options import MOST_WITH_PICTURES, Outputs
from palato.corpus.annotation import Annotation, alphabets_of, annotation_of
from palato.corpus.discovery import Entry, PathLike, Reading, find
from palato.errors import PalatoError, describe, naming
from palato.formats.files import digest
from palato.machine import cores
from palato.model.loading import BUNDLED, load_model, with_speech
from palato.model.model import Model
from palato.palate.checks import report_by_speaker
from palato.publishing import fingerprint_of
from palato.publishing.ledger import Ledger, open_ledger
from palato.workers import workers

_JOBS_PER_PROCESS = 4  # Fewer do not repay a process's start.
_BYTES_PER_TASK, _JOBS_PER_TASK = 2**21, 32
_log = logging.getLogger("palato")


@dataclass
class Report:
    """`written` lists the results that this run wrote, and `failures` has a line for each input that it could
    not use."""

    palate: str
    done: int = 0
    unchanged: int = 0
    written: list[Path] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def fail(self, line: str) -> None:
        self.failures.append(line)
        _log.error("%s", line)


def run_batch(
    inputs: Sequence[PathLike],
    folder: Path,
    *,
    is_measured: bool = False,
    models: Sequence[str] = (),
    reading: Reading | None = None,
    outputs: Outputs | None = None,
    scheduler: str | None = None,
) -> Report:
    """`palato analyze` or, with `is_measured`, `palato measure`."""
    reading, outputs = reading or Reading(), outputs or Outputs()
    uses_model = not is_measured or "beside" in outputs.figures
    sources = [name if name in BUNDLED else str(Path(name).absolute()) for name in models]
    model = with_speech(load_model(list(models))) if uses_model else Model(())
    report = Report("measured" if is_measured else model.palate)
    if scheduler:  # Its workers have other working folders.
        inputs = [Path(given).absolute() for given in inputs]
    found = find(inputs, reading, "epg" if is_measured else "audio")
    for failure in found.failures:
        report.fail(failure)
    if not found.entries:
        return report
    with open_ledger(folder) as ledger:
        settings = Settings(is_measured, sources, model.name, reading, outputs, ledger.drafts)
        batch = _Batch(settings, ledger, report, bool(report.palate), found.entries)
        if jobs := list(batch.jobs()):
            if not scheduler:
                model.prepare()
            batch.run(jobs, scheduler)
        batch.join([Path(given) for given in inputs])
    return report


@dataclass
class _Batch:
    settings: Settings
    ledger: Ledger
    report: Report
    has_palate: bool
    entries: Sequence[Entry]
    stems: dict[Path, str] = field(default_factory=dict)
    failed: set[str] = field(default_factory=set)

    @property
    def kind(self) -> str:
        return "measured" if self.settings.is_measured else "estimated"

    def _fail(self, entry: Entry, line: str) -> None:
        self.report.fail(line)
        self.failed.add(self.stems.get(entry.path, ""))

    def jobs(self) -> Iterator[Job]:
        """A job for each recording that lacks a result. A recording's content names it, whatever its time stamp."""
        settings, outputs, ready = self.settings, self.settings.outputs, []
        for entry in progress.counted(self.entries, len(self.entries), "Reading"):
            try:
                with naming(entry.path):
                    content = digest(entry.path)
                    self.stems[entry.path] = self.ledger.claim(
                        self._stems(entry), self.kind, self.ledger.relative(entry.path), content
                    )
                    others = [digest(path) for path in (entry.audio, entry.epg) if path and path != entry.path]
                ready.append((entry, annotation_of(entry, settings.reading), (content, others)))
            except PalatoError as error:
                self._fail(entry, describe(error))
        alphabets = alphabets_of([(entry, annotation) for entry, annotation, _ in ready], settings.reading)
        options = (replace(settings.reading, labels=None, phone_map=None), replace(outputs, formats=(), figures=()))
        if len(self.entries) > MOST_WITH_PICTURES and not outputs.pictures(len(self.entries), ["overview"]):
            _log.info("No pictures for more than %d recordings, unless you add --format png.", MOST_WITH_PICTURES)
        for entry, annotation, contents in ready:
            alphabet, stem = alphabets[entry.root], self.stems[entry.path]
            # The recording's path below its input, as far as the results' name had to be made longer to tell it apart.
            label = stem if stem.endswith(entry.relative.name) else stem + entry.relative.name[len(entry.stem) :]
            labels = (annotation.speech, annotation.tiers, annotation.phones and alphabet)
            fingerprint = fingerprint_of(
                __version__, settings.model_name, options, contents, labels, label, entry.speaker, entry.metadata
            )
            try:
                files = self._files(entry, stem, annotation).items()
                wanted = {name: what for name, what in files if self.ledger.is_needed(name, fingerprint)}
            except (PalatoError, OSError) as error:
                self.report.fail(describe(error))
                continue
            self.report.unchanged += not wanted
            if wanted:
                yield Job(entry, label, annotation, alphabet, fingerprint, wanted)

    def _stems(self, entry: Entry) -> list[str]:
        """Names for a recording's results, from the plainest to one that nothing else can have."""
        plain, whole = (entry.relative.parent / entry.stem).as_posix(), entry.relative.as_posix()
        root, mark = entry.root.resolve().name, fingerprint_of(self.kind, self.ledger.relative(entry.path))[:8]
        rival = self.ledger.claim_of(plain)
        is_elsewhere = rival and Path(rival["source"]).parent != Path(self.ledger.relative(entry.path)).parent
        longer = [f"{root}/{plain}", f"{root}/{whole}"] if root else []
        return [
            plain,
            *([*longer, whole] if is_elsewhere and rival and rival["kind"] == self.kind else [whole, *longer]),
            f"{whole}-{mark}",
        ]

    def _files(self, entry: Entry, stem: str, annotation: Annotation) -> dict[str, tuple[str, str]]:
        outputs = self.settings.outputs
        files = {stem + FRAMES: ("frames", ""), stem + DESCRIPTION: ("description", "")}
        usual = ["overview", *["sequence", "phones"] * self.settings.is_measured]
        for figure, kind in outputs.pictures(len(self.entries), usual):
            if (figure == "overview" or self.has_palate) and (figure != "beside" or (entry.epg and entry.audio)):
                files[picture_name(stem, figure, kind)] = (kind, figure)
        kinds = [kind for kind in SUFFIXES if kind in outputs.formats and (kind != "gif" or self.has_palate)]
        files |= {stem + SUFFIXES[kind]: (kind, "") for kind in kinds}
        if annotation.phones:
            files |= {table_part(stem, table): (table, "") for table in ["phones", *["tracks"] * bool(outputs.tracks)]}
        return files

    def run(self, jobs: Sequence[Job], scheduler: str | None) -> None:
        checks = []
        with (
            workers(scheduler, processes=len(jobs) >= _JOBS_PER_PROCESS * cores()) as pool,
            progress.bar("Analysing") as report,
        ):
            tasks = list(_tasks(jobs, min(_JOBS_PER_TASK, len(jobs) // (8 * pool.count)) if pool.executor else 1))
            for done, (number, outcomes) in enumerate(pool.map(functools.partial(run_jobs, self.settings), tasks), 1):
                for job, outcome in zip(tasks[number], outcomes, strict=True):
                    try:
                        if outcome.failure:
                            raise PalatoError(outcome.failure)
                        self.ledger.commit(outcome.drafts)
                    except PalatoError as error:
                        self._fail(job.entry, describe(error))
                        continue
                    self.report.done += 1
                    self.report.written += [
                        self.ledger.folder / name for name in job.wanted if not name.startswith(".")
                    ]
                    for flag in outcome.flags:
                        _log.warning("%s: %s", job.label, flag)
                    if outcome.checks:
                        checks.append((job.entry.speaker, outcome.checks))
                report(done / len(tasks))
        report_by_speaker(checks)

    def join(self, roots: Sequence[Path]) -> None:
        outputs = self.settings.outputs
        tables = {
            "phones": [".csv", *[".xlsx"] * ("xlsx" in outputs.formats)],
            **({"tracks": [".csv"]} if outputs.tracks else {}),
        }
        for table, suffixes in tables.items():
            try:
                written = write_joint(self.ledger, self.kind, table, suffixes, roots, self.failed)
            except PalatoError as error:
                self.report.fail(describe(error))
                continue
            self.report.written += written
            if not written and (table == "tracks" or suffixes[1:]):
                _log.warning("No %s table: no recording has phone labels.", table)


def _tasks(jobs: Sequence[Job], most: int) -> Iterator[list[Job]]:
    """Short recordings go to a worker several at a time."""
    task: list[Job] = []
    size = 0
    for job in jobs:
        task.append(job)
        size += job.entry.path.stat().st_size
        if len(task) >= most or size >= _BYTES_PER_TASK:
            yield task
            task, size = [], 0
    if task:
        yield task
