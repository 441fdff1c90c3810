"""Fitted machines and their prediction."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from palato.machine import spans
from palato.svm.kernels import Kernel


@dataclass(frozen=True)
class Machines:
    """`K(x, vectors) @ weights + intercepts` for all targets at once.

    `vectors` is (support vectors, inputs) and `weights` (support vectors, targets). The type of `weights` is the
    precision that the fit needed, and prediction keeps it.
    """

    kernel: Kernel
    vectors: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray

    @cached_property
    def _prepared(self) -> tuple[np.ndarray, np.ndarray]:
        origin = self.kernel.origin(self.vectors) if self.kernel.name == "rbf" else np.zeros(self.vectors.shape[1])
        return origin, self.kernel.right(self.kernel.left(self.vectors, origin, self.weights.dtype))

    @cached_property
    def hyperplanes(self) -> np.ndarray:
        """For the linear kernel, the weight of each input: (inputs, targets)."""
        return self.vectors.T.astype(np.float64) @ self.weights

    def decide(self, X: np.ndarray) -> np.ndarray:
        """Decision values (frames, targets)."""
        values = np.tile(self.intercepts.astype(np.float64), (len(X), 1))
        if not len(self.vectors):
            return values
        for part in spans(len(X), 32768):
            if self.kernel.name == "linear":
                values[part] += X[part] @ self.hyperplanes
            else:
                origin, right = self._prepared
                values[part] += self.kernel.product(self.kernel.left(X[part], origin, right.dtype), right, self.weights)
        return values
