"""The one way to an `Analysis`: from a sound and a model, or from measured EPG, with any source of labels."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from palato import progress
from palato.analysis.parts import Part
from palato.analysis.quality import Meter
from palato.analysis.result import PHONES, Analysis
from palato.analysis.tiers import Labels
from palato.formats.audio import Audio
from palato.formats.epg import Epg
from palato.model.loading import light_hearing
from palato.model.model import Model
from palato.palate.layout import ELECTRODES, MEASURED, MIRRORED
from palato.timebase import frame_times

_SPARE_FRAMES = 200  # A file's stated length may be a little short.
_GROWTH = 1.25  # And where it states none, room is added in steps of this size.
_DISTANCE = "distance from the training data"


def build(sound: Audio | None, source: Model | Epg, labels: Labels | None = None, *, mirror: bool = False) -> Analysis:
    """What a model hears in the sound or, for measured EPG, its contacts and where its sound has speech.

    `labels` gives the words and phones, and `mirror` swaps the palate's sides.
    """
    if isinstance(source, Epg):
        analysis = _measured(source, sound)
    else:
        assert sound is not None
        analysis = _estimated(sound, source)
    if mirror and analysis.palate:
        swapped = Part(ELECTRODES, analysis.electrodes.log_odds[:, MIRRORED])
        analysis = replace(analysis, electrodes=swapped, is_mirrored=True)
    if labels is not None:
        analysis = replace(analysis, tiers=labels.place(analysis))
    return analysis


def from_rows(rows: np.ndarray, times: np.ndarray, model: Model) -> Analysis:
    """The analysis of a few rows of `Model.compute`, as a live voice gives them."""
    return _named(_by_role(rows, model), times, model)


def _by_role(rows: np.ndarray, model: Model) -> dict[str, np.ndarray]:
    return {**{role: rows[:, columns] for role, columns in model.columns.items()}, _DISTANCE: rows[:, -1:]}


def _named(values: Mapping[str, np.ndarray], times: np.ndarray, model: Model) -> Analysis:
    parts = {head.role: Part(head.targets, values[head.role]) for head in model.heads}
    absent = Part.absent(len(times))
    speech, features, electrodes = (parts.pop(role, absent) for role in ("speech", "features", "palate"))
    distance = values[_DISTANCE][:, 0]
    return Analysis(times, model.step, model.name, speech, features, electrodes, model.palate, distance, parts)


def _estimated(sound: Audio, model: Model) -> Analysis:
    meter = Meter()
    expected = int(sound.stated_seconds / model.step) + _SPARE_FRAMES
    values = _gathered(model.run(meter.passing(sound.blocks())), model, expected, Path(sound.name).name)
    analysis = _named(values, frame_times(len(values[_DISTANCE]), model.step), model)
    channel = sound.channel if sound.channels > 1 else None
    flags = meter.flags(analysis, model, sound.clipped_share)
    return replace(analysis, flags=flags, seconds=sound.seconds, channel=channel)


def _gathered(pieces: Iterable[np.ndarray], model: Model, expected: int, title: str) -> dict[str, np.ndarray]:
    """Each role's columns, filled in place, since joining the pieces of a long recording would hold it twice."""
    widths = {head.role: len(head.targets) for head in model.heads} | {_DISTANCE: 1}
    # The decoder's head is twice as wide as all the others together, and does not need their precision.
    values = {
        role: np.empty((expected, width), np.float16 if role == PHONES else np.float32)
        for role, width in widths.items()
    }
    count = 0
    with progress.bar(title) as report:
        for rows in pieces:
            stop = count + len(rows)
            for role, columns in _by_role(rows, model).items():
                if stop > len(values[role]):
                    values[role].resize((int(_GROWTH * stop), widths[role]), refcheck=False)
                values[role][count:stop] = columns
            count = stop
            report(count / len(values[_DISTANCE]))
    return {role: columns[:count] for role, columns in values.items()}


def _measured(epg: Epg, sound: Audio | None) -> Analysis:
    absent = Part.absent(len(epg.times))
    electrodes = Part(ELECTRODES, np.where(epg.contacts, np.float32("inf"), np.float32("-inf")))
    analysis = Analysis(epg.times, epg.step, MEASURED, absent, absent, electrodes, MEASURED)
    if sound is None:
        return analysis
    heard = _estimated(sound, light_hearing().only("speech"))
    speech = np.interp(epg.times, heard.times, heard.speech.log_odds_of("speech")).astype(np.float32)
    return replace(
        analysis, speech=Part(heard.speech.names, speech[:, None]), seconds=heard.seconds, channel=heard.channel
    )
