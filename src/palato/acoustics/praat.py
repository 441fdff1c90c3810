"""The analyses that Praat makes, with its standard settings but for the time step. NaN stands for its `undefined`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from palato.timebase import nearest_frame

STEP = 0.005
PITCH_FLOOR, PITCH_CEILING = 75.0, 600.0
FORMANTS = 3
_FORMANTS_UNDER_CEILING = 5
_INTENSITY_FLOOR = 100.0  # Hz. It gives a window of 32 ms, short enough to show a stop's dip.
_SHORTEST_SECONDS = 0.1  # Praat refuses a sound that is shorter than its windows.
_FEWEST_SAMPLES = 8
_DIGITAL_SILENCE_DB = -300


@dataclass(frozen=True)
class Contour:
    """A value for each of Praat's frames. `get_mean` is Praat's query of that name, from a start to an end."""

    times: np.ndarray
    values: np.ndarray
    get_mean: Callable[[float, float], float]

    def at(self, times: np.ndarray) -> np.ndarray:
        """As `Get value at time`: linear between frames, and the nearest frame's value where the other has none."""
        between = np.interp(times, self.times, self.values)
        values = np.where(np.isnan(between), self.values[nearest_frame(self.times, times)], between)
        is_covered = (times >= self.times[0] - STEP / 2) & (times <= self.times[-1] + STEP / 2)
        return np.where(is_covered, values, np.nan)

    def within(self, start: float, end: float) -> np.ndarray:
        """The defined values of the frames that overlap an interval."""
        values = self.values[slice(*np.searchsorted(self.times, [start - STEP / 2, end + STEP / 2]))]
        return values[~np.isnan(values)]

    def mean(self, start: float, end: float) -> float:
        """NaN also for an interval of no length, which Praat takes for the whole sound."""
        return self.get_mean(start, end) if start < end and len(self.within(start, end)) else np.nan


def _call(*arguments: object) -> Any:
    from parselmouth.praat import call

    return call(*arguments)


def as_sound(samples: np.ndarray, rate: int, start: float = 0.0) -> Any:
    """A Praat sound that begins at `start` seconds. A very short one ends in added silence."""
    import parselmouth

    missing = max(round(_SHORTEST_SECONDS * rate) - len(samples), 0)
    return parselmouth.Sound(np.pad(samples.astype(float), (0, missing)), rate, start)


def _without_zeros(values: np.ndarray) -> np.ndarray:
    return np.where(values > 0, values, np.nan)


def pitch(sound: Any) -> Contour:
    """f0 in Hz, by autocorrelation."""
    track = sound.to_pitch(STEP, PITCH_FLOOR, PITCH_CEILING)
    values = _without_zeros(track.selected_array["frequency"])
    return Contour(track.xs(), values, lambda start, end: _call(track, "Get mean", start, end, "Hertz"))


def intensity(sound: Any) -> Contour:
    """In dB over 20 µPa, a sample of 1 being 1 Pa. Digital silence has no value."""
    track = sound.to_intensity(_INTENSITY_FLOOR, STEP)
    values = np.where(track.values[0] > _DIGITAL_SILENCE_DB, track.values[0], np.nan)
    return Contour(track.xs(), values, lambda start, end: _call(track, "Get mean", start, end, "energy"))


def formants(sound: Any, ceiling: float) -> list[Contour]:
    """F1 to F3 in Hz, by Burg's method. A sound whose band ends below the ceiling is searched for fewer formants."""
    top = min(ceiling, sound.sampling_frequency / 2)
    poles = round(2 * _FORMANTS_UNDER_CEILING * top / ceiling)
    track = sound.to_formant_burg(STEP, poles / 2, top)

    def formant(number: int) -> Contour:
        values = _without_zeros(_call(track, "To Matrix", number).values[0])
        return Contour(track.xs(), values, lambda start, end: _call(track, "Get mean", number, start, end, "hertz"))

    return [formant(number) for number in range(1, FORMANTS + 1)]


def moments(sound: Any, start: float, end: float) -> list[float]:
    """Centre of gravity (Hz), standard deviation (Hz), skewness and kurtosis of the power spectrum in a Hann window."""
    import parselmouth

    if (min(end, sound.xmax) - max(start, sound.xmin)) * sound.sampling_frequency < _FEWEST_SAMPLES:
        return [np.nan] * 4
    spectrum = sound.extract_part(start, end, parselmouth.WindowShape.HANNING, 1.0, False).to_spectrum()
    return [
        spectrum.get_centre_of_gravity(),
        spectrum.get_standard_deviation(),
        spectrum.get_skewness(),
        spectrum.get_kurtosis(),
    ]
