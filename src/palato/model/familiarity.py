"""How far a frame lies from the training data: its distance to the nearest of a few hundred centres of that data."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Familiarity:
    """`centres` lie in the span of the leading principal `directions`; what lies outside that span counts whole."""

    directions: np.ndarray
    centres: np.ndarray
    unit: float = 1.0

    def distance(self, rows: np.ndarray) -> np.ndarray:
        """For standardised rows. 95% of speech like the training data's stays under 1."""
        # |row - centre|² = |row|² + |centre|² - 2 row·centre
        to_centres = (-2 * self.centres) @ (rows @ self.directions).T
        to_centres += np.einsum("ij,ij->i", self.centres, self.centres)[:, None]
        squared = np.einsum("ij,ij->i", rows, rows) + to_centres.min(axis=0)
        return np.sqrt(np.maximum(squared, 0)) / np.float32(self.unit)
