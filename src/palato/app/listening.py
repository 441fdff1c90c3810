"""One take's analysis: its sound, the source of its labels, and what the page keeps of the result."""

import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from palato import __version__
from palato.analysis import Analysis, build
from palato.analysis.marking import CORRECTED
from palato.analysis.sources import Inventory, Transcript
from palato.analysis.tiers import Labels, Tiers
from palato.app import verdicts
from palato.app.folder import Take
from palato.app.opening import check_length
from palato.app.records import write_record
from palato.assessment.asked import TABLE, Asked
from palato.assessment.wordlists import unnumbered
from palato.corpus.annotation import alphabets_of, annotation_of
from palato.corpus.discovery import Entry, Reading, find
from palato.corpus.transcripts import transcript_of
from palato.errors import PalatoError, describe
from palato.formats.audio import Audio, from_samples, open_audio
from palato.formats.channels import choose_channel
from palato.formats.labels import PHONE_SUFFIXES, WORD_SUFFIXES
from palato.model.model import Model
from palato.pronunciation import Lexicon
from palato.timebase import RATE
from palato.views.page import player_data
from palato.views.scene import Scene

_OTHER_LABEL_SUFFIXES = sorted({".txt", *PHONE_SUFFIXES, *WORD_SUFFIXES} - {".textgrid"})


class NeedsChannel(PalatoError):
    """A recording's channels hold different sounds, and the user has not said which is the speech."""


def version_of(take: Take, model: Model) -> str:
    """Changes with whatever the take's analysis depends on."""
    notes = take.notes()
    files = [take.sound, *(take.beside(suffix) for suffix in _OTHER_LABEL_SUFFIXES)]
    if verdicts.has_own_grid(take):
        files.append(take.beside(".TextGrid"))
    states = [(path.stat().st_size, path.stat().st_mtime_ns) for path in files if path.is_file()]
    parts = (__version__, model.name, take.language(), notes.channel, notes.is_assessed, states)
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


def open_watched(take: Take, report: Callable[[float], None]) -> Audio:
    """The take's sound, on its channel. Reading it calls `report` with the share that was read."""
    plain = open_audio(take.sound, take.notes().channel)

    def read() -> Iterator[np.ndarray]:
        seconds = 0.0
        for block in plain.read():
            report(seconds / max(plain.stated_seconds, seconds + 1))
            check_length(seconds := seconds + len(block) / plain.rate)
            yield block

    check_length(plain.stated_seconds)
    sound = replace(plain, read=read)
    if sound.channels > 1 and sound.channel is None:
        try:
            sound.channel = 1 + choose_channel(sound.all_channels(), sound.rate)
        except PalatoError as error:
            if not sound.seconds:  # It could not be read to its end.
                raise
            raise NeedsChannel("its channels hold different sounds") from error
    return sound


@dataclass
class _PageLabels:
    """The user's own labels, or else the transcript's, or else recognised phones.

    Labels that cannot be used are explained in `notes`, and cost the user nothing else of the analysis.
    """

    take: Take
    notes: list[str] = field(default_factory=list)
    has_users_phones: bool = False

    def place(self, analysis: Analysis) -> Tiers:
        try:
            if labels := self._from_files():
                return labels.place(analysis)
        except PalatoError as error:
            self.notes.append(describe(error).replace(str(self.take.sound.parent / "_")[:-1], ""))
        return Inventory.of(Lexicon(self.take.language() or None)).place(analysis)

    def _entry(self) -> Entry:
        """Less the TextGrid that the page itself wrote."""
        entries = find([self.take.sound], Reading()).entries
        if not entries:
            raise FileNotFoundError(f"{self.take.name} was deleted or renamed while it was being analysed")
        entry = entries[0]
        if verdicts.has_own_grid(self.take):
            self.notes.append(f"{self.take.name}.TextGrid is yours or has your edits, so palato reads it and leaves it")
            return entry
        others = tuple(path for path in entry.label_files if path != self.take.beside(".TextGrid"))
        return replace(entry, label_files=others)

    def _from_files(self) -> Labels | None:
        entry, reading = self._entry(), Reading(channel=self.take.notes().channel)
        annotation = annotation_of(entry, reading)
        given = Tiers.given(annotation, alphabets_of([(entry, annotation)], reading)[entry.root])
        self.has_users_phones = bool(annotation.phones)
        is_assessed = self.take.notes().is_assessed
        if annotation.phones and not is_assessed:
            return given
        if not (transcript := transcript_of(entry, reading)):
            return given if annotation.phones else None
        if not self.take.language():
            raise PalatoError("its words need a language; choose one under Edit, for the recording or its client")
        lexicon = Lexicon(self.take.language())
        if not is_assessed:
            return Transcript.of(transcript.utterances, lexicon)
        said = Transcript.of([replace(each, text=unnumbered(each.text)) for each in transcript.utterances], lexicon)
        return Asked.of(said.passages, lexicon, corrected=given if given.source == CORRECTED else None)


@dataclass(frozen=True)
class Listened:
    """A take's analysis, in the three records that the page keeps of it."""

    player: dict[str, object]
    labels: dict[str, object]
    result: dict[str, object]

    def keep(self, take: Take, version: str) -> None:
        write_record(take.hidden / "player.json", self.player)
        write_record(take.hidden / "labels.json", self.labels)
        # Last, since it says that the others are of this version.
        write_record(take.hidden / "result.json", {**self.result, "version": version})
        verdicts.publish(take)


def warm_up(model: Model) -> None:
    """Load the decoder, which on a first run takes far longer than a word's analysis."""
    build(from_samples(np.zeros(RATE), RATE), model, Inventory())


def listen(take: Take, model: Model, report: Callable[[float], None]) -> Listened:
    sound, labels = open_watched(take, report), _PageLabels(take)
    analysis = build(sound, model, labels)
    tiers = analysis.tiers
    return Listened(
        player=player_data(Scene(take.name, analysis, 0, analysis.duration, None)),
        labels={
            "speech": [(each.speaker, each.phones, each.words) for each in tiers.speech],
            "source": tiers.source,
            "has_users_phones": labels.has_users_phones,
            "seconds": analysis.duration,
        },
        result={
            "rate": sound.rate,
            "channel": sound.channel or 1,
            "channels": sound.channels,
            "notes": [*analysis.flags, *labels.notes, *tiers.doubts],
            "rows": tiers.tables.get(TABLE, []),
        },
    )
