"""What every front end declares."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from palato.timebase import RATE


@dataclass(frozen=True)
class FrontEnd(ABC):
    """Its fields are its settings, as recipes and model files give them. Equal front ends are computed once."""

    name: ClassVar[str]
    # What the machines are applied to, for a methods section.
    wording: ClassVar[str]
    # Whether a frame's row is settled once `ahead` seconds of sound have followed it, as live use needs.
    is_local: ClassVar[bool] = True
    # Whether it keeps Python's lock while it works, so that only processes can share the work.
    holds_interpreter: ClassVar[bool] = False
    # Live, a frame's whole context is computed anew at each step, so a costly front end takes longer ones (seconds).
    live_step: ClassVar[float] = 0.02

    @property
    def hop(self) -> int:
        """Samples from one frame to the next."""
        return 160

    @property
    def step(self) -> float:
        return self.hop / RATE

    @property
    @abstractmethod
    def context(self) -> tuple[float, float]:
        """Seconds of sound that a frame needs behind it and ahead of it."""

    @property
    def file_context(self) -> tuple[float, float]:
        """The same for a recording's blocks, which also overlap by their cross-fade."""
        return self.context

    @property
    @abstractmethod
    def width(self) -> int:
        """Numbers in a row."""

    @property
    def parts(self) -> tuple[int, ...]:
        """The widths of a row's parts. Standardised for a kernel, each part weighs the same, however wide it is."""
        return (self.width,)

    def prepare(self) -> None:  # noqa: B027
        """Get what `rows` needs from outside, or raise."""

    @abstractmethod
    def rows(self, samples: np.ndarray, frames: slice) -> np.ndarray:
        """Float32 (frames, width) for the given frames of a clip of a few seconds."""
