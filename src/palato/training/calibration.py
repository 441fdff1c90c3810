"""From decision values to log-odds."""

import numpy as np

from palato.model.head import probability

# Where held-out frames say little, a slope stays near what suits most machines.
USUAL_SLOPE = 2.5
_PRIOR_FRAMES = 30.0


def fit_slopes(decisions: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """(2, targets): Platt's logistic fit on each side of the boundary, with no intercept, by Newton's method."""
    slopes = np.full((2, Y.shape[1]), USUAL_SLOPE)
    for side, is_on_side in enumerate((decisions <= 0, decisions > 0)):
        values = np.where(is_on_side & ~np.isnan(Y), decisions, 0).astype(np.float64)
        pull = _PRIOR_FRAMES * 0.05
        for _ in range(25):
            p = probability(values * slopes[side])
            gradient = np.nansum((p - Y) * values, axis=0) + pull * (slopes[side] - USUAL_SLOPE)
            curvature = (p * (1 - p) * values**2).sum(axis=0) + pull
            slopes[side] = np.clip(slopes[side] - gradient / curvature, np.maximum(slopes[side] / 2, 0.05), 20)
    return slopes.astype(np.float32)
