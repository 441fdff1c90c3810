"""The 2006 paper's front end: cepstra, formants and pitch, measured by Praat in windows of 25 ms every 10 ms."""

import threading
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from palato.frontends.base import FrontEnd
from palato.timebase import RATE, frame_count, frame_times, interpolate, nearest_frame

_WINDOW, _STEP = 0.025, 0.01
_PADDING = 800  # Samples of silence at each end, so that Praat has frames at the edges and takes the shortest clip.
_CEILING = 5500.0
_PRAAT = threading.Lock()  # Praat's state is global.


def _difference(values: np.ndarray) -> np.ndarray:
    padded = np.pad(values, ((1, 1), (0, 0)), mode="edge")
    return (padded[2:] - padded[:-2]) / 2


@dataclass(frozen=True)
class PraatDescriptors(FrontEnd):
    """12 MFCCs with first and second differences, F1 to F5, their differences and bandwidths, and f0: 52 numbers.

    `distances` adds F3-F2, F2-F1 and F1-f0. An unvoiced frame has f0 = 0, and a formant that Praat does not find
    stands at the ceiling of 5500 Hz with a bandwidth of 1000 Hz.
    """

    name: ClassVar[str] = "praat"
    wording: ClassVar[str] = "Praat's cepstra, formants and pitch (after Macek, Geumann and Carson-Berndsen, 2006)"
    is_local: ClassVar[bool] = False
    holds_interpreter: ClassVar[bool] = True
    distances: bool = True

    @property
    def context(self) -> tuple[float, float]:
        return 0.2, 0.2

    @property
    def width(self) -> int:
        return 55 if self.distances else 52

    def rows(self, samples: np.ndarray, frames: slice) -> np.ndarray:
        import parselmouth

        count = frame_count(len(samples), self.hop)
        times = frame_times(count, _STEP) + _PADDING / RATE
        with _PRAAT:
            # Praat centres its frames in the sound. At this length they fall on ours.
            sound = parselmouth.Sound(
                np.pad(samples, (_PADDING, _PADDING + 160))[: 160 * count + 2 * _PADDING].astype(float), RATE
            )
            mfcc = sound.to_mfcc(number_of_coefficients=12, window_length=_WINDOW, time_step=_STEP)
            cepstra = interpolate(mfcc.to_array()[1:].T, (times - mfcc.x1) / _STEP)
            formants, bandwidths = _formants(sound, times)
            pitch = sound.to_pitch(time_step=_STEP)
            f0 = pitch.selected_array["frequency"][nearest_frame(pitch.xs(), times), None]
        columns = [
            cepstra,
            _difference(cepstra),
            _difference(_difference(cepstra)),
            formants,
            _difference(formants),
            bandwidths,
            f0,
        ]
        if self.distances:
            columns.append(formants[:, 2::-1] - np.c_[formants[:, 1::-1], f0])
        return np.hstack(columns)[frames].astype(np.float32)


def _formants(sound: Any, times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    track = sound.to_formant_burg(
        time_step=_STEP, max_number_of_formants=5, maximum_formant=_CEILING, window_length=_WINDOW
    )
    frequencies, bandwidths = (
        np.array([[query(number, time) for number in range(1, 6)] for time in times.tolist()])
        for query in (track.get_value_at_time, track.get_bandwidth_at_time)
    )
    return np.nan_to_num(frequencies, nan=_CEILING), np.nan_to_num(bandwidths, nan=1000.0)
