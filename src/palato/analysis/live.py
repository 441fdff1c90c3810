"""Analysis of a voice as it arrives."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from palato.analysis import from_rows
from palato.analysis.result import Analysis
from palato.errors import PalatoError
from palato.formats.audio import RATES, Resampler, as_floats
from palato.frontends.blocks import Clip
from palato.machine import serial_blas
from palato.model.loading import ModelSource, load_model, with_speech
from palato.timebase import RATE


class Stream:
    """Push mono samples at `rate` Hz in pieces of any size, and get the frames that each piece completes.

    `delay` is the sound, in seconds, that must follow a frame before it is given out.
    """

    def __init__(self, rate: float, model: ModelSource | Sequence[ModelSource] = "light") -> None:
        self.model = with_speech(load_model(model))
        if not all(front_end.is_local for front_end in self.model.front_ends):
            raise PalatoError(f"the model {self.model.name} needs seconds of sound at once; stream with `light`")
        if not RATES[0] <= rate <= RATES[1]:
            raise PalatoError(f"a sampling rate of {rate} Hz is outside {RATES[0]} to {RATES[1]} Hz")
        self._resampler, self._cutter = Resampler(rate, quick=True), self.model.cutter(is_live=True)
        self._count = 0
        self.delay = self._cutter.ahead / RATE

    def push(self, samples: ArrayLike) -> Analysis:
        values = as_floats(samples)
        if values.ndim != 1 or not (np.abs(values) < 1e12).all():
            raise PalatoError("a stream takes one channel of finite samples")
        return self._frames(self._cutter.push(self._resampler.push(np.ascontiguousarray(values))))

    def finish(self) -> Analysis:
        """The frames that were waiting for more sound."""
        clips = [*self._cutter.push(self._resampler.finish()), self._cutter.finish()]
        return self._frames(clip for clip in clips if len(clip.samples))

    def _frames(self, clips: Iterable[Clip]) -> Analysis:
        with serial_blas():
            rows = np.concatenate(
                [np.zeros((0, len(self.model.targets) + 1), np.float32), *map(self.model.compute, clips)]
            )
        times = (self._count + np.arange(len(rows)) + 0.5) * self.model.step
        self._count += len(rows)
        return from_rows(rows, times, self.model)
