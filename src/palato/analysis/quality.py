"""Flags for recordings on which estimates deserve less trust."""

import numpy as np

from palato.analysis.result import Analysis
from palato.timebase import frame_times, nearest_frame

_CLIPPED = 0.002
_NOISY_DB = 15
_SHORTEST = 100  # Frames; a single word may have no pause in which to hear the noise.
_DIGITAL_SILENCE_DB = -120


def flags(analysis: Analysis, levels: np.ndarray, clipped_share: float) -> list[str]:
    """`levels` is the loudness in dB of each 10 ms."""
    found = []
    level = levels[nearest_frame(frame_times(len(levels), 0.01), analysis.times)]
    is_speech = analysis.is_speech
    if clipped_share > _CLIPPED:
        found.append(f"clipped: {clipped_share:.1%} of the samples are at the recording's peak")
    if not is_speech.any():
        return [*found, "no speech was found: this is silence, noise, music or another sound"]
    sounding = np.sort(level[level > _DIGITAL_SILENCE_DB])
    if len(sounding) < _SHORTEST:
        return found
    top = np.sort(level[is_speech])[int(0.9 * is_speech.sum())]
    if (clearance := top - sounding[len(sounding) // 20]) < _NOISY_DB:
        found.append(f"very noisy: the speech is only about {max(clearance, 0):.0f} dB above the background")
    is_loud = level > sounding[int(0.9 * len(sounding))] - 10
    if (odd := (analysis.is_unfamiliar | ~is_speech)[is_loud].mean()) > 0.3:
        found.append(f"unfamiliar: {odd:.0%} of the loud frames are unlike the training speech, as music or noise is")
    return found
