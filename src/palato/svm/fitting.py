"""One call that fits machines for all targets, exactly or on a capped number of support vectors."""

import warnings

import numpy as np

from palato.machine import free_megabytes
from palato.svm import exact
from palato.svm.kernels import Kernel
from palato.svm.landmarks import LandmarkFit, is_in_range
from palato.svm.machines import Machines
from palato.svm.problem import Problem, Progress

_LANDMARK_STEPS = 100
_MEMORY_SHARE = 0.6
_OVERFLOW = "The kernel overflows on these inputs. Scale them, or lower gamma or the degree."


def fit(
    kernel: Kernel,
    X: np.ndarray,
    problem: Problem,
    *,
    tolerance: float = 1e-3,
    memory_mb: float | None = None,
    max_support: int | None = None,
    progress: Progress = lambda _: None,
) -> tuple[Machines, np.ndarray, np.ndarray]:
    """The machines, the rows of `X` that are their support vectors, and each target's iterations.

    Targets with one class become constants, and identical targets are solved once.
    """
    memory_mb = memory_mb or _MEMORY_SHARE * free_megabytes()
    needed, twins = problem.distinct()
    support, weights = np.zeros(0, int), np.zeros((0, len(needed)), np.float32)
    intercepts, iterations = np.zeros(len(needed)), np.zeros(len(needed), int)
    if len(needed) and max_support and max_support < len(X):
        support = np.sort(np.random.default_rng(0).choice(len(X), max_support, replace=False))
        origin = kernel.origin(X) if kernel.name == "rbf" else np.zeros(X.shape[1])
        left = kernel.left(X, origin, np.float32)
        if not is_in_range(kernel, left):
            raise ValueError(_OVERFLOW)
        capped = LandmarkFit(kernel, left, support, problem.only(needed), memory_mb - left.nbytes / 2**20)
        capped.run(_LANDMARK_STEPS, 2 * tolerance, progress)
        weights, intercepts = capped.weights.astype(np.float32), capped.intercepts
    elif len(needed):
        solution = exact.solve(kernel, X, problem.only(needed), tolerance, memory_mb, progress)
        warn_unconverged(needed, solution.gaps, tolerance)
        support = np.flatnonzero(solution.beta.any(axis=0))
        # A linear machine's weights cancel inputs that may lie far from zero, which needs every digit.
        weights = solution.beta.T[support].astype(np.float64 if kernel.name == "linear" else solution.precision)
        intercepts, iterations = solution.intercepts, solution.iterations
    is_solved = twins >= 0
    all_weights = np.zeros((len(support), len(problem)), weights.dtype)
    all_intercepts, all_iterations = problem.constants(), np.zeros(len(problem), int)
    all_weights[:, is_solved] = weights[:, twins[is_solved]]
    all_intercepts[is_solved], all_iterations[is_solved] = intercepts[twins[is_solved]], iterations[twins[is_solved]]
    if not (np.isfinite(all_weights).all() and np.isfinite(all_intercepts).all()):
        raise ValueError(_OVERFLOW)
    return Machines(kernel, X[support], all_weights, all_intercepts), support, all_iterations


def warn_unconverged(targets: np.ndarray, gaps: np.ndarray, tolerance: float) -> None:
    if (is_open := ~(gaps < tolerance)).any():
        from sklearn.exceptions import ConvergenceWarning

        warnings.warn(
            f"Targets {targets[is_open].tolist()} did not converge: a gap of {gaps.max():.3g} is left, against a "
            f"tolerance of {tolerance:g}. Scale the inputs or lower C.",
            ConvergenceWarning,
            stacklevel=4,
        )
