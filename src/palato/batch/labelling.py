"""Where a batch gets its words and phones. `analyze`, `align`, `transcribe` and `assess` differ in nothing else."""

import functools
import importlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar

from palato import progress
from palato.analysis.marking import CORRECTED, GIVEN, source_of
from palato.analysis.sources import Inventory, Transcript
from palato.analysis.tiers import ByChannel, Labels, Row, Tiers
from palato.batch.report import Report
from palato.corpus.annotation import Annotation, alphabets_of, annotation_of, channels_of, label_notes, read_phone_map
from palato.corpus.discovery import Entry, Reading
from palato.corpus.listing import counted
from palato.corpus.transcripts import Utterance, transcript_of
from palato.errors import PalatoError, describe, failure_of
from palato.formats.audio import open_audio
from palato.formats.labels import Interval
from palato.phones.alphabets import Alphabet
from palato.pronunciation import Lexicon, Word, read_inventory
from palato.publishing import Writer

AnyLabels = Labels | ByChannel


@dataclass
class Labelled:
    """Each recording's labels or else its failure, by its path; lines for the user; and the words that were guessed."""

    labels: dict[Path, AnyLabels] = field(default_factory=dict)
    failures: dict[Path, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    guessed: set[Word] = field(default_factory=set)

    def add(self, other: "Labelled") -> None:
        self.labels |= other.labels
        self.failures |= other.failures
        self.notes += other.notes
        self.guessed |= other.guessed


@dataclass(frozen=True)
class Labelling:
    """A command's source of labels. The output folder remembers its fields, which are text, paths or None.

    Class attributes:
        command: The command's name.
        writes_textgrid: Whether palato places the labels, and so writes them.
        tables: The names of the rows that its `Tiers` add to the folder.
    """

    command: ClassVar[str]
    writes_textgrid: ClassVar[bool] = True
    tables: ClassVar[tuple[str, ...]] = ()

    def check(self, reading: Reading) -> None:
        """Refuse, once for all recordings, options that cannot work."""
        Alphabet((reading.alphabet or "ipa").lower(), read_phone_map(reading))

    def try_out(self, entry: Entry, reading: Reading) -> None:
        """Raise what would keep a recording from getting its labels."""
        self.labels(entry, reading, None)

    def labels(self, entry: Entry, reading: Reading, kept: Tiers | None) -> AnyLabels:
        """One recording's labels. `kept` are those of its TextGrid in the output folder, if the user edited that."""
        raise NotImplementedError

    @classmethod
    def joint(
        cls, rows: Mapping[str, list[Row]], folder: Path, recordings: Mapping[str, Path], report: Report
    ) -> Mapping[str, Writer]:
        """The command's own joint files by name, from the rows of all the folder's recordings in each of `tables`.

        `recordings` has the path of each row's `file`.
        """
        return {}

    def label_all(self, entries: Sequence[Entry], reading: Reading, kept: Mapping[Path, Annotation]) -> Labelled:
        found = Labelled()
        for entry in progress.counted(entries, len(entries), "Reading"):
            try:
                with failure_of(entry.path):
                    found.labels[entry.path] = self._labels(entry, reading, kept.get(entry.path))
            except PalatoError as error:
                found.failures[entry.path] = describe(error)
        if copies := [f"{entry.path} (beside {entry.copy_of.name})" for entry in entries if entry.copy_of]:
            found.notes.append(counted("Taken for copies, and given no phones; rename any that is not", copies))
        found.notes += _notes_on_kept(entries, reading, kept)
        return found

    def _labels(self, entry: Entry, reading: Reading, kept: Annotation | None) -> AnyLabels:
        if entry.copy_of:  # Its phones would count twice.
            return Tiers()
        if kept is None:
            return self.labels(entry, reading, None)
        return ByChannel.of(kept, lambda own: self.labels(entry, reading, _kept_tiers(own, reading)))


def _own_alphabet(reading: Reading) -> Alphabet:
    """That of palato's TextGrids."""
    return Alphabet("ipa", read_phone_map(reading))


def _notes_on_kept(entries: Sequence[Entry], reading: Reading, kept: Mapping[Path, Annotation]) -> list[str]:
    """A slip in a corrected TextGrid, such as a label that is no IPA, is named as one in any label file is."""
    annotated = [(entry, kept[entry.path]) for entry in entries if entry.path in kept]
    return label_notes(annotated, dict.fromkeys((entry.root for entry in entries), _own_alphabet(reading)))


def _kept_tiers(annotation: Annotation, reading: Reading) -> Tiers:
    """The labels of a TextGrid that palato wrote. If it has lost the tier that says so, it was corrected."""
    tiers = Tiers.given(annotation, _own_alphabet(reading))
    return replace(tiers, source=CORRECTED) if tiers.source == GIVEN else tiers


@dataclass(frozen=True)
class Given(Labelling):
    """The user's label files or, for a recording without any, the TextGrid that palato placed in the folder."""

    command = "analyze"
    writes_textgrid = False

    def try_out(self, entry: Entry, reading: Reading) -> None:
        if not annotation_of(entry, reading).file and reading.labels:
            raise PalatoError("--labels has nothing for it")

    def label_all(self, entries: Sequence[Entry], reading: Reading, kept: Mapping[Path, Annotation]) -> Labelled:
        found, annotated, following = Labelled(), [], []
        for entry in progress.counted(entries, len(entries), "Reading"):
            try:
                with failure_of(entry.path):
                    annotation = annotation_of(entry, reading)
            except PalatoError as error:
                found.failures[entry.path] = describe(error)
                continue
            if entry.path in kept and not annotation.phones:
                found.labels[entry.path] = ByChannel.of(
                    kept[entry.path], functools.partial(_kept_tiers, reading=reading)
                )
                following.append(entry)
            else:
                annotated.append((entry, annotation))
        # palato's own TextGrids are in IPA, so they have no say in the alphabet of the others.
        theirs = [(entry, annotation) for entry, annotation in annotated if source_of(annotation.tiers) == GIVEN]
        alphabets: dict[Path, Alphabet | None] = dict.fromkeys((each.root for each in entries), _own_alphabet(reading))
        alphabets |= alphabets_of(theirs, reading)
        for entry, annotation in annotated:
            tiers = functools.partial(Tiers.given, alphabet=alphabets[entry.root])
            found.labels[entry.path] = ByChannel.of(annotation, tiers)
        found.notes += label_notes(annotated, alphabets, others_have_phones=bool(kept))
        found.notes += _notes_on_kept(following, reading, kept)
        outranked = [(kept[entry.path], own) for entry, own in annotated if entry.path in kept]
        unused = [ours.file for ours, own in outranked if ours != own and source_of(ours.tiers) in (GIVEN, CORRECTED)]
        if unused:
            found.notes.append(counted("Corrected TextGrids that are not used, as other labels come first", unused))
        if reading.labels and annotated and not any(annotation.file for _, annotation in annotated):
            found.notes.append(counted("Recordings that --labels has nothing for", [e.path for e, _ in annotated]))
        return found


@dataclass(frozen=True)
class _Decoding(Labelling):
    """Without a `language`, that of the recording's metadata counts."""

    language: str | None = None
    dictionary: Path | None = None

    def check(self, reading: Reading) -> None:
        super().check(reading)
        self._lexicon(self.language, reading.alphabet)

    def lexicon(self, entry: Entry, reading: Reading | None = None) -> Lexicon:
        return self._lexicon(self.language or entry.metadata.get("language"), reading.alphabet if reading else None)

    def _lexicon(self, language: str | None, alphabet: str | None) -> Lexicon:
        if (language, alphabet) not in self._lexicons:
            self._lexicons[language, alphabet] = Lexicon(language, self.dictionary, alphabet)
        return self._lexicons[language, alphabet]

    @functools.cached_property
    def _lexicons(self) -> dict[tuple[str | None, str | None], Lexicon]:
        return {}


@dataclass(frozen=True)
class Aligning(_Decoding):
    """Each recording's transcript, placed in time."""

    command = "align"

    def utterances(self, entry: Entry, reading: Reading) -> Sequence[Utterance]:
        transcript = transcript_of(entry, reading)
        if transcript is None:
            raise PalatoError(
                f"has no transcript; put its words in {entry.stem[:60]}.txt beside it, or in a text column of "
                "metadata.csv, or use `palato transcribe`"
            )
        self._left_out["Tiers that were not taken for a transcript"] += transcript.unused_tiers
        return transcript.utterances

    @functools.cached_property
    def _left_out(self) -> dict[str, list[str]]:
        """What the transcripts read so far hold and is not used, by the title of its note."""
        return defaultdict(list)

    def labels(self, entry: Entry, reading: Reading, kept: Tiers | None) -> AnyLabels:
        if kept:
            return kept
        utterances, lexicon = self.utterances(entry, reading), self.lexicon(entry, reading)
        by_channel = _by_channel(utterances, entry)
        if not by_channel:
            return Transcript.of(utterances, lexicon)
        if reading.channel:
            own = by_channel.pop(reading.channel, [])
            self._left_out["Speakers left out, as they are on another channel than --channel"] += [
                f"{each.speaker} in {entry.path}" for others in by_channel.values() for each in others
            ]
            return Transcript.of(own, lexicon)
        return ByChannel({channel: Transcript.of(own, lexicon) for channel, own in by_channel.items()})

    def words_of(self, labels: AnyLabels) -> Sequence[Word]:
        """The words in what `labels` gave, with their pronunciations."""
        if isinstance(labels, ByChannel):
            return [word for own in labels.labels.values() for word in self.words_of(own)]
        return labels.words if isinstance(labels, Transcript) else ()

    def label_all(self, entries: Sequence[Entry], reading: Reading, kept: Mapping[Path, Annotation]) -> Labelled:
        found = super().label_all(entries, reading, kept)
        for labels in found.labels.values():
            found.guessed.update(word for word in self.words_of(labels) if word.is_guessed)
        found.notes += [counted(title, list(dict.fromkeys(names))) for title, names in self._left_out.items() if names]
        return found


def _by_channel(utterances: Sequence[Utterance], entry: Entry) -> dict[int, list[Utterance]]:
    """The utterances on each channel, from 1, if their speakers have a channel each."""
    speakers = list(dict.fromkeys(each.speaker for each in utterances))
    if len(speakers) < 2:
        return {}
    sound = open_audio(entry.path)
    turns: dict[str, list[Interval]] = {speaker: [] for speaker in speakers}
    for each in utterances:
        turns[each.speaker].append(Interval(each.start or 0.0, each.end or sound.stated_seconds, each.text))
    found = defaultdict(list)
    if channels := channels_of(sound, list(turns.values())):
        for each in utterances:
            found[channels[speakers.index(each.speaker)]].append(each)
    return dict(sorted(found.items()))


@dataclass(frozen=True)
class Recognising(_Decoding):
    """Phones from the sound alone: those of the `inventory` file, else the language's, else a broad choice."""

    command = "transcribe"
    inventory: Path | None = None

    def check(self, reading: Reading) -> None:
        super().check(reading)
        if self.inventory:
            read_inventory(self.inventory, reading.alphabet)

    def labels(self, entry: Entry, reading: Reading, kept: Tiers | None) -> AnyLabels:
        if kept:
            return kept
        if self.inventory:
            return Inventory(read_inventory(self.inventory, reading.alphabet))
        return Inventory.of(self.lexicon(entry, reading))


def labelling_of(command: str) -> type[Labelling]:
    """The source of labels of `analyze`, `align`, `transcribe` or `assess`."""
    if command == "assess":  # It builds on this module, and brings its sheets with it.
        return importlib.import_module("palato.batch.assessing").Assessing
    for labelling in (Given, Aligning, Recognising):
        if labelling.command == command:
            return labelling
    raise PalatoError(f"no command that writes a folder is named {command!r}")
