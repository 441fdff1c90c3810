"""Altered copies of a recording to train on: other voices, tempos, rooms, microphones and noise."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import soxr
from scipy import fft, signal

from palato.timebase import RATE

# The other numbers in this file are the chances and ranges of random draws, and stand where they are drawn.
_MEL_CORNER_HZ = 700
_RINGING = 400  # Samples of padding, so that a filter's response does not wrap around.
_HOP, _REACH = 192, 96  # Samples from one overlapped piece to the next, and how far a piece may move to match.
_FADE = 100  # Samples at a cut.
_TINY = 1e-20
# Seconds. A recording is cut into pieces only from the second length on, and pieces get pauses up to the margin.
_SHORTEST, _SHORTEST_TO_CUT, _FIRST_PIECE, _MARGIN = 0.05, 1.5, 0.4, 0.4
_FEWEST_BOUNDARIES = 4


def faster(samples: np.ndarray, factor: float) -> np.ndarray:
    """Played `factor` times as fast, which raises pitch and formants as a shorter vocal tract does."""
    return soxr.resample(samples, RATE * factor, RATE)


def narrowband(samples: np.ndarray, rate: int = 8000) -> np.ndarray:
    return np.resize(soxr.resample(soxr.resample(samples, RATE, rate), rate, RATE), len(samples))


def filtered(samples: np.ndarray, decibels: np.ndarray) -> np.ndarray:
    """With gains at points spread evenly over the mel scale."""
    size = fft.next_fast_len(len(samples) + _RINGING, real=True)
    place = np.log1p(fft.rfftfreq(size, 1 / RATE) / _MEL_CORNER_HZ) / np.log1p(RATE / 2 / _MEL_CORNER_HZ)
    gains = 10 ** (np.interp(place, np.linspace(0, 1, len(decibels)), decibels) / 20)
    return fft.irfft(fft.rfft(samples, size) * gains.astype(np.float32), size)[: len(samples)]


def noise(count: int, rng: np.random.Generator) -> np.ndarray:
    """Unit power, between white and rumbling, sometimes with mains hum or a slow swell."""
    fall_db = rng.choice([0, rng.uniform(0, 45)])
    shape = np.linspace(0, -fall_db, 8) + rng.normal(0, rng.uniform(0, 5), 8)
    values = filtered(rng.standard_normal(count, np.float32), shape)
    values /= values.std() + _TINY
    seconds = np.arange(count, dtype=np.float32) / RATE
    if rng.random() < 0.2:
        mains = float(rng.choice([50, 60]))
        values += sum(rng.exponential(2 / k) * np.sin(2 * np.pi * mains * k * seconds) for k in range(1, 6))
    if rng.random() < 0.3:
        values *= 1 + 0.5 * np.sin(2 * np.pi * rng.uniform(0.2, 2) * seconds)
    return values / (values.std() + _TINY)


def with_noise(samples: np.ndarray, added: np.ndarray, decibels: float) -> np.ndarray:
    """`added` at a signal-to-noise ratio over the whole recording."""
    return (samples + added * (samples.std() / added.std() * 10 ** (-decibels / 20))).astype(np.float32)


def _reverberant(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In a room whose echo falls by 60 dB in 0.15 to 0.7 s, and is 0 to 15 dB weaker than the direct sound."""
    length = int(rng.uniform(0.15, 0.7) * RATE)
    response = rng.standard_normal(length) * 1000 ** -np.linspace(0, 1, length)
    response *= 10 ** (-rng.uniform(0, 15) / 20) / np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(samples, response.astype(np.float32))[: len(samples)]


def overlapped(samples: np.ndarray, count: int, source: Callable[[int], int]) -> np.ndarray:
    """`count` samples at the same pitch, from pieces that overlap where their waveforms match (WSOLA).

    `source` says near which of the original's samples each sample of the result is taken.
    """
    padded = np.pad(samples, (_HOP + _REACH, 4 * _HOP + _REACH))
    size = 2 * _HOP
    result, taper = np.zeros(count + 3 * _HOP, np.float32), np.hanning(size + 1)[:-1]
    follows = _REACH
    for at in range(0, len(result) - size, _HOP):
        first = source(at)
        likeness = np.correlate(padded[first : first + size + 2 * _REACH], padded[follows : follows + size])
        start = first + int(likeness.argmax())
        result[at : at + size] += padded[start : start + size] * taper
        follows = start + _HOP
    return result[_HOP:-size]


def slower(samples: np.ndarray, factor: float) -> np.ndarray:
    """`factor` times as long at the same pitch."""
    return overlapped(samples, int(len(samples) * factor), lambda at: int(at / factor))


def recorded_elsewhere(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Through another microphone and, by chance, in a room, in noise and down a narrow line."""
    samples = filtered(samples, rng.normal(0, 4, 7))
    if rng.random() < 0.25:
        samples = _reverberant(samples, rng)
    if rng.random() < 0.7:
        samples = with_noise(samples, noise(len(samples), rng), rng.uniform(8, 35))
    if rng.random() < 0.25:
        samples = narrowband(samples, int(rng.choice([8000, 8000, 11025])))
    return samples.astype(np.float32)


@dataclass(frozen=True)
class Copy:
    """The original's `start` to `end`, played at `speed`, after `lead` seconds of silence or noise."""

    samples: np.ndarray
    start: float = 0.0
    end: float = np.inf
    speed: float = 1.0
    lead: float = 0.0

    def original_times(self, times: np.ndarray) -> np.ndarray:
        return self.start + (times - self.lead) * self.speed


def _faded(samples: np.ndarray) -> np.ndarray:
    from_start = np.arange(len(samples), dtype=np.float32)
    from_edge = np.minimum(from_start, from_start[::-1])
    return samples * np.minimum(from_edge / _FADE, 1)


def _altered(samples: np.ndarray, start: float, end: float, margin: float, rng: np.random.Generator) -> Copy:
    """One voice in four is a child's. A piece with a `margin` of pause stands for a word, and is more often slow."""
    samples = _faded(samples[round(start * RATE) : round(end * RATE)])
    is_adult = rng.random() < 0.75
    pitch = float(rng.uniform(0.88, 1.12) if is_adult else rng.uniform(1.1, 1.4))
    length, chance_of_slow = 1.0, 0.7 if margin else 0.3
    if rng.random() < chance_of_slow:
        length = float(pitch * rng.uniform(1, 1.8))
        samples = slower(samples, length)
    lead, tail = (rng.uniform(0.02, 1, 2) * margin * RATE).astype(int).tolist()
    samples = recorded_elsewhere(np.pad(faster(samples, pitch), (lead, tail)), rng)
    return Copy(samples, start, end, pitch / length, lead / RATE)


def altered(samples: np.ndarray, boundaries: Sequence[float], rng: np.random.Generator) -> Iterator[Copy]:
    """A random copy: whole or, cut at the `boundaries` of phones, as short pieces that are said like single words."""
    seconds = len(samples) / RATE
    if seconds < _SHORTEST:
        return
    if rng.random() < 0.5 or seconds < _SHORTEST_TO_CUT or len(boundaries) < _FEWEST_BOUNDARIES:
        yield _altered(samples, 0, seconds, 0, rng)
        return
    start, wanted = max(boundaries[0], 0), _FIRST_PIECE
    for end in boundaries:
        if start + wanted <= end <= seconds:
            if rng.random() < 0.5:
                yield _altered(samples, start, end, _MARGIN, rng)
            start, wanted = end, rng.uniform(0.2, 0.6)
