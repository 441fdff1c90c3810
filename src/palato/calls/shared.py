"""From what a Python caller passes, files or samples and one or many, to analyses."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike

from palato.analysis import Analysis, build
from palato.analysis.options import TableOptions
from palato.analysis.tiers import Tiers
from palato.batch.ceilings import Voice, ceilings_of, stated_ceiling
from palato.batch.job import measured_epg
from palato.batch.labelling import Aligning, AnyLabels, Given, Labelled, Labelling
from palato.corpus.annotation import Annotation, alphabets_of, label_notes, read_annotation, refuse_overrun
from palato.corpus.discovery import Entry, Found, PathLike, Reading, find
from palato.errors import PalatoError, describe, failure_of, naming
from palato.formats.audio import Audio, from_samples, open_audio
from palato.formats.files import digest
from palato.formats.labels import Clock, Interval, Speech
from palato.model.loading import ModelSource, load_model, with_speech
from palato.model.model import Model

Source = PathLike | ArrayLike
Models = ModelSource | Sequence[ModelSource]
LabelSource = bool | PathLike | Iterable[tuple[float, float, str]] | None

_log = logging.getLogger("palato")


def taken(options: dict[str, Any], record: type[Any]) -> dict[str, Any]:
    """Take out the options that are fields of a record."""
    return {each.name: options.pop(each.name) for each in fields(record) if each.name in options}


def refuse_rest(options: Mapping[str, Any]) -> None:
    """The options that were not `taken`."""
    if options:
        raise TypeError(f"unexpected keyword argument {next(iter(options))!r}")


def is_path(value: object) -> TypeGuard[PathLike]:
    return isinstance(value, str | os.PathLike)


def optional_path(value: PathLike | None) -> Path | None:
    return Path(value) if value else None


def loose_entry(**values: Any) -> Entry:
    """Stands for a recording that is in no corpus."""
    return Entry(Path(), Path("samples"), "", **values)


def listed(source: Any) -> Any:
    """What a generator such as `Path.glob` gives, as a list."""
    return list(source) if isinstance(source, Iterator) else source


def for_each(
    one: Callable[[Any, Any], Analysis | list[Analysis]], source: Any, extra: Any
) -> Analysis | list[Analysis]:
    """`one` on a single source, or on each of many with its own `extra` or the common one."""
    sources = listed(source)
    if not (
        isinstance(sources, list | tuple) and all(is_path(each) or isinstance(each, np.ndarray) for each in sources)
    ):
        return one(sources, extra)
    extras = extra if isinstance(extra, list | tuple) else [extra] * len(sources)
    if len(extras) != len(sources):
        raise PalatoError(f"there are {len(sources)} recordings, but labels or texts for {len(extras)}")
    results: list[Analysis] = []
    for found in map(one, sources, extras):
        results += found if isinstance(found, list) else [found]
    return results


def given_tiers(labels: LabelSource, sound: Audio, reading: Reading) -> Tiers:
    """The labels of a sound that is in no corpus: a file's, or intervals."""
    if isinstance(labels, bool) or labels is None:
        raise PalatoError("samples have no labels beside them; give a label file or intervals")
    entry, clock = loose_entry(), Clock(sound.rate, sound.stated_seconds)
    if is_path(labels):
        entry = replace(entry, relative=Path(Path(labels).name), label_files=(Path(labels),))
        annotation = read_annotation(entry, reading.tier, clock)
    else:
        annotation = Annotation([Speech("", _intervals(labels), [])])
        with naming(sound.name):
            refuse_overrun(annotation.speech, clock)
    alphabets = alphabets_of([(entry, annotation)], reading)
    for line in label_notes([(entry, annotation)], alphabets):
        _log.warning("%s", line)
    return Tiers.given(annotation, alphabets[entry.root])


def _intervals(rows: Any) -> list[Interval]:
    try:
        intervals = sorted(Interval(float(start), float(end), str(label).strip()) for start, end, label in rows)
    except (TypeError, ValueError) as error:
        raise PalatoError("labels must be a file, or intervals (start, end, label) in seconds") from error
    for start, end, label in intervals:
        if not -np.inf < start <= end < np.inf:
            raise PalatoError(f"the label {label[:40]!r} runs from {start} to {end} s")
    return intervals


