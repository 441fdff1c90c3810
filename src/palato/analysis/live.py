"""Analysis of a voice as it arrives."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from palato.analysis import from_rows
from palato.analysis.result import Analysis
from palato.errors import PalatoError
from palato.formats.audio import RATES, Resampler, as_floats
from palato.frontends.blocks import GRAIN, Clip, whole_grains
from palato.machine import serial_blas
from palato.model.loading import ModelSource, load_model, with_speech
from palato.timebase import RATE

_LOUDEST = 1e12  # Far beyond any scale of samples; the power of louder ones would overflow.


class Stream:
    """Analyse a voice while it is being recorded.

    Args:
        rate: The samples' rate, in Hz.
        model: As for `analyze`. `light` gives frames every 20 ms; `default` and other models on the speech encoder give
            them every 60 ms.

    Attributes:
        delay: The most sound, in seconds, that must follow a frame before it is given out.

    Example:
        >>> import numpy as np, palato
        >>> stream = palato.Stream(16_000)
        >>> pieces = [stream.push(np.zeros(320)) for _ in range(50)]
        >>> sum(map(len, [*pieces, stream.finish()]))
        100
    """

    def __init__(self, rate: float, model: ModelSource | Sequence[ModelSource] = "light") -> None:
        self.model = with_speech(load_model(model))
        if not all(front_end.is_local for front_end in self.model.front_ends):
            raise PalatoError(
                f"the model {self.model.name} needs seconds of sound at once; stream with `default` or `light`"
            )
        if not RATES[0] <= rate <= RATES[1]:
            raise PalatoError(f"a sampling rate of {rate} Hz is outside {RATES[0]} to {RATES[1]} Hz")
        self.model.prepare()
        self._resampler, self._cutter = Resampler(rate, quick=True), self.model.cutter(is_live=True)
        self._cutter.live_step = max(whole_grains(front_end.live_step) for front_end in self.model.front_ends)
        self._count = 0
        self.delay = (self._cutter.ahead + self._cutter.live_step - GRAIN) / RATE

    def push(self, samples: ArrayLike) -> Analysis:
        """Take more sound.

        Args:
            samples: (samples,) of one channel, in a piece of any size.

        Returns:
            The frames that this piece completes, which may be none. Their times count from the stream's start, and
            their `evidence` tells which sound was heard.
        """
        values = as_floats(samples)
        if values.ndim != 1 or not (np.abs(values) < _LOUDEST).all():
            raise PalatoError("a stream takes one channel of finite samples")
        return self._frames(self._cutter.push(self._resampler.push(np.ascontiguousarray(values))))

    def finish(self) -> Analysis:
        """The frames that were waiting for more sound."""
        clips = [*self._cutter.push(self._resampler.finish()), self._cutter.finish()]
        return self._frames(clip for clip in clips if len(clip.samples))

    def _frames(self, clips: Iterable[Clip]) -> Analysis:
        no_rows = np.zeros((0, len(self.model.targets) + 1), np.float32)
        with serial_blas():
            rows = np.concatenate([no_rows, *map(self.model.compute, clips)])
        times = (self._count + np.arange(len(rows)) + 0.5) * self.model.step
        self._count += len(rows)
        return from_rows(rows, times, self.model)
