"""The 2004 paper's front end: mel cepstra as VOICEBOX's `melcepst` defines them, over a few frames."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from palato.errors import PalatoError
from palato.frontends.base import FrontEnd
from palato.frontends.spectra import mel_filters, stacked, windows
from palato.timebase import RATE

_FILTERS = int(3 * np.log(RATE))
# melcepst floors at 1e-20 of a file's peak. A fixed floor under 16-bit noise keeps blocks independent.
_FLOOR = 1e-6


@dataclass(frozen=True)
class Cepstra(FrontEnd):
    """Log energy and `coefficients` cepstra from the 0th, of this frame and of every `stride`-th around it."""

    name: ClassVar[str] = "cepstra"
    wording: ClassVar[str] = "mel cepstra (after Toutios and Margaritis, 2004)"
    window_ms: int = 10
    step_ms: int = 5
    coefficients: int = 19
    frames_before: int = 4
    frames_after: int = 0
    stride: int = 1

    def __post_init__(self) -> None:
        if self.step_ms not in (5, 10, 20) or not 5 <= self.window_ms <= 100 or not 1 <= self.coefficients <= _FILTERS:
            raise PalatoError(
                f"cepstra need step_ms of 5, 10 or 20, window_ms of 5 to 100 and 1 to {_FILTERS} coefficients"
            )
        if not (0 <= self.frames_before <= 50 and 0 <= self.frames_after <= 50 and 1 <= self.stride <= 10):
            raise PalatoError("cepstra take 0 to 50 frames before and after, at a stride of 1 to 10")

    @property
    def hop(self) -> int:
        return self.step_ms * RATE // 1000

    @property
    def context(self) -> tuple[float, float]:
        span, half = self.stride * self.step, self.window_ms / 2000
        return self.frames_before * span + half, self.frames_after * span + half

    @property
    def width(self) -> int:
        return (self.coefficients + 1) * (self.frames_before + 1 + self.frames_after)

    def rows(self, samples: np.ndarray, frames: slice) -> np.ndarray:
        size = self.window_ms * RATE // 1000
        # melcepst does not pad the window, filters magnitudes, and leaves out the bins at 0 Hz and half the rate.
        magnitudes = np.abs(np.fft.rfft(windows(samples, size, self.hop) * np.hamming(size)))
        bands = np.log(np.maximum(magnitudes @ (2 * mel_filters(size, _FILTERS)), _FLOOR))
        cosines = np.cos(np.outer(np.arange(_FILTERS) + 0.5, np.arange(self.coefficients)) * np.pi / _FILTERS)
        energy = np.log(np.maximum(np.square(magnitudes[:, 1:-1]).sum(axis=1), _FLOOR**2))
        values = np.c_[energy, bands @ (cosines / np.linalg.norm(cosines, axis=0))].astype(np.float32)
        return stacked(values, np.arange(-self.frames_before, self.frames_after + 1) * self.stride, frames)