@dataclass(frozen=True)
class Call:
    """What all recordings of one call share. Without a model, they are measured EPG."""

    model: Model | None
    rate: float | None
    reading: Reading
    table: TableOptions

    @classmethod
    def of(cls, model: Models | None, rate: float | None, **options: Any) -> "Call":
        table, reading = TableOptions(**taken(options, TableOptions)), Reading(**taken(options, Reading))
        refuse_rest(options)
        return cls(None if model is None else with_speech(load_model(model)), rate, reading, table)

    def sound(self, source: Source) -> Audio:
        if isinstance(source, str | os.PathLike):
            return open_audio(Path(source), self.reading.channel)
        if self.rate is None or np.ndim(self.rate):
            raise PalatoError("samples need their rate, one for all, as in rate=16000")
        return from_samples(source, self.rate, self.reading.channel)

    def build(self, sound: Audio, labels: AnyLabels | None) -> Analysis:
        assert self.model is not None
        self.model.prepare()
        with naming(sound.name):
            return build(sound, self.model, labels, mirror=self.reading.mirror, options=self.table)

    def with_labels(self, path: Path, labels: LabelSource) -> Analysis | list[Analysis]:
        """A folder's files take the labels beside them unless `labels` is False, and one file only if it is True."""
        if is_path(labels):
            return self.found(path, Given(), labels)
        if labels is None:
            labels = path.is_dir()
        if not isinstance(labels, bool):
            raise PalatoError(f"{path}: takes its labels from files, and not as intervals")
        return self.found(path, Given() if labels else None)

    def with_text(self, source: Source, text: str | None, aligning: Aligning) -> Analysis | list[Analysis]:
        if text is None and is_path(source):
            return self.found(Path(source), aligning)
        if not (isinstance(text, str) and text.strip()):
            raise PalatoError('give the words that were said as text, such as text="she sells"')
        sound = self.sound(source)
        with naming(sound.name):
            return self.build(sound, aligning.labels(loose_entry(metadata={"text": text}), self.reading, None))

    def refuse_shared_labels(self, source: Any, labels: Any) -> None:
        """Files of a list are read one by one, so two of one name would take the same file from a folder of labels."""
        if isinstance(source, list | tuple) and is_path(labels) and Path(labels).is_dir():
            found = self._find([each for each in source if is_path(each)], replace(self.reading, labels=labels))
            if found.refused:
                raise PalatoError(found.failures[-1])

    def _find(self, paths: Sequence[PathLike], reading: Reading) -> Found:
        return find(paths, reading, "audio" if self.model else "epg")

    def found(
        self, path: Path, labelling: Labelling | None, labels: PathLike | None = None
    ) -> Analysis | list[Analysis]:
        """A file with what lies beside it, or a folder's files, as a command would find them."""
        reading = replace(self.reading, labels=labels)
        found = self._find([path], reading)
        labelled = Labelled()
        if labelling:
            labelling.check(reading)
            labelled = labelling.label_all(found.entries, reading, {})
            for line in [*found.notes, *labelled.notes]:
                _log.warning("%s", line)
        if self.model:
            self.model.prepare()
        entries = [entry for entry in found.entries if entry.path not in labelled.failures]
        ceilings = self._ceilings(entries, labelled) if self.table.acoustics else {}
        results, failures = [], [*found.failures, *labelled.failures.values()]
        for entry in entries:
            try:
                with failure_of(entry.path):
                    results.append(self._of_entry(entry, labelled.labels.get(entry.path), ceilings.get(entry.path)))
            except PalatoError as error:
                failures.append(describe(error))
        if not results:
            raise PalatoError(failures[0])
        for line in failures:
            _log.error("%s", line)
        if path.is_dir():
            return results
        if isinstance(labelling, Given) and not found.entries[0].label_files:
            _log.warning("%s: no label file was found for it", path)
        return results[0]

    def _ceilings(self, entries: Sequence[Entry], labelled: Labelled) -> dict[Path, float]:
        voices = []
        for entry in entries:
            with suppress(OSError):  # Its analysis reports a file that cannot be read.
                voices.append(Voice(entry, labelled.labels.get(entry.path), self.reading.channel, digest(entry.path)))
        return ceilings_of(voices)

    def _of_entry(self, entry: Entry, labels: AnyLabels | None, ceiling: float | None) -> Analysis:
        if self.table.acoustics:
            ceiling = stated_ceiling(entry.metadata) or ceiling
        sound = open_audio(entry.audio, self.reading.channel) if entry.audio else None
        source = self.model or measured_epg(entry, self.reading, sound)
        analysis = build(sound, source, labels, mirror=self.reading.mirror, options=self.table, ceiling=ceiling)
        return replace(analysis, name=str(entry.path), cells=entry.cells)
