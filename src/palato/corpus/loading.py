"""A corpus made ready for a task: the recordings that have targets, and an account of what was found."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from palato.corpus.annotation import Annotation, alphabet_of, read_annotation, read_phone_map
from palato.corpus.discovery import Entry, PathLike, Reading, find
from palato.errors import PalatoError, describe, naming
from palato.formats.audio import open_audio
from palato.formats.epg import Epg, read_epg
from palato.formats.labels import Clock
from palato.phones.alphabets import SILENCE, Alphabet
from palato.tasks import trainable_task

MOST_UNKNOWN = 0.02
_LISTED = 10
_log = logging.getLogger("palato")


@dataclass(frozen=True)
class Recording:
    entry: Entry
    seconds: float
    annotation: Annotation
    alphabet: Alphabet = field(default_factory=lambda: Alphabet("ipa"))
    epg: Epg | None = None
    channel: int | None = None

    def group(self, column: str) -> str:
        """The recording's speaker, its file, or its value in a column of the metadata."""
        if column.casefold() in ("speaker", "file"):
            return self.entry.speaker if column.casefold() == "speaker" else str(self.entry.path)
        if value := {name.casefold(): cell for name, cell in self.entry.metadata.items()}.get(column.casefold()):
            return value
        raise PalatoError(f"{self.entry.path}: metadata.csv gives it no {column!r} to group by")


@dataclass
class Corpus:
    """`skipped` has a line for each file that could not be used."""

    recordings: list[Recording]
    skipped: list[str] = field(default_factory=list)

    def skip(self, error: PalatoError | OSError) -> None:
        if (line := describe(error)) not in self.skipped:
            self.skipped.append(line)
            _log.warning("Skipped %s", line)

    def only(self, recordings: Sequence[Recording]) -> "Corpus":
        return Corpus(list(recordings), self.skipped)


def summary(recordings: Sequence[Recording]) -> str:
    speakers = len({recording.entry.speaker for recording in recordings})
    minutes = sum(recording.seconds for recording in recordings) / 60
    return (
        f"{len(recordings)} recording{'s' * (len(recordings) != 1)} of {speakers} speaker{'s' * (speakers != 1)}, "
        f"{minutes:.1f} minutes"
    )


def as_list(paths: PathLike | Iterable[PathLike]) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def load_corpus(folders: PathLike | Sequence[PathLike], task: str, reading: Reading | None = None) -> Corpus:
    """Recordings with EPG for the task "epg", and with phone labels for the others.

    Each folder has its own alphabet.
    """
    needed = trainable_task(task).learns_from
    reading, corpus = reading or Reading(), Corpus([])
    phone_map, seen = read_phone_map(reading), set()
    for folder in as_list(folders):
        found = find([folder], reading)
        if found.failures and not found.entries:
            raise PalatoError(found.failures[0])
        recordings, bare, before = [], [], len(corpus.skipped)
        for entry in found.entries:
            # "a.wav" beside "a.flac" is one recording; in two folds it would be tested on itself.
            if (identity := entry.path.resolve().with_suffix("")) in seen:
                continue
            try:
                if recording := _recording(entry, task, reading):
                    recordings.append(recording)
                    seen.add(identity)
                else:
                    bare.append(entry.path)
            except (PalatoError, OSError) as error:
                corpus.skip(error)
        if not recordings and (bare or len(corpus.skipped) > before):
            raise PalatoError(f"{folder}: no usable recording has {needed} of the same name beside it")
        with naming(folder):
            annotated = [(recording.entry, recording.annotation) for recording in recordings]
            alphabet = alphabet_of(annotated, reading, phone_map, is_needed=task != "epg")
            recordings = [replace(recording, alphabet=alphabet or recording.alphabet) for recording in recordings]
            has_labels = any(recording.annotation.phones for recording in recordings)
            _log.info(
                "%s: %s%s.",
                folder,
                summary(recordings),
                f", labels in {alphabet.name}" if alphabet and has_labels else "",
            )
            _list(f"Recordings without {needed}", bare)
            _list("Files without a recording", found.unpaired)
            if task != "epg":
                _check_labels(recordings, is_strict=task != "speech")
        corpus.recordings += recordings
    return corpus


def _recording(entry: Entry, task: str, reading: Reading) -> Recording | None:
    if not (entry.epg if task == "epg" else entry.label_files):
        return None
    sound = open_audio(entry.path, reading.channel)
    seconds = sound.stated_seconds or (len(sound.samples()) and sound.seconds)
    annotation = read_annotation(entry, reading.tier, Clock(sound.rate, seconds))
    contacts = read_epg(entry.epg, reading.epg, seconds) if task == "epg" and entry.epg else None
    if task != "epg" and not annotation.phones:
        return None
    return Recording(entry, seconds, annotation, epg=contacts, channel=reading.channel)


def _list(title: str, paths: Sequence[Path]) -> None:
    if paths:
        more = f" and {len(paths) - _LISTED} more" * (len(paths) > _LISTED)
        _log.warning("%s (%d): %s%s", title, len(paths), ", ".join(map(str, paths[:_LISTED])), more)


def _check_labels(recordings: Sequence[Recording], *, is_strict: bool) -> None:
    """List every unknown label, and refuse if they cover too much of the speech."""
    counts: Counter[str] = Counter()
    where: dict[str, Path | None] = {}
    unknown = spoken = 0.0
    for recording in recordings:
        for start, end, label in recording.annotation.phones:
            phone = recording.alphabet.phone(label)
            spoken += (end - start) * (phone is not SILENCE)
            if phone is None:
                counts[label] += 1
                unknown += end - start
                where.setdefault(label, recording.annotation.file)
    if not counts:
        return
    share = unknown / max(spoken, 1e-9)
    lines = "".join(f"\n  {label!r}: {count}, as in {where[label]}" for label, count in counts.most_common())
    _log.warning(
        "Unknown labels, %.1f%% of the speech%s:%s", 100 * share, "; their frames are left out" * is_strict, lines
    )
    if is_strict and share > MOST_UNKNOWN:
        raise PalatoError(
            f"unknown labels such as {counts.most_common(1)[0][0]!r} cover {share:.1%} of the speech, "
            "past the limit of "
            f"{MOST_UNKNOWN:.0%}; name the alphabet with --alphabet, or map them with --phone-map FILE, a table with "
            "the columns label and ipa"
        )
