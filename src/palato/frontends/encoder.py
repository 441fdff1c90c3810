"""A front end of middle layers of a pretrained speech encoder, beside spectral detail for sharp edges."""

import functools
import threading
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from palato.errors import PalatoError
from palato.frontends import weights, whisper
from palato.frontends.base import FrontEnd
from palato.frontends.spectra import leading_silence, mel_filters, power_spectra, stacked, windows
from palato.frontends.weights import CHECKSUMS
from palato.timebase import interpolate

_DETAIL_BANDS = 24
_DETAIL_OFFSETS = np.arange(-2, 3)
_loading = threading.Lock()


@functools.cache
def _network(depth: int, checksum: str) -> whisper.Whisper:
    return whisper.Whisper(weights.checked_encoder(depth, checksum), depth)


@functools.cache
def _silence(encoder: "Encoder") -> np.ndarray:
    """The row in the middle of half a second of digital silence."""
    return encoder._encoded(np.zeros(8000, np.float32), slice(24, 25))


@dataclass(frozen=True)
class Encoder(FrontEnd):
    """The outputs of these `layers` of whisper-base at 10 ms, and with `detail` 50 ms of spectra of 12 ms windows."""

    name: ClassVar[str] = "encoder"
    wording: ClassVar[str] = "the Whisper base speech encoder"
    live_step: ClassVar[float] = 0.06
    layers: tuple[int, ...] = (4,)
    detail: bool = True
    checksum: str = ""

    def __post_init__(self) -> None:
        if not self.layers or not set(self.layers) <= set(CHECKSUMS):
            raise PalatoError("the encoder's layers are numbered 1 to 6")
        object.__setattr__(self, "layers", tuple(sorted(set(self.layers))))
        object.__setattr__(self, "checksum", self.checksum or CHECKSUMS[max(self.layers)])

    @property
    def context(self) -> tuple[float, float]:
        return 4.0, 0.08  # Every frame hears the whole clip, and a shorter one sounds unlike a file's blocks.

    @property
    def file_context(self) -> tuple[float, float]:
        return 0.2, 0.2  # Beyond the cross-fade. More is no more accurate.

    @property
    def width(self) -> int:
        return sum(self.parts)

    @property
    def parts(self) -> tuple[int, ...]:
        widths = [whisper.WIDTH for _ in self.layers]
        if self.detail:
            widths.append(_DETAIL_BANDS * len(_DETAIL_OFFSETS))
        return tuple(widths)

    def prepare(self) -> None:
        with _loading:
            _network(max(self.layers), self.checksum)

    def rows(self, samples: np.ndarray, frames: slice) -> np.ndarray:
        self.prepare()
        # The encoder's output shifts a little with a sound's place in the window, so digital silence before the sound
        # is kept out of it.
        skipped = leading_silence(samples) // self.hop
        silent = max(min(skipped, frames.stop) - frames.start, 0)
        heard = slice(frames.start + silent - skipped, frames.stop - skipped)
        rows = (
            self._encoded(samples[skipped * self.hop :], heard)
            if heard.stop > heard.start
            else np.zeros((0, self.width), np.float32)
        )
        return np.vstack([np.tile(_silence(self), (silent, 1)), rows]) if silent else rows

    def _encoded(self, samples: np.ndarray, frames: slice) -> np.ndarray:
        samples = whisper.levelled(samples)
        network = _network(max(self.layers), self.checksum)
        states = enumerate(network.states(whisper.input_features(samples)), 1)
        positions = np.arange(frames.start, frames.stop) / 2
        # Each layer's output still holds the code of its position, which says nothing of the sound.
        columns = [
            interpolate(state - network.positions[: len(state)], positions)
            for layer, state in states
            if layer in self.layers
        ]
        if self.detail:
            bands = power_spectra(windows(samples, 192, 160), 256) @ mel_filters(256, _DETAIL_BANDS, 60.0, 7600.0)
            columns.append(stacked(np.log10(bands + np.float32(1e-4)), _DETAIL_OFFSETS, frames))
        return np.hstack(columns)
