"""Coarse spectra through a short window, from which boundaries are placed finely.

A model hears a wide context, so it knows which phones are there better than when one gives way to the next.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from palato.frontends.blocks import Clip, Cutter, whole_grains
from palato.frontends.spectra import mel_filters, power_spectra, windows
from palato.timebase import RATE

_WINDOW, _TRANSFORM = 240, 256  # Samples: 15 ms.
_BANDS, _LOWEST, _HIGHEST = 20, 60.0, 7600.0
_LEAST_POWER = 1e-14


class Spectrograph:
    """Takes the spectra of a stream of sound at 16 kHz on its way to a model, one every `hop` samples."""

    def __init__(self, hop: int) -> None:
        self._hop = hop
        self._pieces: list[np.ndarray] = []

    def passing(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """The blocks, unchanged."""
        context = whole_grains(_WINDOW / RATE)
        cutter = Cutter(context, context, is_live=True)
        for samples in blocks:
            self._pieces.extend(map(self._measure, cutter.push(samples)))
            yield samples
        self._pieces.append(self._measure(cutter.finish()))

    def spectra(self) -> np.ndarray:
        """(frames, bands): the log power of all that has passed."""
        return np.concatenate(self._pieces)

    def _measure(self, clip: Clip) -> np.ndarray:
        cuts = windows(clip.samples, _WINDOW, self._hop)[clip.frames(self._hop)]
        power = power_spectra(cuts - cuts.mean(axis=1, keepdims=True), _TRANSFORM)
        return np.log(power @ mel_filters(_TRANSFORM, _BANDS, _LOWEST, _HIGHEST) + _LEAST_POWER).astype(np.float16)


def spectra_of(samples: np.ndarray, hop: int) -> np.ndarray:
    """`Spectrograph.spectra` of a whole recording."""
    spectrograph = Spectrograph(hop)
    for _ in spectrograph.passing([samples]):
        pass
    return spectrograph.spectra()
