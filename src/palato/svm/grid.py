"""Cross-validated accuracy of every target over values of C, for one kernel.

The kernel is computed once for all folds and targets, and each C starts from the solution of the one before.
"""

from collections.abc import Sequence

import numpy as np

from palato.machine import spans, threaded
from palato.svm import smo
from palato.svm.fitting import warn_unconverged
from palato.svm.kernels import Kernel
from palato.svm.problem import Problem

# The kernel and one fold's part of it are held whole: 2 GB at this size.
MOST_FRAMES = 16_000
_ITERATIONS = 10**7


def correct_counts(
    kernel: Kernel,
    X: np.ndarray,
    Y: np.ndarray,
    held_out: Sequence[np.ndarray],
    penalties: Sequence[float],
    balance: float = 0.0,
    tolerance: float = 1e-3,
) -> np.ndarray:
    """Held-out frames that are classified right, shape (penalties, targets). `held_out` has a mask for each fold."""
    left = kernel.left(X, kernel.origin(X), np.float64)
    right = kernel.right(left)
    # A constant drops out of the dual. Without it float32 keeps the digits that differ when gamma is small.
    level = kernel.block(left[:: len(X) // 64 + 1], right).mean()
    whole = np.empty((len(X), len(X)), np.float32)
    for rows in spans(len(X), 256):
        whole[rows] = kernel.block(left[rows], right) - level
    return np.sum([_fold(whole, Y, is_held, penalties, balance, tolerance) for is_held in held_out], axis=0)


def _fold(
    whole: np.ndarray,
    Y: np.ndarray,
    is_held: np.ndarray,
    penalties: Sequence[float],
    balance: float,
    tolerance: float,
) -> np.ndarray:
    values, across = whole[~is_held].compress(~is_held, axis=1), whole[is_held].compress(~is_held, axis=1)
    gram = smo.Gram(values, 1.0, values.diagonal().copy())
    problem = Problem.of(Y[~is_held], 1.0).balanced(balance)
    needed, twins = problem.distinct()

    def path(target: int) -> np.ndarray:
        """Decision values on the held-out frames, (penalties, frames)."""
        unit_lower, unit_upper = problem.bounds(target)
        signs = problem.signs[target].astype(np.float64)
        slope, beta, last = signs.copy(), np.zeros(len(signs)), 1.0
        betas, offsets = np.empty((len(penalties), len(signs)), np.float32), np.empty((len(penalties), 1))
        for index in np.argsort(penalties):
            C = penalties[index]
            lower, upper = unit_lower * C, unit_upper * C
            at_lower, at_upper = beta == unit_lower * last, beta == unit_upper * last
            # Variables at a bound will mostly be at the new one too; free ones grow less than C does.
            if np.count_nonzero(beta[at_lower | at_upper]) > 0.3 * np.count_nonzero(beta):
                beta = np.where(at_lower, lower, np.where(at_upper, upper, np.clip(beta * (C / last), lower, upper)))
                slope = signs - (signs - slope) * (C / last)
            if smo.optimise(gram, slope, beta, lower, upper, tolerance, _ITERATIONS) >= _ITERATIONS:
                warn_unconverged(np.array([target]), np.array([smo.gap(slope, beta, lower, upper)]), tolerance)
            betas[index], offsets[index], last = beta, smo.intercept(slope, beta, lower, upper), C
        return betas @ across.T + offsets

    solved = [decisions > 0 for decisions in threaded(path, needed, ahead=len(needed))]
    counts = np.empty((len(penalties), len(problem)), int)
    for target, constant in enumerate(problem.constants()):
        predicted = solved[twins[target]] if twins[target] >= 0 else constant > 0
        counts[:, target] = (predicted == Y[is_held, target]).sum(axis=-1)
    return counts
