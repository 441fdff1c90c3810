"""Made-up sounds that no corpus has: a phone held for seconds, and hum, fans, tones and music."""

import numpy as np
from scipy import fft, signal

from building.pieces import faded
from palato.corpus import augment
from palato.timebase import RATE

_GRAIN_MARGIN = 250  # Samples that a grain of `augment.overlapped` reaches from its centre.


def _wander(count: int, hertz: float, rng: np.random.Generator) -> np.ndarray:
    """A random curve of about unit size that turns this often a second."""
    points = rng.standard_normal(int(count / RATE * hertz) + 3)
    return np.interp(np.arange(count) * (hertz / RATE), np.arange(len(points)), points).astype(np.float32)


def _unit(samples: np.ndarray) -> np.ndarray:
    return (samples / (samples.std() + 1e-12)).astype(np.float32)


def _band(samples: np.ndarray, hertz: float, kind: str) -> np.ndarray:
    return signal.sosfilt(signal.butter(2, hertz, kind, fs=RATE, output="sos"), samples).astype(np.float32)


def _noise_like(samples: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Noise with the spectrum of these samples."""
    hertz, power = signal.welch(samples, RATE, nperseg=min(len(samples), int(rng.choice([64, 128, 256]))))
    size = fft.next_fast_len(count, real=True)
    gains = np.sqrt(np.interp(fft.rfftfreq(size, 1 / RATE), hertz, power))
    return _unit(fft.irfft(fft.rfft(rng.standard_normal(size)) * gains, size)[:count])


def held_friction(samples: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """A fricative's noise, drifting between two parts of its middle as a held one does."""
    fifth = len(samples) // 5
    early, late = (_noise_like(samples[start * fifth : (start + 2) * fifth], count, rng) for start in (1, 2))
    angle = _wander(count, rng.uniform(1, 8), rng)
    held = early * np.cos(angle) + late * np.sin(angle)
    flutter = np.exp(rng.uniform(0.05, 0.3) * _wander(count, rng.uniform(15, 120), rng))
    return _unit(_band(held, rng.uniform(100, 900), "highpass") * flutter)


def held_voice(samples: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """A voiced sound's middle, repeated in step with its pitch, which then drifts and trembles."""
    middle = len(samples) // 2
    room = max(min(middle - _GRAIN_MARGIN, middle // 2), 0)
    spare = 2 * count + RATE // 10
    places = middle + room * np.tanh(_wander(spare, rng.uniform(0.5, 5), rng))
    drift = rng.uniform(0, 0.04) * _wander(count, 2, rng) + rng.uniform(0, 0.008) * _wander(count, 60, rng)
    reading = RATE // 20 + np.cumsum(np.exp(drift + np.linspace(0, rng.normal(-0.02, 0.04), count)))
    steady = augment.overlapped(samples, int(reading[-1]) + 2, lambda at: int(places[at]))
    doubled = augment.faster(steady, 0.5)  # Reading between samples would dull the high bands.
    voice = _unit(np.interp(2 * reading, np.arange(len(doubled)), doubled))
    return voice + _noise_like(samples, count, rng) * np.float32(10 ** rng.uniform(-2.2, -1.1))


def held_voiced_friction(friction: np.ndarray, voice: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Held friction that pulses with the low murmur of a held voice."""
    murmur = _unit(_band(_band(voice, rng.uniform(250, 600), "lowpass"), 1500, "lowpass"))
    pulsing = friction * (1 + rng.uniform(0, 0.7) * np.tanh(murmur))
    return _unit(pulsing + murmur * np.float32(10 ** (rng.uniform(-6, 16) / 20)))


def breathed(held: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With the swell, start and end of one breath."""
    seconds = len(held) / RATE
    swell = np.exp(rng.uniform(0.05, 0.35) * _wander(len(held), rng.uniform(1.5, 8), rng))
    return faded(held * swell, min(rng.uniform(0.01, 0.12), seconds / 4), min(rng.uniform(0.01, 0.2), seconds / 4))


def _note(hertz: float, count: int, rng: np.random.Generator, partials: int) -> np.ndarray:
    cycle, places = np.zeros(512), np.arange(512) / 512
    slope, step = rng.uniform(0.5, 2.5), rng.choice([1, 1, 2])
    for number in range(1, min(partials, int(RATE / 2 / hertz)) + 1, step):
        cycle += np.sin(2 * np.pi * (number * places + rng.random())) * rng.uniform(0.3, 1) / number**slope
    return _unit(np.interp(np.arange(count) * (hertz / RATE), places, cycle, period=1))


def _music(count: int, rng: np.random.Generator) -> np.ndarray:
    """A few voices of plucked or bowed notes on one scale, sometimes over a drum."""
    music, beat = np.zeros(count, np.float32), int(rng.uniform(0.12, 0.6) * RATE)
    for _ in range(rng.integers(1, 5)):
        lowest, decay, span = 55 * 2 ** rng.uniform(0, 4), rng.choice([0, 3, 8]), beat * rng.choice([1, 2, 4])
        partials, loudness = rng.choice([1, 3, 8, 20]), rng.uniform(0.3, 1)
        for start in range(0, count, span):
            note = _note(lowest * 2 ** (rng.integers(12) / 12), span, rng, partials)
            note = faded(note * np.exp(-decay * np.arange(span) / RATE), 0.005, 0.01)
            music[start : start + span] += loudness * note[: count - start]
    if rng.random() < 0.4:
        music += 2 * augment.noise(count, rng) * np.exp(-(np.arange(count) % beat) / (0.03 * RATE))
    return music


def room_noise(count: int, rng: np.random.Generator) -> np.ndarray:
    """Half of the time with the peaks and notches that ducts, walls and codecs give it."""
    noise = augment.noise(count, rng)
    chance = rng.random()
    if chance < 0.3:
        return _unit(augment.filtered(noise, rng.normal(0, rng.uniform(2, 8), rng.integers(10, 40))))
    if chance < 0.5:
        taps = rng.integers(2, 24)
        return _unit(np.convolve(noise, 1 + rng.normal(0, rng.uniform(0, 1), taps), "same"))
    return noise


def not_speech(count: int, rng: np.random.Generator) -> np.ndarray:
    kind = rng.choice(["room", "room", "room", "white", "fan", "hum", "tone", "music", "music"])
    if kind == "music":
        sound = _music(count, rng)
    elif kind == "tone":
        sound = _note(80 * 2 ** rng.uniform(0, 6), count, rng, rng.choice([1, 1, 5, 40]))
    elif kind == "hum":
        sound = _note(rng.choice([50, 60, 100, 120]), count, rng, rng.choice([3, 10, 60]))
    elif kind == "fan":
        sound = augment.noise(count, rng) + rng.uniform(0, 2) * _note(rng.uniform(25, 300), count, rng, 12)
    elif kind == "white":
        sound = rng.standard_normal(count, np.float32)
    else:
        sound = room_noise(count, rng)
    if rng.random() < 0.2:
        sound[rng.integers(count, size=2)] = rng.uniform(-100, 100)  # Clicks.
    if rng.random() < 0.2:
        sound[: rng.integers(count)] = 0
    if rng.random() < 0.1:
        sound[rng.integers(count) :] = 0
    if rng.random() < 0.04:
        sound[:] = 0
    return (0.05 * sound).astype(np.float32)
