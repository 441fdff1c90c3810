"""The part of a recording that a picture or page shows, with its sound, labels and spectrogram."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from palato.analysis.result import Analysis
from palato.formats.labels import Interval
from palato.frontends.spectra import power_spectra, windows
from palato.machine import spans
from palato.timebase import RATE

# A picture stays readable up to the first length; of a longer recording it shows the second, from the first speech on.
WHOLE_SECONDS, EXCERPT_SECONDS = 12.0, 6.0
_RANGE_DB = 60


@dataclass(frozen=True)
class Scene:
    """`start` to `end` of the `whole` analysis. `samples` begin at `start`; measured EPG may have none."""

    title: str
    whole: Analysis
    start: float
    end: float
    samples: np.ndarray | None
    phones: Sequence[Interval] = ()
    words: Sequence[Interval] = ()

    @property
    def analysis(self) -> Analysis:
        return self.whole.part(self.whole.frames_in(self.start, self.end))

    @property
    def is_excerpt(self) -> bool:
        return len(self.analysis) < len(self.whole)

    def visible(self, intervals: Sequence[Interval]) -> list[Interval]:
        return [each for each in intervals if each.end > self.start and each.start < self.end and each.label]


def extent(analysis: Analysis) -> tuple[float, float]:
    return float(analysis.times[0] - analysis.step / 2), analysis.end


def readable_window(analysis: Analysis) -> tuple[float, float]:
    start, end = extent(analysis)
    if end - start <= WHOLE_SECONDS:
        return start, end
    start = min(max(start, float(analysis.times[analysis.is_speech.argmax()]) - 0.2), end - EXCERPT_SECONDS)
    return start, start + EXCERPT_SECONDS


def excerpt(blocks: Iterable[np.ndarray], start: float, end: float) -> np.ndarray:
    """The samples between two times, with silence where there is no sound; reads no further than `end`."""
    samples, at = np.zeros(max(1, round((end - start) * RATE)), np.float32), -round(start * RATE)
    for block in blocks:
        piece = block[max(-at, 0) : max(len(samples) - at, 0)]
        samples[max(at, 0) : max(at, 0) + len(piece)] = piece
        if (at := at + len(block)) >= len(samples):
            break
    return samples


def spectrogram(samples: np.ndarray, hop: int) -> np.ndarray:
    """A broad-band spectrogram up to 8 kHz, uint8 (frames, 128), in which 255 is the strongest and 0 is 60 dB lower."""
    cuts = windows(np.diff(samples, prepend=samples[:1]), 128, hop)
    levels = np.concatenate(
        [np.log10(power_spectra(cuts[part], 256)[:, :128] + 1e-14) for part in spans(len(cuts), 8192)]
    )
    top = max(float(np.percentile(levels.max(axis=1), 99)), -6)
    return (np.clip((levels - top) * (10 / _RANGE_DB) + 1, 0, 1) * 255).astype(np.uint8)
