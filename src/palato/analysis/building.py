"""The one way to an `Analysis`: from a sound and a model, or from measured EPG, with any source of labels."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from palato import progress
from palato.acoustics import ceiling_within, formant_ceiling, measure_phones
from palato.analysis.options import TableOptions
from palato.analysis.parts import Part
from palato.analysis.quality import Meter
from palato.analysis.result import PHONES, Analysis, Measured
from palato.analysis.summary import all_heard
from palato.analysis.tiers import ByChannel, Labels
from palato.decoding import Spectrograph
from palato.formats.audio import Audio
from palato.formats.epg import Epg
from palato.formats.labels import Interval
from palato.machine import serial_blas
from palato.model.loading import light_hearing
from palato.model.model import Model
from palato.palate.layout import ELECTRODES, MEASURED, MIRRORED
from palato.timebase import frame_times

_SPARE_FRAMES = 200  # A file's stated length may be a little short.
_GROWTH = 1.25  # And where it states none, room is added in steps of this size.
_DISTANCE = "distance from the training data"


@serial_blas()
def build(
    sound: Audio | None,
    source: Model | Epg,
    labels: Labels | ByChannel | None = None,
    *,
    mirror: bool = False,
    options: TableOptions | None = None,
    ceiling: float | None = None,
    keeps_evidence: bool = True,
) -> Analysis:
    """What a model hears in the sound or, for measured EPG, its contacts and where its sound has speech.

    `labels` gives the words and phones, and `mirror` swaps the palate's sides. `ceiling` is the speaker's formant
    ceiling in Hz; without it, acoustic measures find each speaker's in this sound. Unless it `keeps_evidence`, the
    result lacks what serves only to find and hear phones, which is half of a long recording's memory.
    """
    if isinstance(labels, ByChannel):
        assert sound is not None
        first, *others = (
            build(replace(sound, channel=channel), source, own, mirror=mirror, options=options, ceiling=ceiling)
            for channel, own in labels.labels.items()
        )
        return replace(first, other_channels=others)
    if isinstance(source, Epg):
        analysis = _measured(source, sound)
    else:
        assert sound is not None
        analysis = _estimated(sound, source, keeps_evidence=keeps_evidence)
    if mirror:
        analysis = mirrored(analysis)
    if options:
        analysis = replace(analysis, options=options)
    if labels is not None:
        analysis = _with_heard(replace(analysis, tiers=labels.place(analysis)))
    if sound and analysis.options.acoustics and analysis.tiers.phones:
        analysis = _with_acoustics(analysis, sound, ceiling)
    return analysis


def mirrored(analysis: Analysis) -> Analysis:
    """With the palate's sides swapped."""
    if not analysis.palate:
        return analysis
    swapped = Part(ELECTRODES, analysis.electrodes.log_odds[:, MIRRORED])
    return replace(analysis, electrodes=swapped, is_mirrored=not analysis.is_mirrored)


def _with_heard(analysis: Analysis) -> Analysis:
    spoken = [each for speech in analysis.tiers.speech for each in analysis.spoken(speech) if not each.is_pause]
    return replace(analysis, tiers=replace(analysis.tiers, heard=all_heard(analysis, spoken)))


def _with_acoustics(analysis: Analysis, sound: Audio, ceiling: float | None) -> Analysis:
    measured: dict[Interval, Measured] = {}
    for speech in analysis.tiers.speech:
        spoken = analysis.spoken(speech)
        intervals, phones = [each.interval for each in spoken], [each.phone for each in spoken]
        if ceiling:
            own_ceiling = ceiling
        elif len(analysis.tiers.speech) > 1:
            own_ceiling = ceiling_within(sound, [each.interval for each in spoken if not each.is_pause])
        else:
            own_ceiling = formant_ceiling([lambda: sound])
        found = measure_phones(sound, intervals, phones, own_ceiling, analysis.options.tracks)
        measured.update(zip(intervals, map(Measured, found.rows, found.tracks), strict=True))
    return replace(analysis, acoustics=measured)


def from_rows(rows: np.ndarray, times: np.ndarray, model: Model) -> Analysis:
    """The analysis of a few rows of `Model.compute`, as a live voice gives them."""
    return _named(_by_role(rows, model), times, model)


def _by_role(rows: np.ndarray, model: Model) -> dict[str, np.ndarray]:
    return {**{role: rows[:, columns] for role, columns in model.columns.items()}, _DISTANCE: rows[:, -1:]}


def _named(values: Mapping[str, np.ndarray], times: np.ndarray, model: Model) -> Analysis:
    parts = {role: Part(names, values[role]) for role, names in model.names.items() if role in values}
    absent = Part.absent(len(times))
    speech, features, electrodes = (parts.pop(role, absent) for role in ("speech", "features", "palate"))
    return Analysis(
        times,
        model.step,
        model.name,
        speech,
        features,
        electrodes,
        model.palate,
        unfamiliar=values[_DISTANCE][:, 0],
        other_heads=parts,
        conditions=model.conditions,
    )


def _estimated(sound: Audio, model: Model, *, keeps_evidence: bool) -> Analysis:
    meter, spectrograph = Meter(), Spectrograph(model.hop)
    blocks, widths = meter.passing(sound.blocks()), {role: len(names) for role, names in model.names.items()}
    if keeps_evidence:
        blocks = spectrograph.passing(blocks)
    else:
        widths.pop(PHONES, None)
    values = _gathered(model.run(blocks), model, widths | {_DISTANCE: 1}, sound)
    analysis = _named(values, frame_times(len(values[_DISTANCE]), model.step), model)
    flags = meter.flags(analysis, model, sound.clipped_share)
    return replace(
        analysis,
        spectra=spectrograph.spectra() if keeps_evidence else None,
        flags=flags,
        name=sound.name,
        seconds=sound.seconds,
        channel=sound.channel,
    )


def _gathered(
    pieces: Iterable[np.ndarray], model: Model, widths: Mapping[str, int], sound: Audio
) -> dict[str, np.ndarray]:
    """The columns of some roles, filled in place, since joining the pieces of a long recording would hold it twice."""
    expected = int(sound.stated_seconds / model.step) + _SPARE_FRAMES
    # The decoder's head is twice as wide as all the others together, and does not need their precision.
    values = {
        role: np.empty((expected, width), np.float16 if role == PHONES else np.float32)
        for role, width in widths.items()
    }
    count = 0
    with progress.bar(Path(sound.name).name) as report:
        for rows in pieces:
            stop, by_role = count + len(rows), _by_role(rows, model)
            for role, width in widths.items():
                if stop > len(values[role]):
                    values[role].resize((int(_GROWTH * stop), width), refcheck=False)
                values[role][count:stop] = by_role[role]
            count = stop
            report(count / len(values[_DISTANCE]))
    return {role: columns[:count] for role, columns in values.items()}


def _measured(epg: Epg, sound: Audio | None) -> Analysis:
    absent = Part.absent(len(epg.times))
    electrodes = Part(ELECTRODES, np.where(epg.contacts, np.float32("inf"), np.float32("-inf")))
    analysis = Analysis(epg.times, epg.step, MEASURED, absent, absent, electrodes, MEASURED)
    if sound is None:
        return analysis
    heard = _estimated(sound, light_hearing().only("speech"), keeps_evidence=False)
    speech = np.interp(epg.times, heard.times, heard.speech.log_odds_of("speech")).astype(np.float32)
    return replace(
        analysis, speech=Part(heard.speech.names, speech[:, None]), seconds=heard.seconds, channel=heard.channel
    )
