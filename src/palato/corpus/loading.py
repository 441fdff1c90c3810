"""A corpus made ready for a task: the recordings that have targets, and an account of what was found."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from palato.corpus.annotation import Annotation, alphabet_of, annotation_of, read_phone_map, unknown_labels
from palato.corpus.discovery import Entry, PathLike, Reading, as_list, find
from palato.corpus.listing import counted, number_of
from palato.errors import PalatoError, describe, naming
from palato.formats.audio import open_audio
from palato.formats.epg import Epg, read_epg
from palato.phones.alphabets import SILENCE, Alphabet, PhoneMap
from palato.tasks import trainable_task
from palato.timebase import RATE

MOST_UNKNOWN = 0.02
_log = logging.getLogger("palato")


@dataclass(frozen=True)
class Recording:
    entry: Entry
    seconds: float
    annotation: Annotation
    alphabet: Alphabet = field(default_factory=lambda: Alphabet("ipa"))
    epg: Epg | None = None
    channel: int | None = None
    is_self_aligned: bool = False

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


class Aligns(Protocol):
    def __call__(
        self, recordings: Sequence[Recording], reading: Reading, *, has_labelled: bool
    ) -> Sequence[Recording | PalatoError]:
        """Each recording with phones in IPA from its transcript, or why that failed, or else as it was."""
        ...


def summary(recordings: Sequence[Recording]) -> str:
    speakers = len({recording.entry.speaker for recording in recordings})
    minutes = sum(recording.seconds for recording in recordings) / 60
    return f"{number_of(len(recordings), 'recording')} of {number_of(speakers, 'speaker')}, {minutes:.1f} minutes"


def load_corpus(
    folders: PathLike | Sequence[PathLike], task: str, reading: Reading | None = None, align: Aligns | None = None
) -> Corpus:
    """Recordings with EPG for the task "epg", and for the others with phone labels or a transcript to `align`.

    Each folder has its own alphabet.
    """
    needed = trainable_task(task).learns_from
    reading, corpus = reading or Reading(), Corpus([])
    phone_map = read_phone_map(reading)
    for folder in as_list(folders):
        found = find([folder], reading)
        if found.failures and not found.entries:
            raise PalatoError(found.failures[0])
        already_skipped = len(corpus.skipped)
        for failure in found.failures:
            corpus.skip(PalatoError(failure))
        ready, bare = _read(found.entries, task, reading, corpus)
        with naming(folder):
            ready = _with_alphabet(ready, task, reading, phone_map)
        if align and task != "epg" and bare:
            aligned, bare = _aligned(align(bare, reading, has_labelled=bool(ready)), phone_map, corpus)
            ready += aligned
        if failures := corpus.skipped[already_skipped:]:
            reason = f"{number_of(len(failures), 'recording')} failed, the first being {failures[0]}"
        else:
            reason = f"none has {needed} of the same name beside it"
        if not ready and (bare or failures):
            raise PalatoError(f"{folder}: no usable recording: {reason}")
        _log.info("%s: %s%s.", folder, summary(ready), _about_labels(ready))
        if bare:
            _log.warning("%s", counted(f"Recordings without {needed}", [recording.entry.path for recording in bare]))
        for note in found.notes:
            _log.warning("%s", note)
        if task != "epg":
            with naming(folder):
                _check_labels(ready, is_strict=task != "speech")
        corpus.recordings += ready
    return corpus


def _identity(entry: Entry) -> Path:
    """One recording may lie there as both WAV and FLAC; in two folds it would be tested on itself."""
    return entry.path.resolve().with_suffix("")


def _read(
    entries: Sequence[Entry], task: str, reading: Reading, corpus: Corpus
) -> tuple[list[Recording], list[Recording]]:
    """The recordings that are new to the corpus: those with targets, and those without."""
    seen = {_identity(recording.entry) for recording in corpus.recordings}
    ready: list[Recording] = []
    bare: list[Recording] = []
    for entry in entries:
        if entry.copy_of or _identity(entry) in seen:
            continue
        try:
            recordings = _recordings(entry, task, reading)
        except (PalatoError, OSError) as error:
            corpus.skip(error)
            continue
        seen.add(_identity(entry))
        for recording in recordings:
            has_targets = recording.epg if task == "epg" else recording.annotation.phones
            (ready if has_targets else bare).append(recording)
    return ready, bare


def _recordings(entry: Entry, task: str, reading: Reading) -> list[Recording]:
    """One, or one for each channel where speakers have their own."""
    has_text = entry.label_files or entry.metadata
    if not (entry.epg if task == "epg" else has_text):
        return [Recording(entry, 0.0, Annotation())]
    sound = open_audio(entry.path, reading.channel)
    seconds = sound.stated_seconds or len(sound.samples()) / RATE
    annotation = annotation_of(entry, reading)
    if task == "epg" and entry.epg:
        return [
            Recording(
                entry, seconds, annotation, epg=read_epg(entry.epg, reading.epg, seconds), channel=reading.channel
            )
        ]
    return [
        Recording(entry, seconds, annotation.on_channel(channel), channel=channel)
        for channel in annotation.channels or [reading.channel]
    ]


def _with_alphabet(recordings: list[Recording], task: str, reading: Reading, phone_map: PhoneMap) -> list[Recording]:
    annotated = [(recording.entry, recording.annotation) for recording in recordings]
    if alphabet := alphabet_of(annotated, reading, phone_map, is_needed=task != "epg"):
        return [replace(recording, alphabet=alphabet) for recording in recordings]
    return recordings


def _aligned(
    results: Iterable[Recording | PalatoError], phone_map: PhoneMap, corpus: Corpus
) -> tuple[list[Recording], list[Recording]]:
    """Those that now have phones, and those that had no transcript."""
    aligned, bare = [], []
    for result in results:
        if isinstance(result, PalatoError):
            corpus.skip(result)
        elif result.is_self_aligned:
            aligned.append(replace(result, alphabet=Alphabet("ipa", phone_map)))
        else:
            bare.append(result)
    return aligned, bare


def _about_labels(recordings: Sequence[Recording]) -> str:
    labelled = [recording for recording in recordings if recording.annotation.phones and not recording.is_self_aligned]
    about = f", labels in {labelled[0].alphabet.name}" if labelled else ""
    if aligned := sum(recording.is_self_aligned for recording in recordings):
        about += f", {aligned} self-aligned from transcripts"
    return about


def _check_labels(recordings: Sequence[Recording], *, is_strict: bool) -> None:
    """List every unknown label, and refuse if they cover too much of the speech."""
    labels = unknown_labels((recording.annotation, recording.alphabet) for recording in recordings)
    if not labels:
        return
    unknown = spoken = 0.0
    for recording in recordings:
        for start, end, label in recording.annotation.phones:
            phone = recording.alphabet.phone(label)
            if phone is not SILENCE:
                spoken += end - start
            if phone is None:
                unknown += end - start
    share = unknown / spoken if spoken else 0.0
    fate = "; their frames are left out" if is_strict else ""
    _log.warning("Unknown labels, %.1f%% of the speech%s:\n  %s", 100 * share, fate, "\n  ".join(labels))
    if is_strict and share > MOST_UNKNOWN:
        raise PalatoError(
            f"unknown labels such as {labels[0]} cover {share:.1%} of the speech, past the limit of "
            f"{MOST_UNKNOWN:.0%}; name the alphabet with --alphabet, or map them with --phone-map FILE, a table with "
            "the columns label and ipa"
        )
