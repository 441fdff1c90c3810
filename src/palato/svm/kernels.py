"""LIBSVM's four kernels, each as one matrix product followed by one function of its entries."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from palato.machine import spans, threaded

KERNELS = ("linear", "poly", "rbf", "sigmoid")
# A tile of this shape stays in the cache between the product and the function.
TILE_ROWS, TILE_COLUMNS = 512, 1024
# Lower exponents lead to subnormal float32, on which processors are many times slower.
LOWEST_EXPONENT = -69.0


@dataclass(frozen=True)
class Kernel:
    """`name`, `gamma`, `degree` and `coef0` as in `sklearn.svm.SVC`."""

    name: str = "rbf"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def origin(self, X: np.ndarray) -> np.ndarray:
        """The point to measure inputs from: their mean where that leaves the machines the same and saves digits."""
        return X.mean(axis=0, dtype=np.float64) if self.name in ("rbf", "linear") else np.zeros(X.shape[1])

    def left(self, X: np.ndarray, origin: np.ndarray, dtype: DTypeLike) -> np.ndarray:
        """Inputs (n, d) as (n, d + 2), so that `left @ right.T` is the argument of the kernel's function."""
        rows = np.empty((len(X), X.shape[1] + 2), dtype)
        for part in spans(len(X), 2048):
            centred = X[part] - origin
            rows[part, :-2] = centred
            rows[part, -2] = np.einsum("ij,ij->i", centred, centred) if self.name == "rbf" else 0
        rows[:, -1] = 1
        return rows

    def right(self, left: np.ndarray) -> np.ndarray:
        """The other side of the product, from rows of `left`."""
        if self.name == "rbf":
            rows = left * left.dtype.type(2 * self.gamma)
            rows[:, -2], rows[:, -1] = -self.gamma, left[:, -2] * -self.gamma
            return rows
        rows = left * left.dtype.type(1.0 if self.name == "linear" else self.gamma)
        rows[:, -1] = 0.0 if self.name == "linear" else self.coef0
        return rows

    def block(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        """Kernel values, shape (len(left), len(right))."""
        values = left @ right.T
        if self.name == "rbf" and values.size:
            reach = math.sqrt(left[:, -2].max() * -right[0, -2]) + math.sqrt(-right[:, -1].min())
            if -(reach**2) < LOWEST_EXPONENT:
                np.clip(values, LOWEST_EXPONENT, 0, out=values)
        return self._function(values)

    def diagonal(self, left: np.ndarray) -> np.ndarray:
        """The kernel of each row with itself."""
        if self.name == "rbf":
            return np.ones(len(left), left.dtype)
        return self._function(np.einsum("ij,ij->i", left, self.right(left)))

    def _function(self, values: np.ndarray) -> np.ndarray:
        if self.name == "rbf":
            np.exp(values, out=values)  # NumPy's exp2 is vectorised only on processors with AVX-512.
        elif self.name == "sigmoid":
            np.tanh(values, out=values)
        elif self.name == "poly" and self.degree == 0:
            values.fill(1)
        elif self.name == "poly":
            base = values.copy()
            for _ in range(self.degree - 1):
                values *= base
        return values

    def product(self, left: np.ndarray, right: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """`K(left, right) @ weights` in float64, a tile at a time on all cores. `weights` is (len(right), targets)."""
        result = np.zeros((len(left), weights.shape[1]))
        weights = weights.astype(left.dtype, copy=False)

        def fill(rows: slice) -> None:
            for columns in spans(len(right), TILE_COLUMNS):
                result[rows] += self.block(left[rows], right[columns]) @ weights[columns]

        # Against few support vectors a tile grows taller, or handing it to a thread would cost more than it does.
        for _ in threaded(fill, spans(len(left), max(TILE_ROWS, 2**17 // max(len(right), 16)))):
            pass
        return result
