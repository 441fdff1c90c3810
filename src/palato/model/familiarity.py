"""How far a frame lies from the training data: its distance to the nearest of a few hundred centres of that data."""

from dataclasses import dataclass

import numpy as np

_DIRECTIONS, _CENTRES, _STEPS = 48, 256, 8
_USUAL = 95  # The percentile of held-out speech that is given the distance 1.


def _squared_distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Less each point's own squared length."""
    return np.einsum("ij,ij->i", centres, centres) - 2 * (points @ centres.T)


@dataclass(frozen=True)
class Familiarity:
    """`centres` lie in the span of the leading principal `directions`; what lies outside that span counts whole."""

    directions: np.ndarray
    centres: np.ndarray
    unit: float = 1.0

    def distance(self, rows: np.ndarray) -> np.ndarray:
        """For standardised rows. 95% of speech like the training data's stays under 1."""
        nearest = _squared_distances(rows @ self.directions, self.centres).min(axis=1)
        return np.sqrt(np.maximum(np.einsum("ij,ij->i", rows, rows) + nearest, 0)) / np.float32(self.unit)

    @classmethod
    def of(cls, rows: np.ndarray, held_out: np.ndarray) -> "Familiarity":
        directions = np.linalg.eigh(rows.T.astype(np.float64) @ rows)[1][:, -_DIRECTIONS:].astype(np.float32)
        points = rows @ directions
        centres = points[np.linspace(0, len(points) - 1, min(_CENTRES, len(points) // 8 + 1)).astype(int)]
        for _ in range(_STEPS):
            members = np.eye(len(centres), dtype=np.float32)[_squared_distances(points, centres).argmin(axis=1)]
            centres = (members.T @ points + centres) / (members.sum(axis=0)[:, None] + 1)
        usual = float(np.percentile(cls(directions, centres).distance(held_out), _USUAL))
        return cls(directions, centres, usual or 1.0)
