"""The part of a recording that a picture or page shows, with its sound, labels and spectrogram."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from palato.analysis.result import Analysis
from palato.analysis.tiers import GIVEN
from palato.formats.labels import Interval
from palato.frontends.spectra import power_spectra, windows
from palato.machine import spans
from palato.phones.alphabets import is_pause
from palato.timebase import RATE

# A picture stays readable up to the first length; of a longer recording it shows the second, from the first speech on.
WHOLE_SECONDS, EXCERPT_SECONDS = 12.0, 6.0
_LEAD_IN_SECONDS = 0.2
_RANGE_DB = 60
_WINDOW, _BINS, _FRAMES_AT_ONCE = 128, 128, 8192  # A window of 8 ms shows formants, not harmonics.
_FAINTEST_TOP_DB = -60  # So that silence stays white.
# Among phones these mark a pause, but among words they are what somebody said.
_SPOKEN_WORDS = ("silence", "pause", "breath")


class ShownTier(NamedTuple):
    """One speaker's labels, without pauses. `kind` is "words" or "phones", and `source` is empty for a user's own."""

    name: str
    kind: str
    intervals: list[Interval]
    speaker: str
    source: str


def spoken_words(intervals: Iterable[Interval]) -> list[Interval]:
    return [each for each in intervals if each.label.strip().casefold() in _SPOKEN_WORDS or not is_pause(each.label)]


@dataclass(frozen=True)
class Scene:
    """`start` to `end` of the `whole` analysis. `samples` begin at `start`; measured EPG may have none."""

    title: str
    whole: Analysis
    start: float
    end: float
    samples: np.ndarray | None

    @property
    def analysis(self) -> Analysis:
        return self.whole.part(self.whole.frames_in(self.start, self.end))

    @property
    def is_excerpt(self) -> bool:
        return len(self.analysis) < len(self.whole)

    @property
    def tiers(self) -> list[ShownTier]:
        """The words and the phones of each speaker who has some in this scene."""
        shown = []
        for analysis in (self.whole, *self.whole.other_channels):
            source = "" if analysis.tiers.source == GIVEN else analysis.tiers.source
            for speech in analysis.tiers.speech:
                phones = [each for each in speech.phones if not is_pause(each.label)]
                for kind, intervals in (("words", spoken_words(speech.words)), ("phones", phones)):
                    name = f"{speech.speaker}: {kind}" if speech.speaker else kind
                    if source:
                        name += f" ({source})"
                    if visible := self.visible(intervals):
                        shown.append(ShownTier(name, kind, visible, speech.speaker, source))
        return shown

    def visible(self, intervals: Sequence[Interval]) -> list[Interval]:
        return [each for each in intervals if each.end > self.start and each.start < self.end and each.label]


def extent(analysis: Analysis) -> tuple[float, float]:
    return float(analysis.times[0] - analysis.step / 2), analysis.end


def readable_window(analysis: Analysis) -> tuple[float, float]:
    start, end = extent(analysis)
    if end - start <= WHOLE_SECONDS:
        return start, end
    start = min(
        max(start, float(analysis.times[analysis.is_speech.argmax()]) - _LEAD_IN_SECONDS), end - EXCERPT_SECONDS
    )
    return start, start + EXCERPT_SECONDS


def excerpt(blocks: Iterable[np.ndarray], start: float, end: float, rate: int = RATE) -> np.ndarray:
    """The samples between two times, with silence where there is no sound; reads no further than `end`."""
    samples, at = np.zeros(max(1, round((end - start) * rate)), np.float32), -round(start * rate)
    for block in blocks:
        piece = block[max(-at, 0) : max(len(samples) - at, 0)]
        samples[max(at, 0) : max(at, 0) + len(piece)] = piece
        if (at := at + len(block)) >= len(samples):
            break
    return samples


def spectrogram(samples: np.ndarray, hop: int) -> np.ndarray:
    """A broad-band spectrogram up to 8 kHz, uint8 (frames, 128), in which 255 is the strongest and 0 is 60 dB lower."""
    cuts = windows(np.diff(samples, prepend=samples[:1]), _WINDOW, hop)
    powers = (power_spectra(cuts[part], 2 * _BINS)[:, :_BINS] for part in spans(len(cuts), _FRAMES_AT_ONCE))
    levels = np.concatenate([10 * np.log10(power + 1e-14) for power in powers])
    top = max(float(np.percentile(levels.max(axis=1), 99)), _FAINTEST_TOP_DB)
    return (np.clip((levels - top) / _RANGE_DB + 1, 0, 1) * 255).astype(np.uint8)
