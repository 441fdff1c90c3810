"""A stream of sound as overlapping clips, and the rows computed from these as one seamless stream again.

Whole files, three-hour files and a live microphone all take this path.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from palato.frontends.base import FrontEnd
from palato.frontends.spectra import leading_silence
from palato.machine import threaded
from palato.timebase import RATE, frame_count

# Every front end's hop divides this many samples, and clips start on multiples of it.
GRAIN = 320
_BLOCK, _FADE = 10 * RATE, 10 * GRAIN
# A file's blocks wait for this many samples more, so that they do not depend on the model or end in a scrap.
_FILE_RESERVE = 2 * RATE


def whole_grains(seconds: float) -> int:
    """Samples in at least `seconds`."""
    return math.ceil(round(seconds * RATE / GRAIN, 6)) * GRAIN


@dataclass(frozen=True)
class Clip:
    """Sound with context around the part that is wanted, `start` to `stop`; all three count from the same sample."""

    samples: np.ndarray
    start: int
    stop: int
    is_last: bool
    is_live: bool = False

    def frames(self, hop: int) -> slice:
        return slice(
            self.start // hop, frame_count(self.stop, hop) if self.stop == len(self.samples) else self.stop // hop
        )

    def widened(self, samples: int) -> "Clip":
        return replace(self, start=max(self.start - samples, 0), stop=min(self.stop + samples, len(self.samples)))

    def rows(self, front_end: FrontEnd) -> np.ndarray:
        """The front end's rows for the wanted part. It hears only its own context, whatever others need."""
        behind, ahead = map(whole_grains, front_end.context if self.is_live else front_end.file_context)
        first = max(self.start - behind, 0)
        heard = self.samples[first : self.stop + ahead]
        if not len(heard):
            heard = np.zeros(1, np.float32)
        wanted, skipped = self.frames(front_end.hop), first // front_end.hop
        centred = heard - np.float32(heard.mean(dtype=np.float64))
        return front_end.rows(centred, slice(wanted.start - skipped, wanted.stop - skipped))


class Cutter:
    """Cuts pushed sound into clips. A file's neighbours share `2 * fade` samples of their wanted parts.

    Live, a clip is cut as soon as `live_step` samples of it are ready.
    """

    def __init__(self, behind: int, ahead: int, *, is_live: bool = False) -> None:
        self.behind, self.ahead, self.is_live = behind, ahead, is_live
        self.fade = 0 if is_live else _FADE
        self.live_step = GRAIN
        self.held = np.zeros(0, np.float32)
        self.done = 0  # Where the next block begins, in `held`.

    def push(self, samples: np.ndarray) -> Iterator[Clip]:
        self.held = np.concatenate([self.held, samples])
        reserve = self.ahead if self.is_live else max(_FILE_RESERVE, self.fade + self.ahead)
        while size := self._next_size(len(self.held) - self.done - reserve):
            stop = self.done + size
            yield self._clip(self.held[: stop + reserve], stop + self.fade, is_last=False)
            dropped = max(stop - self.fade - self.behind, 0)
            self.held, self.done = self.held[dropped:], stop - dropped

    def _next_size(self, ready: int) -> int:
        """The samples of the next block, or 0 if too few are ready."""
        if self.is_live:
            return min(ready // GRAIN * GRAIN, _BLOCK) if ready >= self.live_step else 0
        size = _BLOCK
        if not self.done:  # The first block counts from the first sound, so a lead-in moves no cut.
            size += leading_silence(self.held[:_BLOCK]) // GRAIN * GRAIN
        return size if ready >= size else 0

    def _clip(self, samples: np.ndarray, stop: int, *, is_last: bool) -> Clip:
        return Clip(samples, max(self.done - self.fade, 0), stop, is_last, self.is_live)

    def finish(self) -> Clip:
        return self._clip(self.held, len(self.held), is_last=True)

    def clips(self, blocks: Iterable[np.ndarray]) -> Iterator[Clip]:
        for samples in blocks:
            yield from self.push(samples)
        yield self.finish()


def stream(
    compute: Callable[[Clip], np.ndarray], cutter: Cutter, blocks: Iterable[np.ndarray], hop: int
) -> Iterator[np.ndarray]:
    """`compute` over all clips on all cores, with the rows that neighbours share cross-faded."""
    shared = 2 * cutter.fade // hop
    ramp = ((np.arange(shared, dtype=np.float32) + 0.5) / shared)[:, None]
    tail = None
    for rows, is_last in threaded(lambda clip: (compute(clip), clip.is_last), cutter.clips(blocks), ahead=2):
        if tail is not None:
            rows[:shared] = tail + ramp * (rows[:shared] - tail)
        tail = rows[-shared:]
        yield rows if is_last else rows[:-shared]


def context_of(front_ends: Sequence[FrontEnd]) -> tuple[int, int]:
    """Samples that these front ends need behind a frame and ahead of it, live. A file needs no more behind."""
    behind, ahead = (max(map(whole_grains, side)) for side in zip(*(f.context for f in front_ends), strict=True))
    return behind, ahead


def all_rows(front_end: FrontEnd, samples: np.ndarray) -> np.ndarray:
    """Rows (frames, width) of a whole recording."""
    cutter = Cutter(*context_of([front_end]))
    return np.concatenate(list(stream(lambda clip: clip.rows(front_end), cutter, [samples], front_end.hop)))
