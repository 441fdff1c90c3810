"""The named parts of an analysis: what one head of a model says of every frame, or what was measured."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from palato.model.head import probability


@dataclass(frozen=True, eq=False)
class Part(Mapping[str, np.ndarray]):
    """Named columns over the frames. `part["nasal"]` is the probability of +, of shape (frames,).

    Attributes:
        names: The columns, in order. A part that the model lacks has none, and is false.
        log_odds: (frames, names). They are infinite for measured contact.
    """

    names: tuple[str, ...]
    log_odds: np.ndarray = field(repr=False)

    @classmethod
    def absent(cls, frames: int) -> "Part":
        return cls((), np.zeros((frames, 0), np.float32))

    @classmethod
    def from_probabilities(cls, names: tuple[str, ...], shares: np.ndarray) -> "Part":
        shares = shares.astype(np.float32)
        with np.errstate(divide="ignore"):
            return cls(names, np.log(shares) - np.log1p(-shares))

    @property
    def probabilities(self) -> np.ndarray:
        """The whole matrix, float32 (frames, names)."""
        return probability(self.log_odds)

    def log_odds_of(self, name: str) -> np.ndarray:
        if name not in self.names:
            raise KeyError(name)
        return self.log_odds[:, self.names.index(name)]

    def cut(self, frames: slice) -> "Part":
        return Part(self.names, self.log_odds[frames])

    def __getitem__(self, name: str) -> np.ndarray:
        return probability(self.log_odds_of(name))

    def __contains__(self, name: object) -> bool:
        return name in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)
