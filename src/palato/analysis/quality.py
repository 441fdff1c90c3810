"""Flags for recordings on which estimates deserve less trust."""

from collections.abc import Iterable, Iterator

import numpy as np

from palato.analysis.result import Analysis
from palato.frontends.spectra import loudness
from palato.model.hashes import SoundHash
from palato.model.model import Model
from palato.timebase import RATE, frame_times, nearest_frame

TRAINED_ON = "trained on: the model learned from this recording, so its values look better than a new one's would"

_LEVEL_SAMPLES = RATE // 100
_CLIPPED_SHARE = 0.002
_DIGITAL_SILENCE_DB = -120
_SHORTEST_SECONDS = 1.0  # A single word is too little to judge by.
_NOISY_DB = 15
_LOUD_SPEECH_PERCENTILE, _BACKGROUND_PERCENTILE = 90, 5
_LOUD_WITHIN_DB = 10
_UNFAMILIAR_SHARE = 0.3
_HELD_SPEECH_SHARE = 0.5
_HELD_SPREAD = 0.1  # The mean distance of the features' probabilities from their medians.


class Meter:
    """Listens to a sound on its way to the model, so that it is read only once."""

    def __init__(self) -> None:
        self._levels: list[np.ndarray] = []
        self._hash = SoundHash()

    def passing(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        rest = np.zeros(0, np.float32)
        for block in blocks:
            self._hash.update(block)
            rest = np.concatenate([rest, block])
            if whole := len(rest) - len(rest) % _LEVEL_SAMPLES:
                self._levels.append(loudness(rest[:whole]))
                rest = rest[whole:]
            yield block
        if not self._levels:
            self._levels.append(loudness(rest))

    def flags(self, analysis: Analysis, model: Model, clipped_share: float) -> list[str]:
        """A line for each thing that is amiss, once the whole sound has passed."""
        found = []
        if clipped_share > _CLIPPED_SHARE:
            found.append(f"clipped: {clipped_share:.1%} of the samples are at the recording's peak")
        levels = np.concatenate(self._levels)
        levels = levels[nearest_frame(frame_times(len(levels), _LEVEL_SAMPLES / RATE), analysis.times)]
        found += _hearing_flags(analysis, levels)
        if model.was_trained_on(self._hash.value):
            found.append(TRAINED_ON)
        return found


def _hearing_flags(analysis: Analysis, levels: np.ndarray) -> Iterator[str]:
    """`levels` is each frame's loudness in dB."""
    is_speech, is_sounding = analysis.is_speech, levels > _DIGITAL_SILENCE_DB
    if not is_speech.any():
        yield "no speech was found: this is silence, noise, music or another sound"
        return
    if is_sounding.sum() * analysis.step < _SHORTEST_SECONDS:
        return
    loud_speech = np.percentile(levels[is_speech], _LOUD_SPEECH_PERCENTILE)
    clearance = loud_speech - np.percentile(levels[is_sounding], _BACKGROUND_PERCENTILE)
    if clearance < _NOISY_DB and not _is_held(analysis):
        yield f"very noisy: the speech is only about {max(clearance, 0):.0f} dB above the background"
    is_loud = levels > loud_speech - _LOUD_WITHIN_DB
    odd = (analysis.is_unfamiliar | ~is_speech)[is_loud].mean()
    if odd > _UNFAMILIAR_SHARE:
        yield f"unfamiliar: {odd:.0%} of the loud frames are unlike the training speech, as music or noise is"


def _is_held(analysis: Analysis) -> bool:
    """Whether one sound lasts throughout. Its quietest part is then that sound, and no background."""
    if analysis.is_speech.mean() < _HELD_SPEECH_SHARE or not analysis.features:
        return False
    shares = analysis.features.probabilities
    return bool(np.abs(shares - np.median(shares, axis=0)).mean() < _HELD_SPREAD)
