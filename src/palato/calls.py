"""The commands as Python calls. `run` writes a folder as a command does; the others only return results."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, TypedDict, TypeGuard, Unpack

import numpy as np
from numpy.typing import ArrayLike

from palato.analysis import Analysis, build
from palato.analysis.options import TableOptions
from palato.analysis.tiers import Tiers
from palato.batch.job import measured_epg
from palato.batch.labelling import Aligning, AnyLabels, Given, Labelled, Labelling, Recognising, labelling_of
from palato.batch.options import Outputs
from palato.batch.report import Report
from palato.batch.run import run_batch
from palato.corpus.annotation import Annotation, alphabets_of, read_annotation
from palato.corpus.discovery import Entry, PathLike, Reading, find
from palato.errors import PalatoError, describe, failure_of, naming
from palato.formats.audio import Audio, from_samples, open_audio
from palato.formats.labels import Clock, Interval, Speech
from palato.model.loading import ModelSource, load_model, with_speech
from palato.model.model import Model

Source = PathLike | ArrayLike
Models = ModelSource | Sequence[ModelSource]
LabelSource = bool | PathLike | Iterable[tuple[float, float, str]] | None

_log = logging.getLogger("palato")


class Options(TypedDict, total=False):
    """The keywords that all calls take. Each is the command option of the same name."""

    channel: int | None
    mirror: bool
    tier: str | None
    alphabet: str | None
    phone_map: PathLike | None
    log_odds: bool
    acoustics: bool
    join_stops: bool
    tracks: int


def analyze(
    source: Source | Sequence[Source],
    rate: float | None = None,
    *,
    model: Models = "default",
    labels: LabelSource | Sequence[LabelSource] = None,
    **options: Unpack[Options],
) -> Any:
    """Articulatory features and an estimated palate, frame by frame and phone by phone.

    Args:
        source: A sound file, or samples of shape (samples,) or (samples, channels). For many: a list of files or of
            NumPy arrays, or a folder.
        rate: The sampling rate in Hz, for samples.
        model: "default", "light", a model file or a `Model`. Of several, a later one replaces the heads that it has.
        labels: A label file or a folder of them, True for those beside the recording, or intervals
            `(start, end, label)` in seconds. For a list of sources, it may be a list too. A folder's recordings take
            the labels beside them unless this names others.
        **options: `channel` (from 1), `mirror`, `tier`, `alphabet` and `phone_map` say how to read the input;
            `log_odds`, `acoustics`, `join_stops` and `tracks` what the phone tables hold.

    Returns:
        An `Analysis` or, for many, a list of them. Frames are 10 ms apart with the bundled models.

    Raises:
        PalatoError: For bad input, naming the file and the cause. In a folder, a bad file is logged and passed over.

    Example:
        >>> import palato
        >>> result = palato.analyze(palato.SAMPLE, model="light", labels=[(2.78, 2.98, "s"), (2.98, 3.05, "ɛ")])
        >>> result["nasal"].shape, result.phones["phone"].tolist()
        ((530,), ['s', 'ɛ'])
        >>> (result.phones["voiced_mean"] > 0.5).tolist()
        [False, True]
    """
    call = _Call.of(model, rate, **options)

    def one(source: Source, labels: Any) -> Analysis | list[Analysis]:
        if _is_path(source) and (labels is True or _is_path(labels) or (labels is None and Path(source).is_dir())):
            return call.found(Path(source), Given(), labels if _is_path(labels) else None)
        sound = call.sound(source)
        return call.build(sound, None if labels is None or labels is False else _given(labels, sound, call.reading))

    return _each(one, source, labels)


def align(
    source: Source | Sequence[Source],
    text: str | Sequence[str] | None = None,
    *,
    rate: float | None = None,
    language: str | None = None,
    dictionary: PathLike | None = None,
    model: Models = "default",
    **options: Unpack[Options],
) -> Any:
    """Find a transcript's words and phones in time.

    Args:
        source: As for `analyze`, as are `rate`, `model` and the further options.
        text: What was said; for a list of sources, one text or a list. Without it, the transcript beside the file or
            in `metadata.csv` is used.
        language: A tag such as "en-us" or "de", or "ipa" for a phonetic transcript.
        dictionary: A file of words with their phones, which outranks the language.

    Returns:
        An `Analysis`, or a list for many. `tiers.words` and `tiers.phones` are intervals `(start, end, label)` in
        seconds, `phones["confidence"]` is from 0 to 1, and `tiers.doubts` says where text and sound disagree.

    Raises:
        PalatoError: For bad input, and for a transcript that does not match the sound.

    Example:
        >>> import palato
        >>> text = "unless to be rather cold hearted and rather selfish is to be ill disposed"
        >>> word = palato.align(palato.SAMPLE, text, language="en-us", model="light").tiers.words[8]
        >>> word.label, round(word.start, 1)
        ('selfish', 2.8)
    """
    call, aligning = _Call.of(model, rate, **options), Aligning(language, _path(dictionary))
    return _each(lambda one, own: call.with_text(one, own, aligning), source, text)


def transcribe(
    source: Source | Sequence[Source],
    rate: float | None = None,
    *,
    language: str | None = None,
    inventory: PathLike | None = None,
    model: Models = "default",
    **options: Unpack[Options],
) -> Any:
    """Recognise IPA phones, with their times, from the sound alone.

    Args:
        source: As for `analyze`, as are `rate`, `model` and the further options.
        language: The language whose phones to choose from. Without it or an inventory, the choice is broad.
        inventory: A file that lists the phones to choose from.

    Returns:
        An `Analysis`, or a list for many. `tiers.phones` are intervals `(start, end, label)` in seconds.

    Example:
        >>> import palato
        >>> result = palato.transcribe(palato.SAMPLE, language="en-us", model="light")
        >>> result.tiers.source, "ʃ" in result.phones["ipa"]
        ('recognised', True)
    """
    call, recognising = _Call.of(model, rate, **options), Recognising(language, inventory=_path(inventory))

    def one(source: Source, _: None) -> Analysis | list[Analysis]:
        if _is_path(source):
            return call.found(Path(source), recognising)
        return call.build(call.sound(source), recognising.labels(_entry(), call.reading, None))

    return _each(one, source, None)


def assess(
    source: Source | Sequence[Source],
    text: str | Sequence[str] | None = None,
    *,
    rate: float | None = None,
    language: str | None = None,
    dictionary: PathLike | None = None,
    model: Models = "default",
    **options: Unpack[Options],
) -> Any:
    """Judge each sound of the words that were asked for. This is a draft for a therapist to confirm, and no diagnosis.

    Args:
        source: As for `align`, as are `rate`, `language`, `dictionary`, `model` and the further options.
        text: The words that were asked for. Without it, those beside the file or in `metadata.csv` are used.

    Returns:
        An `Analysis`, or a list for many. Its table `sounds` has a row for each target sound, with what was `heard`,
        a `score` from 0 to 1, a `verdict` and the `process`. Sheets and corrections belong to `run("assess", ...)`.

    Example:
        >>> import palato, soundfile
        >>> samples, rate = soundfile.read(palato.SAMPLE, start=44_000, stop=58_400)
        >>> sounds = palato.assess(samples, "selfish", rate=rate, language="en-us", model="light").sounds
        >>> sounds["target"].tolist()[:4]
        ['s', 'ɛ', 'l', 'f']
    """
    from palato.batch.assessing import Assessing

    call, assessing = _Call.of(model, rate, **options), Assessing(language, _path(dictionary))
    return _each(lambda one, own: call.with_text(one, own, assessing), source, text)


def measure(
    path: PathLike | Sequence[PathLike],
    *,
    labels: PathLike | bool | None = None,
    epg_rate: float | None = None,
    epg_offset: float = 0.0,
    **options: Unpack[Options],
) -> Any:
    """Contacts and indices of measured EPG, in the file's own frames. A sound of the same name gives `speech`.

    Args:
        path: An EPG file (SSFF, MOCHA or CSV), a list of them, or a folder.
        labels: A label file or a folder of them, or True for those beside the file, as a folder's files take anyway.
        epg_rate: Frames a second, in place of the file's times.
        epg_offset: Seconds to add to the times.
        **options: As for `analyze`.

    Returns:
        An `Analysis` whose `contacts` are boolean (frames, 62), or a list for many.

    Example:
        >>> import pathlib, palato
        >>> header = ",".join(["time", *(f"e{number}" for number in range(1, 63))])
        >>> _ = pathlib.Path("t.epg.csv").write_text(f"{header}\\n0{',1' * 62}\\n0.01{',0' * 62}\\n")
        >>> palato.measure("t.epg.csv")["contact"].tolist()
        [1.0, 0.0]
    """
    call = _Call.of(None, None, **options)
    call = replace(call, reading=replace(call.reading, epg_rate=epg_rate, epg_offset=epg_offset))

    def one(path: Any, labels: Any) -> Analysis | list[Analysis]:
        labelling = Given() if labels or (labels is None and Path(path).is_dir()) else None
        return call.found(Path(path), labelling, labels if _is_path(labels) else None)

    return _each(one, path, labels)


def run(command: str, inputs: PathLike | Sequence[PathLike], output: PathLike = "out", **options: Any) -> Report:
    """Do what a command does: write each recording's results and the joint tables, and redo only what changed.

    Args:
        command: "analyze", "align", "transcribe", "assess" or "measure".
        inputs: Files and folders.
        output: The folder for the results.
        **options: The command's options, such as `model="light"`, `language="de"`, `tracks=11` or `audio=False`.
            `formats` and `figures` take lists, and `model` one or several names or files.

    Returns:
        A report with the counts `done` and `unchanged`, the paths `written`, and the lines `failures` and `notes`.
        A bad file is among the failures, and does not stop the rest.

    Example:
        >>> import palato
        >>> report = palato.run("transcribe", palato.SAMPLE, "out", model="light")
        >>> report.done, report.failures, report.written[2].name
        (1, [], 'sample.TextGrid')
    """
    kind = Given if command == "measure" else labelling_of(command)
    own = _taken(options, kind)
    paths = {name: Path(own[name]) for name in own if name != "language" and own[name]}
    model, scheduler = options.pop("model", ()), options.pop("scheduler", None)
    table, reading = TableOptions(**_taken(options, TableOptions)), Reading(**_taken(options, Reading))
    return run_batch(
        [inputs] if isinstance(inputs, str | os.PathLike) else inputs,
        Path(output),
        kind(**(own | paths)),
        is_measured=command == "measure",
        models=[model] if _is_path(model) else model,
        reading=reading,
        outputs=Outputs(table=table, **options),
        scheduler=scheduler,
    )


def _taken(options: dict[str, Any], record: type[Any]) -> dict[str, Any]:
    """Take out the options that are fields of a record."""
    return {each.name: options.pop(each.name) for each in fields(record) if each.name in options}


def _is_path(value: object) -> TypeGuard[PathLike]:
    return isinstance(value, str | os.PathLike)


def _path(value: PathLike | None) -> Path | None:
    return Path(value) if value else None


def _entry(**values: Any) -> Entry:
    """Stands for a recording that is in no corpus."""
    return Entry(Path(), Path("samples"), "", **values)


def _each(one: Callable[[Any, Any], Analysis | list[Analysis]], source: Any, extra: Any) -> Analysis | list[Analysis]:
    """`one` on a single source, or on each of many with its own `extra` or the common one."""
    is_listed = isinstance(source, list | tuple) and all(
        _is_path(each) or isinstance(each, np.ndarray) for each in source
    )
    if not (is_listed or isinstance(source, Iterator)):
        return one(source, extra)
    sources = list(source)
    extras = extra if isinstance(extra, list | tuple) else [extra] * len(sources)
    if len(extras) != len(sources):
        raise PalatoError(f"there are {len(sources)} recordings, but labels or texts for {len(extras)}")
    results: list[Analysis] = []
    for found in map(one, sources, extras):
        results += found if isinstance(found, list) else [found]
    return results


def _given(labels: LabelSource, sound: Audio, reading: Reading) -> Tiers:
    """The labels of a sound that is in no corpus: a file's, or intervals."""
    if isinstance(labels, bool) or labels is None:
        raise PalatoError("samples have no labels beside them; give a label file or intervals")
    if _is_path(labels):
        entry = replace(_entry(label_files=(Path(labels),)), relative=Path(Path(labels).name))
        annotation = read_annotation(entry, reading.tier, Clock(sound.rate, sound.stated_seconds))
    else:
        annotation = Annotation([Speech("", _intervals(labels), [])])
    (alphabet,) = alphabets_of([(_entry(), annotation)], reading).values()
    return Tiers.given(annotation, alphabet)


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
class _Call:
    """What all recordings of one call share. Without a model, they are measured EPG."""

    model: Model | None
    rate: float | None
    reading: Reading
    table: TableOptions

    @classmethod
    def of(cls, model: Models | None, rate: float | None, **options: Any) -> "_Call":
        table = TableOptions(**_taken(options, TableOptions))
        return cls(None if model is None else with_speech(load_model(model)), rate, Reading(**options), table)

    def sound(self, source: Source) -> Audio:
        if isinstance(source, str | os.PathLike):
            return open_audio(Path(source), self.reading.channel)
        if self.rate is None:
            raise PalatoError("samples need their rate, as in rate=16000")
        return from_samples(source, self.rate, self.reading.channel)

    def build(self, sound: Audio, labels: AnyLabels | None) -> Analysis:
        assert self.model is not None
        self.model.prepare()
        with naming(sound.name):
            return build(sound, self.model, labels, mirror=self.reading.mirror, options=self.table)

    def with_text(self, source: Source, text: str | None, aligning: Aligning) -> Analysis | list[Analysis]:
        if text is None and _is_path(source):
            return self.found(Path(source), aligning)
        if not isinstance(text, str):
            raise PalatoError('give the words that were said as text, such as text="she sells"')
        sound = self.sound(source)
        with naming(sound.name):
            return self.build(sound, aligning.labels(_entry(metadata={"text": text}), self.reading, None))

    def found(
        self, path: Path, labelling: Labelling | None, labels: PathLike | None = None
    ) -> Analysis | list[Analysis]:
        """A file with what lies beside it, or a folder's files, as a command would find them."""
        reading = replace(self.reading, labels=labels)
        found = find([path], reading, "audio" if self.model else "epg")
        labelled = Labelled()
        if labelling:
            labelling.check(reading)
            labelled = labelling.label_all(found.entries, reading, {})
            for line in [*found.notes, *labelled.notes]:
                _log.warning("%s", line)
        if self.model:
            self.model.prepare()
        results, failures = [], [*found.failures, *labelled.failures.values()]
        for entry in found.entries:
            if entry.path not in labelled.failures:
                try:
                    with failure_of(entry.path):
                        results.append(self._of_entry(entry, labelled.labels.get(entry.path)))
                except PalatoError as error:
                    failures.append(describe(error))
        if not results:
            raise PalatoError(failures[0])
        for line in failures:
            _log.error("%s", line)
        return results if path.is_dir() else results[0]

    def _of_entry(self, entry: Entry, labels: AnyLabels | None) -> Analysis:
        sound = open_audio(entry.audio, self.reading.channel) if entry.audio else None
        source = self.model or measured_epg(entry, self.reading, sound)
        analysis = build(sound, source, labels, mirror=self.reading.mirror, options=self.table)
        return replace(analysis, name=str(entry.path))
