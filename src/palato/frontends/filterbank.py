"""The light front end: mel spectra around the frame, relative to the loudest sound nearby."""

import functools
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from palato.frontends.base import FrontEnd
from palato.frontends.spectra import mel_filters, power_spectra, stacked, windows

_BANDS = 40
_MEMORY, _AHEAD = 100, 7
# Frames that are averaged into each part of a row: single ones near the frame, and longer spans further off.
_SPANS = (
    (-22, -15),
    (-14, -10),
    (-9, -7),
    (-6, -5),
    (-4, -3),
    (-2, -2),
    (-1, -1),
    (0, 0),
    (1, 1),
    (2, 2),
    (3, 4),
    (5, 7),
)
RANGE = 1e-6  # Of power under the nearby peak; what is quieter is not told apart.


@functools.cache
def _filters() -> np.ndarray:
    """Mel filters that also tilt the spectrum up by 6 dB an octave, so that one floor suits all bands."""
    tilt = 1 + (np.arange(201, dtype=np.float32) * 40 / 500) ** 2
    return mel_filters(400, _BANDS, 60.0, 7600.0) * tilt[:, None]


def band_power(samples: np.ndarray) -> np.ndarray:
    """(frames, 40) from windows of 25 ms."""
    cuts = windows(samples, 400, 160)
    return power_spectra(cuts - cuts.mean(axis=1, keepdims=True)) @ _filters() + np.float32(1e-16)


def span_sums(values: np.ndarray, first: int, last: int, frames: slice) -> np.ndarray:
    """For each of `frames`, the sum of the rows at offsets `first` to `last`."""
    totals = np.cumsum(np.vstack([np.zeros_like(values[:1]), values]), axis=0, dtype=np.float64)
    at = np.arange(frames.start, frames.stop)
    return totals[np.clip(at + last + 1, 0, len(values))] - totals[np.clip(at + first, 0, len(values))]


@dataclass(frozen=True)
class Filterbank(FrontEnd):
    """40 bands over 300 ms, and the mean spectrum of the last second's louder frames, which tells of voice and room."""

    name: ClassVar[str] = "filterbank"
    wording: ClassVar[str] = "mel spectra"

    @property
    def context(self) -> tuple[float, float]:
        return _MEMORY / 100 + 0.01, _AHEAD / 100 + 0.0075

    @property
    def width(self) -> int:
        return _BANDS * (len(_SPANS) + 1)

    def rows(self, samples: np.ndarray, frames: slice) -> np.ndarray:
        bands = band_power(samples)
        power = bands.mean(axis=1, keepdims=True)
        peak = stacked(power, np.arange(-_MEMORY, _AHEAD + 1), frames).max(axis=1, keepdims=True) + np.float32(1e-9)
        logs, weights = np.log(bands), np.sqrt(power)
        near = stacked(logs, np.arange(_SPANS[0][0], _AHEAD + 1), frames).reshape(len(peak), -1, _BANDS)
        near = np.maximum(near, np.log(peak * np.float32(RANGE))[:, None], out=near)
        rows = np.empty((len(peak), len(_SPANS) + 1, _BANDS), np.float32)
        np.matmul(_averaging(), near, out=rows[:, :-1])
        sums = span_sums(np.hstack([logs * weights, weights]), -_MEMORY, _AHEAD, frames)
        rows[:, -1] = np.maximum(sums[:, :-1] / np.maximum(sums[:, -1:], 1e-12), np.log(peak * RANGE))
        rows -= np.log(peak)[:, None]
        return rows.reshape(len(peak), -1)


@functools.cache
def _averaging() -> np.ndarray:
    offsets = np.arange(_SPANS[0][0], _AHEAD + 1)
    return np.array([((offsets >= a) & (offsets <= b)) / (b - a + 1) for a, b in _SPANS], np.float32)
