"""One formant ceiling for all of a speaker's recordings, so that their formants can be compared."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from palato import __version__
from palato.acoustics import formant_ceiling
from palato.analysis.tiers import ByChannel, Tiers
from palato.batch.labelling import AnyLabels
from palato.corpus.discovery import Entry
from palato.errors import PalatoError
from palato.formats.audio import Audio, open_audio
from palato.publishing import fingerprint_of
from palato.publishing.ledger import Ledger

_COLUMN = "formant_ceiling"
_LOWEST_HZ, _HIGHEST_HZ = 3_000, 12_000


def stated_ceiling(metadata: Mapping[str, str]) -> float | None:
    """The ceiling that a recording's metadata gives, if any."""
    if not (cell := metadata.get(_COLUMN, "").strip()):
        return None
    with suppress(ValueError):
        if _LOWEST_HZ <= float(cell) <= _HIGHEST_HZ:
            return float(cell)
    raise PalatoError(f"its {_COLUMN} must be a number of Hz from {_LOWEST_HZ} to {_HIGHEST_HZ}, not {cell[:40]!r}")


def _has_several_speakers(labels: AnyLabels | None) -> bool:
    if isinstance(labels, Tiers):
        return len(labels.speech) > 1
    # Labels that are yet to be placed know their speakers from the transcript's passages.
    speakers = {passage.speaker for passage in getattr(labels, "passages", ())}
    return isinstance(labels, ByChannel) or len(speakers) > 1


class Voice(NamedTuple):
    """A recording with its labels, the channel that the user chose, and its file's digest."""

    entry: Entry
    labels: AnyLabels | None
    channel: int | None
    content: str

    def sound(self) -> Audio:
        return open_audio(self.entry.audio or self.entry.path, self.channel)


def ceilings_of(voices: Iterable[Voice], ledger: Ledger | None = None) -> dict[Path, float]:
    """By each recording's path. Speakers who share a recording get theirs from their own turns in it.

    A `ledger` remembers them for the next run.
    """
    speakers = defaultdict(list)
    for voice in sorted(voices, key=lambda voice: voice.content):  # An order that renaming does not change.
        entry = voice.entry
        if entry.audio and not entry.metadata.get(_COLUMN) and not _has_several_speakers(voice.labels):
            speakers[entry.root.resolve(), entry.speaker].append(voice)
    ceilings: dict[Path, float] = {}
    for own in speakers.values():
        topic = f"ceiling {fingerprint_of(__version__, [(voice.content, voice.channel) for voice in own])}"
        ceiling = ledger.recall(topic) if ledger else None
        if ceiling is None:
            ceiling = formant_ceiling([voice.sound for voice in own])
        if ledger:
            ledger.remember(topic, ceiling)
        ceilings |= {voice.entry.path: ceiling for voice in own}
    return ceilings
