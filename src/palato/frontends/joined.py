"""Several front ends as one, with their rows side by side."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from palato.errors import PalatoError
from palato.frontends.base import FrontEnd


@dataclass(frozen=True)
class Joined(FrontEnd):
    """Each member hears the context of the one that needs the most."""

    name: ClassVar[str] = "joined"
    members: tuple[FrontEnd, ...]

    def __post_init__(self) -> None:
        if len({member.hop for member in self.members}) != 1:
            raise PalatoError("front ends can only be joined if their frames have the same step")

    @property
    def wording(self) -> str:  # type: ignore[override]
        return " and ".join(dict.fromkeys(member.wording for member in self.members))

    @property
    def is_local(self) -> bool:  # type: ignore[override]
        return all(member.is_local for member in self.members)

    @property
    def hop(self) -> int:
        return self.members[0].hop

    @property
    def context(self) -> tuple[float, float]:
        behind, ahead = zip(*(member.context for member in self.members), strict=True)
        return max(behind), max(ahead)

    @property
    def width(self) -> int:
        return sum(self.parts)

    @property
    def parts(self) -> tuple[int, ...]:
        return tuple(width for member in self.members for width in member.parts)

    def prepare(self) -> None:
        for member in self.members:
            member.prepare()

    def rows(self, samples: np.ndarray, frames: slice) -> np.ndarray:
        return np.hstack([member.rows(samples, frames) for member in self.members])
