"""From a recording to its frames: estimated from the sound, or measured by EPG."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from palato import progress
from palato.analysis.quality import flags
from palato.analysis.result import Analysis
from palato.errors import PalatoError
from palato.formats.audio import Audio, from_samples, open_audio
from palato.formats.epg import Epg, EpgOptions, read_epg
from palato.frontends.spectra import loudness
from palato.model.loading import ModelSource, load_model, with_speech
from palato.model.model import Model
from palato.palate.layout import ELECTRODES, MEASURED, MIRRORED
from palato.timebase import frame_times


def analyze(
    source: str | PathLike[str] | ArrayLike,
    rate: float | None = None,
    *,
    model: ModelSource | Sequence[ModelSource] = "default",
    channel: int | None = None,
    mirror: bool = False,
) -> Analysis:
    """Articulatory features and an estimated palate for a sound file, or for samples at `rate` Hz.

    `model` is "default", "light", a model file or a `Model`; of several, a later one replaces the heads that it has.
    `channel` counts from 1, and `mirror` swaps the palate's sides. Bad input raises `PalatoError`.
    """
    if isinstance(source, str | PathLike):
        sound = open_audio(Path(source), channel)
    elif rate is None:
        raise PalatoError("samples need their rate: analyze(samples, rate=16000)")
    else:
        sound = from_samples(source, rate, channel)
    return estimate(sound, with_speech(load_model(model)), mirror=mirror)


def estimate(sound: Audio, model: Model, *, mirror: bool = False) -> Analysis:
    levels: list[np.ndarray] = []
    # Filled in place, since joining the pieces of a long recording would hold it twice.
    values = np.empty((int(sound.stated_seconds / model.step) + 200, len(model.targets) + 1), np.float32)
    count = 0
    with progress.bar(Path(sound.name).name) as report:
        for rows in model.run(_metered(sound, levels)):
            if count + len(rows) > len(values):
                values.resize((int(1.25 * (count + len(rows))), values.shape[1]), refcheck=False)
            values[count : count + len(rows)] = mirrored(rows, model) if mirror else rows
            count += len(rows)
            report(count / len(values))
    result = from_rows(values[:count], frame_times(count, model.step), model)
    return replace(result, flags=flags(result, np.concatenate(levels), sound.clipped_share))


def from_rows(rows: np.ndarray, times: np.ndarray, model: Model) -> Analysis:
    return Analysis(times, model.step, model.targets, rows[:, :-1], model.name, model.palate, rows[:, -1])


def mirrored(rows: np.ndarray, model: Model) -> np.ndarray:
    if model.palate:
        rows[:, -63:-1] = rows[:, -63:-1][:, MIRRORED]
    return rows


def _metered(sound: Audio, levels: list[np.ndarray]) -> Iterator[np.ndarray]:
    """The sound's blocks, with the loudness of each 10 ms added to `levels` on the way."""
    rest = np.zeros(0, np.float32)
    for block in sound.blocks():
        rest = np.concatenate([rest, block])
        if whole := len(rest) // 160 * 160:
            levels.append(loudness(rest[:whole]))
            rest = rest[whole:]
        yield block
    if not levels:
        levels.append(loudness(rest))


def measure(
    path: str | PathLike[str], *, epg_rate: float | None = None, epg_offset: float = 0.0, mirror: bool = False
) -> Analysis:
    """Contacts and indices of measured EPG (SSFF, MOCHA or CSV), in the file's own frames."""
    return from_epg(read_epg(Path(path), EpgOptions(epg_rate, epg_offset, mirror)))


def from_epg(epg: Epg, speech: Analysis | None = None) -> Analysis:
    """With the `speech` column of an analysis of the sound, if there is one."""
    log_odds = np.where(epg.contacts, np.float32("inf"), np.float32("-inf"))
    if speech is None:
        return Analysis(epg.times, epg.step, ELECTRODES, log_odds, MEASURED, MEASURED)
    heard = np.interp(epg.times, speech.times, speech.log_odds[:, 0]).astype(np.float32)
    return Analysis(epg.times, epg.step, ("speech", *ELECTRODES), np.c_[heard, log_odds], MEASURED, MEASURED)
