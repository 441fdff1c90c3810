"""One formant ceiling for all of a speaker's recordings, so that their formants can be compared."""

import functools
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from palato import __version__
from palato.acoustics import formant_ceiling
from palato.analysis.tiers import ByChannel, Tiers
from palato.batch.inputs import Source
from palato.batch.labelling import AnyLabels, Labelled
from palato.errors import PalatoError
from palato.formats.audio import open_audio
from palato.publishing import fingerprint_of
from palato.publishing.ledger import Claim, Ledger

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


def _has_several_speakers(labels: AnyLabels) -> bool:
    if isinstance(labels, Tiers):
        return len(labels.speech) > 1
    # Labels that are yet to be placed know their speakers from the transcript's passages.
    speakers = {passage.speaker for passage in getattr(labels, "passages", ())}
    return isinstance(labels, ByChannel) or len(speakers) > 1


def ceilings_of(
    ledger: Ledger, sources: Mapping[Path, Source], claims: Mapping[Path, Claim], labelled: Labelled
) -> dict[Path, float]:
    """By each recording's path. Speakers who share a recording get theirs from their own turns in it."""
    speakers = defaultdict(list)
    for path in claims:
        entry = sources[path].entry
        if entry.audio and not entry.metadata.get(_COLUMN) and not _has_several_speakers(labelled.labels[path]):
            speakers[entry.root.resolve(), entry.speaker].append(path)
    ceilings: dict[Path, float] = {}
    for paths in speakers.values():
        paths.sort(key=lambda path: claims[path].content)
        sounds = [(sources[path].entry.audio or path, sources[path].rule.reading.channel) for path in paths]
        identity = [(claims[path].content, channel) for path, (_, channel) in zip(paths, sounds, strict=True)]
        topic = f"ceiling {fingerprint_of(__version__, identity)}"
        if ledger.recall(topic) is None:
            ledger.remember(topic, formant_ceiling([functools.partial(open_audio, *sound) for sound in sounds]))
        ceilings |= dict.fromkeys(paths, ledger.recall(topic))
    return ceilings
