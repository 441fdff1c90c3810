"""The acoustic columns of the phone table and of the tracks. `docs/study.md` defines them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from palato.acoustics import praat
from palato.formats.audio import Audio
from palato.formats.labels import Interval
from palato.phones.alphabets import Phone, is_pause

_MOMENTS = ("spectral_centroid_hz", "spectral_sd_hz", "spectral_skewness", "spectral_kurtosis")
_CONTOURS = ("intensity_db", "f0_hz", "f1_hz", "f2_hz", "f3_hz")
_SETTINGS = ("formant_ceiling_hz", "sample_rate_hz")
MEASURES = (*_MOMENTS, *(f"{name}_{kind}" for name in _CONTOURS for kind in ("mean", "mid")), "intensity_dip_db")
COLUMNS = (*MEASURES, *_SETTINGS)
TRACK_COLUMNS = (*_MOMENTS, *_CONTOURS)

_TRACK_WINDOW_SECONDS = 0.02
_TOUCHING_SECONDS = 0.02  # The gap across which two labels still count as neighbours.
# A longer recording is analysed in stretches of this length, with a margin for Praat's windows and pitch path.
_STRETCH_SECONDS, _MARGIN_SECONDS = 60.0, 1.0


@dataclass(frozen=True)
class PhoneAcoustics:
    """`rows` is (intervals, `COLUMNS`) and `tracks` (intervals, points, `TRACK_COLUMNS`). NaN is an empty cell."""

    rows: np.ndarray
    tracks: np.ndarray


def measure_phones(
    sound: Audio, intervals: Sequence[Interval], phones: Sequence[Phone | None], ceiling: float, points: int = 0
) -> PhoneAcoustics:
    """Measure one speaker's intervals, which are in order of time. `phones` are their meanings, where known.

    Tracks have `points` evenly spaced points from each start to each end. Pauses, intervals outside the sound and
    intervals of over a minute get no values.
    """
    values = {name: np.full(len(intervals), np.nan) for name in (*COLUMNS, "lowest", "highest")}
    tracks = np.full((len(intervals), points, len(TRACK_COLUMNS)), np.nan)
    for numbers, samples, offset in _stretches(sound, intervals):
        stretch = _Stretch(samples, sound.rate, offset, ceiling)
        for number in numbers:
            start, end, _ = intervals[number]
            has_formants = _is_sonorant(phones[number])
            for name, value in stretch.summary(start, end, has_formants).items():
                values[name][number] = value
            if points:
                tracks[number] = stretch.track(np.linspace(start, end, points), has_formants)
    values["intensity_dip_db"] = _dips(intervals, phones, values["lowest"], values["highest"])
    values["formant_ceiling_hz"][:], values["sample_rate_hz"][:] = ceiling, sound.rate
    return PhoneAcoustics(np.stack([values[name] for name in COLUMNS], axis=1), tracks)


def _is_sonorant(phone: Phone | None) -> bool:
    """The peaks that Burg's method finds in a stop or a fricative are no formants. An unknown label keeps them."""
    return phone is None or phone.features.get("sonorant") != 0


def _is_consonant(phone: Phone | None) -> bool:
    return phone is not None and bool(phone.segments) and not any("vowel" in segment for segment in phone.segments)


class _Stretch:
    """Praat's analyses of a part of the recording that begins at `offset` seconds."""

    def __init__(self, samples: np.ndarray, rate: int, offset: float, ceiling: float) -> None:
        self.sound = praat.as_sound(samples, rate, offset)
        self.intensity = praat.intensity(self.sound)
        self.pitch = praat.pitch(self.sound)
        self.formants = praat.formants(self.sound, ceiling)

    def _contours(self, has_formants: bool) -> dict[str, praat.Contour]:
        formants = self.formants if has_formants else []
        return dict(zip(_CONTOURS, [self.intensity, self.pitch, *formants], strict=False))

    def summary(self, start: float, end: float, has_formants: bool) -> dict[str, float]:
        quarter = (end - start) / 4
        found = dict(zip(_MOMENTS, praat.moments(self.sound, start + quarter, end - quarter), strict=True))
        for name, contour in self._contours(has_formants).items():
            found[f"{name}_mean"] = contour.mean(start, end)
            found[f"{name}_mid"] = contour.at(np.array([(start + end) / 2]))[0]
        levels = self.intensity.within(start, end)
        if len(levels):
            found["lowest"], found["highest"] = levels.min(), levels.max()
        return found

    def track(self, times: np.ndarray, has_formants: bool) -> np.ndarray:
        half = _TRACK_WINDOW_SECONDS / 2
        points = np.full((len(times), len(TRACK_COLUMNS)), np.nan)
        points[:, : len(_MOMENTS)] = [praat.moments(self.sound, time - half, time + half) for time in times]
        for name, contour in self._contours(has_formants).items():
            points[:, TRACK_COLUMNS.index(name)] = contour.at(times)
        return points


def _stretches(sound: Audio, intervals: Sequence[Interval]) -> Iterator[tuple[list[int], np.ndarray, float]]:
    """The numbers of the intervals that start in each stretch, its samples and its start, read in one pass."""
    groups: dict[int, list[int]] = {}
    for number, (start, end, label) in enumerate(intervals):
        if not is_pause(label) and end - start <= _STRETCH_SECONDS:
            groups.setdefault(int(max(start, 0) // _STRETCH_SECONDS), []).append(number)
    blocks, held, held_from = sound.original_blocks(), np.zeros(0, np.float32), 0
    for place, numbers in sorted(groups.items()):
        end = max((place + 1) * _STRETCH_SECONDS, *(intervals[number].end for number in numbers))
        first = round(max(place * _STRETCH_SECONDS - _MARGIN_SECONDS, 0) * sound.rate)
        stop = round((end + _MARGIN_SECONDS) * sound.rate)
        pieces, reached = [held[first - held_from :]], held_from + len(held)
        while reached < stop and (block := next(blocks, None)) is not None:
            pieces.append(block[max(first - reached, 0) :])
            reached += len(block)
        held, held_from = np.concatenate(pieces), first
        if len(held):
            yield numbers, held[: stop - first], first / sound.rate


def _dips(
    intervals: Sequence[Interval], phones: Sequence[Phone | None], lowest: np.ndarray, highest: np.ndarray
) -> np.ndarray:
    """How far each consonant's lowest intensity lies under the mean of its neighbours' highest; a pause has none."""
    dips = np.full(len(intervals), np.nan)
    for number, interval in enumerate(intervals):
        peaks = []
        if number > 0 and interval.start - intervals[number - 1].end < _TOUCHING_SECONDS:
            peaks.append(highest[number - 1])
        if number + 1 < len(intervals) and intervals[number + 1].start - interval.end < _TOUCHING_SECONDS:
            peaks.append(highest[number + 1])
        if _is_consonant(phones[number]) and np.isfinite(peaks).any():
            dips[number] = np.nanmean(peaks) - lowest[number]
    return dips
