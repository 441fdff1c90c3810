"""Altered copies of a recording to train on: other voices, tempos, rooms, microphones and noise."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import soxr
from scipy import fft, signal

from palato.timebase import RATE


def faster(samples: np.ndarray, factor: float) -> np.ndarray:
    """Played `factor` times as fast, which raises pitch and formants as a shorter vocal tract does."""
    return soxr.resample(samples, RATE * factor, RATE)


def narrowband(samples: np.ndarray, rate: int = 8000) -> np.ndarray:
    return np.resize(soxr.resample(soxr.resample(samples, RATE, rate), rate, RATE), len(samples))


def filtered(samples: np.ndarray, decibels: np.ndarray) -> np.ndarray:
    """With gains at points spread evenly over the mel scale."""
    size = fft.next_fast_len(len(samples) + 400, real=True)
    place = np.log1p(fft.rfftfreq(size, 1 / RATE) / 700) / np.log1p(RATE / 1400)
    gains = 10 ** (np.interp(place, np.linspace(0, 1, len(decibels)), decibels) / 20)
    return fft.irfft(fft.rfft(samples, size) * gains.astype(np.float32), size)[: len(samples)]


def noise(count: int, rng: np.random.Generator) -> np.ndarray:
    """Unit power, between white and rumbling, sometimes with mains hum or a slow swell."""
    shape = np.linspace(0, -rng.choice([0, rng.uniform(0, 45)]), 8) + rng.normal(0, rng.uniform(0, 5), 8)
    values = filtered(rng.standard_normal(count, np.float32), shape)
    values /= values.std() + 1e-20
    seconds = np.arange(count, dtype=np.float32) / RATE
    if rng.random() < 0.2:
        mains = float(rng.choice([50, 60]))
        values += sum(rng.exponential(2 / k) * np.sin(2 * np.pi * mains * k * seconds) for k in range(1, 6))
    if rng.random() < 0.3:
        values *= 1 + 0.5 * np.sin(2 * np.pi * rng.uniform(0.2, 2) * seconds)
    return values / (values.std() + 1e-20)


def with_noise(samples: np.ndarray, added: np.ndarray, decibels: float) -> np.ndarray:
    """`added` at a signal-to-noise ratio over the whole recording."""
    return (samples + added * (samples.std() / added.std() * 10 ** (-decibels / 20))).astype(np.float32)


def _reverberant(samples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    length = int(rng.uniform(0.15, 0.7) * RATE)
    response = rng.standard_normal(length) * 1000 ** -np.linspace(0, 1, length)
    response *= 10 ** (-rng.uniform(0, 15) / 20) / np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(samples, response.astype(np.float32))[: len(samples)]


def overlapped(samples: np.ndarray, count: int, source: Callable[[int], int]) -> np.ndarray:
    """`count` samples at the same pitch, from pieces that overlap where their waveforms match (WSOLA).

    `source` says near which of the original's samples each sample of the result is taken.
    """
    hop, reach = 192, 96
    padded = np.pad(samples, (hop + reach, 4 * hop + reach))
    result, taper = np.zeros(count + 3 * hop, np.float32), np.hanning(2 * hop + 1)[:-1]
    follows = reach
    for at in range(0, len(result) - 2 * hop, hop):
        first = source(at)
        likeness = np.correlate(padded[first : first + 2 * (hop + reach)], padded[follows : follows + 2 * hop])
        start = first + int(likeness.argmax())
        result[at : at + 2 * hop] += padded[start : start + 2 * hop] * taper
        follows = start + hop
    return result[hop : -2 * hop]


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


def _altered(samples: np.ndarray, start: float, end: float, margin: float, rng: np.random.Generator) -> Copy:
    samples = samples[round(start * RATE) : round(end * RATE)]
    samples = samples * np.minimum(np.minimum(ramp := np.arange(len(samples), dtype=np.float32), ramp[::-1]) / 100, 1)
    pitch = float(rng.uniform(0.88, 1.12) if rng.random() < 0.75 else rng.uniform(1.1, 1.4))
    length = float(pitch * rng.uniform(1, 1.8) if rng.random() < (0.7 if margin else 0.3) else 1)
    samples = faster(slower(samples, length) if length != 1 else samples, pitch)
    lead, tail = (rng.uniform(0.02, 1, 2) * margin * RATE).astype(int).tolist()
    return Copy(recorded_elsewhere(np.pad(samples, (lead, tail)), rng), start, end, pitch / length, lead / RATE)


def altered(samples: np.ndarray, boundaries: Sequence[float], rng: np.random.Generator) -> Iterator[Copy]:
    """A random copy: whole or, cut at the `boundaries` of phones, as short pieces that are said like single words."""
    seconds = len(samples) / RATE
    if seconds < 0.05:
        return
    if rng.random() < 0.5 or seconds < 1.5 or len(boundaries) < 4:
        yield _altered(samples, 0, seconds, 0, rng)
        return
    start, wanted = max(boundaries[0], 0), 0.4
    for end in boundaries:
        if start + wanted <= end <= seconds:
            if rng.random() < 0.5:
                yield _altered(samples, start, end, 0.4, rng)
            start, wanted = end, rng.uniform(0.2, 0.6)
