"""What the solvers are asked: labels and penalties for many targets over the same frames."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

# Told the share of the work that is done, from 0 to 1.
Progress = Callable[[float], None]


@dataclass(frozen=True)
class Problem:
    """`signs` is int8 (targets, frames): +1, -1, or 0 where a target does not apply.

    `costs` is (targets, 2): C-, C+. A frame's penalty is that times its entry of `weights` (frames,).
    """

    signs: np.ndarray
    costs: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, Y: np.ndarray, C: float) -> "Problem":
        """From `Y` (frames, targets) of 0, 1 and NaN."""
        signs = np.ascontiguousarray(((Y == 1).view(np.int8) - (Y == 0).view(np.int8)).T)
        return cls(signs, np.full((len(signs), 2), float(C)), np.ones(len(Y)))

    def balanced(self, power: float = 1.0) -> "Problem":
        """Each class weighted by `(frames / (2 * its frames)) ** power`; 1 is scikit-learn's "balanced"."""
        counts = np.stack([(self.signs < 0).sum(axis=1), (self.signs > 0).sum(axis=1)], axis=1)
        return self.scaled((counts.sum(axis=1, keepdims=True) / (2 * np.maximum(counts, 1))) ** power)

    def scaled(self, factors: np.ndarray) -> "Problem":
        """Costs times factors: (targets, 1) for each target, or (2,) for each class."""
        return replace(self, costs=self.costs * factors)

    def weighted(self, weights: np.ndarray) -> "Problem":
        """Each frame's penalty times its weight. No target applies to a frame whose weight is not positive."""
        counts = weights > 0
        usual = weights[counts].mean()  # It goes into the costs, by which the solvers judge the precision they need.
        return Problem(self.signs * counts, self.costs * usual, self.weights * np.where(counts, weights / usual, 0))

    def __len__(self) -> int:
        return len(self.signs)

    def only(self, targets: np.ndarray) -> "Problem":
        return Problem(self.signs[targets], self.costs[targets], self.weights)

    def bounds(self, target: int, frames: np.ndarray | slice = slice(None)) -> tuple[np.ndarray, np.ndarray]:
        """The box of `beta = y * alpha`, which is [0, 0] where the target does not apply."""
        signs, (negative, positive) = self.signs[target, frames], self.costs[target]
        weights = self.weights[frames]
        return np.where(signs < 0, -negative * weights, 0), np.where(signs > 0, positive * weights, 0)

    def constants(self) -> np.ndarray:
        """The decision value of each target that lacks a class: its one class, or -1 without any.

        NaN for the others.
        """
        negative = (self.signs < 0).any(axis=1) & (self.costs[:, 0] > 0)
        positive = (self.signs > 0).any(axis=1) & (self.costs[:, 1] > 0)
        return np.where(negative & positive, np.nan, np.where(positive, 1.0, -1.0))

    def distinct(self) -> tuple[np.ndarray, np.ndarray]:
        """The targets that need solving, and for every target its twin among them (-1 for a constant one)."""
        seen: dict[bytes, int] = {}
        twins = np.full(len(self), -1)
        first: list[int] = []
        for target in np.flatnonzero(np.isnan(self.constants())):
            twins[target] = seen.setdefault(self.signs[target].tobytes() + self.costs[target].tobytes(), len(seen))
            if len(seen) > len(first):
                first.append(int(target))
        return np.array(first, dtype=int), twins
