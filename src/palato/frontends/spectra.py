"""Short-time spectra on the time base, mel filters, and stacking frames."""

import functools

import numpy as np

from palato.timebase import RATE, frame_count


def windows(samples: np.ndarray, length: int, hop: int) -> np.ndarray:
    """A view (frames, length) centred on each frame, with zeros beyond the ends."""
    padded = np.zeros(len(samples) + 2 * length + hop, np.float32)
    padded[length : length + len(samples)] = samples
    first = length - (length - hop) // 2
    return np.lib.stride_tricks.sliding_window_view(padded[first:], length)[::hop][: frame_count(len(samples), hop)]


@functools.cache
def _hann(length: int, height: int) -> np.ndarray:
    return (height * np.hanning(length + 1)[:-1]).astype(np.float32)


def power_spectra(frames: np.ndarray, size: int | None = None) -> np.ndarray:
    """Power (frames, size / 2 + 1) of windows under a periodic Hann taper, padded to `size`."""
    length = frames.shape[1]
    size = size or length
    # NumPy is several times faster on whole rows, and with a norm, which keeps it in single precision.
    # The taper's height makes up for the norm.
    tapered = np.zeros((len(frames), size), frames.dtype)
    np.multiply(frames, _hann(length, size), out=tapered[:, :length])
    power = np.abs(np.fft.rfft(tapered, norm="forward"))
    power *= power
    return power


def hertz_to_mel(hertz: np.ndarray | float) -> np.ndarray:
    return 1127.01048 * np.log1p(np.asarray(hertz) / 700)


def triangles(positions: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Filters (positions, len(edges) - 2), each rising from one edge to 1 at the next and falling to the third."""
    return np.stack([np.interp(positions, edges[k : k + 3], [0, 1, 0]) for k in range(len(edges) - 2)], axis=1)


@functools.cache
def mel_filters(size: int, bands: int, lowest: float = 0.0, highest: float = RATE / 2) -> np.ndarray:
    """Triangles on the mel scale for a Fourier transform of `size`: (size / 2 + 1, bands)."""
    edges = np.linspace(hertz_to_mel(lowest), hertz_to_mel(highest), bands + 2)
    return triangles(hertz_to_mel(np.fft.rfftfreq(size, 1 / RATE)), edges).astype(np.float32)


def stacked(values: np.ndarray, offsets: np.ndarray, frames: slice) -> np.ndarray:
    """For each of `frames`, the rows at these offsets side by side.

    The first and last rows stand in beyond the ends.
    """
    at = np.arange(frames.start, frames.stop)[:, None] + offsets
    return values.take(at, axis=0, mode="clip").reshape(len(at), -1)


def leading_silence(samples: np.ndarray) -> int:
    """The number of samples before the first that differs from them; 0 if none does."""
    return int((samples != samples[:1]).argmax()) if len(samples) else 0


def loudness(samples: np.ndarray) -> np.ndarray:
    """The level in dB of each frame of 10 ms."""
    return 10 * np.log10(windows(samples, 160, 160).var(axis=1) + 1e-20)
