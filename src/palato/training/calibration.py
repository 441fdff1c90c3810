"""From decision values to log-odds."""

import numpy as np

from palato.model.head import probability

# Where held-out frames say little, a slope stays near what suits most machines: `_PULL` weighs its squared distance.
USUAL_SLOPE, _PULL = 2.5, 1.5
_NEWTON_STEPS = 25
_FLATTEST, _STEEPEST = 0.05, 20.0


def fit_slopes(decisions: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """(2, targets): Platt's logistic fit on each side of the boundary, with no intercept, by Newton's method."""
    slopes = np.full((2, Y.shape[1]), USUAL_SLOPE)
    for side, is_on_side in enumerate((decisions <= 0, decisions > 0)):
        values = np.where(is_on_side & ~np.isnan(Y), decisions, 0).astype(np.float64)
        for _ in range(_NEWTON_STEPS):
            p = probability(values * slopes[side])
            gradient = np.nansum((p - Y) * values, axis=0) + _PULL * (slopes[side] - USUAL_SLOPE)
            curvature = (p * (1 - p) * values**2).sum(axis=0) + _PULL
            # A full step from a steep slope overshoots, so a slope falls by half at most.
            lowest = np.maximum(slopes[side] / 2, _FLATTEST)
            slopes[side] = np.clip(slopes[side] - gradient / curvature, lowest, _STEEPEST)
    return slopes.astype(np.float32)
