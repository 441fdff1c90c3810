"""C-SVC whose support vectors are a given few frames, at a cost that is linear in the number of frames.

With `Phi` the kernel's features projected on the landmarks (Nyström's approximation), it minimises

    |w|^2 / 2 + sum_i C_i * hinge(y_i * (Phi_i w + b))

by Douglas-Rachford splitting. One step is a clip per frame and a ridge regression whose matrix all targets share.
"""

import numpy as np

from palato.machine import cores, spans, threaded
from palato.svm.kernels import Kernel
from palato.svm.problem import Problem, Progress
from palato.svm.smo import compiled

_ROWS = 256
_ROWS_PER_JOB = 4096
_RELAXATION = 1.8
_LARGEST_KERNEL = 1e15  # The fit sums squares in float32.


def is_in_range(kernel: Kernel, left: np.ndarray) -> bool:
    """Whether these inputs' kernel is small enough for a `LandmarkFit`."""
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(np.abs(kernel.diagonal(left)).max() < _LARGEST_KERNEL)


@compiled
def _step(
    state: np.ndarray,
    scores: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    frame_weights: np.ndarray,
    rho: float,
) -> float:
    """Move `state` towards `scores`, overwrite these with the next regression's targets, and return the
    squared move."""
    moved = np.zeros(state.shape[1], np.float32)
    zero, negative, positive = np.float32(0), costs[0], costs[1]
    reach, gain = np.float32(1 / rho), np.float32(rho)
    for i in range(len(state)):
        q, s, y, weight = state[i], scores[i], signs[i], frame_weights[i]
        for t in range(len(q)):
            sign = np.float32(y[t])
            lower, upper = min(sign, zero) * weight * negative[t], max(sign, zero) * weight * positive[t]
            move = s[t] - q[t] - reach * min(max((sign - q[t]) * gain, lower), upper)
            moved[t] += move * move
            new = q[t] + np.float32(_RELAXATION) * move
            q[t] = new
            s[t] = new + np.float32(2) * reach * min(max((sign - new) * gain, lower), upper)
    return moved.sum()


class LandmarkFit:
    """`weights` (landmarks, targets) and `intercepts` after `run`. Kernel blocks past `memory_mb` are recomputed."""

    def __init__(
        self, kernel: Kernel, left: np.ndarray, chosen: np.ndarray, problem: Problem, memory_mb: float
    ) -> None:
        self.kernel, self.left, self.problem = kernel, left, problem
        self.right = kernel.right(left[chosen])
        self.signs = np.ascontiguousarray(problem.signs.T)
        self.state = np.zeros(self.signs.shape, np.float32)
        self.rho = 2 * float(np.median(problem.costs.min(axis=1)))
        # An eighth of the memory is for the blocks that threads work on.
        self.block_rows = _ROWS_PER_JOB if memory_mb * 2**17 > 8 * len(chosen) * cores() * _ROWS_PER_JOB else _ROWS
        spare = memory_mb * 2**20 * 7 / 8 - self.state.nbytes - self.signs.nbytes - 56 * len(chosen) ** 2
        rows = int(max(spare, 0) / (4 * len(chosen)))
        self.kept = np.empty((len(left) if rows >= len(left) else rows // _ROWS * _ROWS, len(chosen)), np.float32)
        self.regression = self._factorise(left[chosen].astype(np.float64))
        self.weights, self.intercepts = np.zeros((len(chosen), len(problem))), np.zeros(len(problem))

    def _factorise(self, landmarks: np.ndarray) -> np.ndarray:
        """The matrix that takes `[K, 1]' r` to the weights and intercept of the ridge regression on `r`."""
        strengths, directions = np.linalg.eigh(self.kernel.block(landmarks, self.kernel.right(landmarks)))
        usable = strengths > 1e-6 * max(np.abs(strengths).max(), 1e-30)
        whitening = (directions[:, usable] / np.sqrt(strengths[usable])).astype(np.float32)
        del directions
        rank = whitening.shape[1]

        def moments(rows: slice) -> np.ndarray:
            block = self.kernel.block(self.left[rows], self.right)
            self.kept[rows] = block[: len(self.kept[rows])]
            features = np.ones((len(block), rank + 1), np.float32)
            np.matmul(block, whitening, out=features[:, :rank])
            return features.T @ features

        normal = np.diag(np.r_[np.full(rank, 1 / self.rho), 0])
        for part in threaded(moments, spans(len(self.left), self.block_rows), ahead=1):
            normal += part
        basis = np.zeros((len(landmarks) + 1, rank + 1))
        basis[:-1, :-1], basis[-1, -1] = whitening, 1
        return basis @ np.linalg.solve(normal, basis.T)

    def run(self, steps: int, tolerance: float, progress: Progress) -> "LandmarkFit":
        """Step until the scores move less than `tolerance` (root mean square), or `steps` times."""
        costs = np.ascontiguousarray(self.problem.costs.T, np.float32)
        frame_weights = self.problem.weights.astype(np.float32)

        def sweep(job: slice) -> tuple[np.ndarray, float]:
            sums, moved = np.zeros((len(self.right) + 1, len(self.problem))), 0.0
            for start in range(job.start, job.stop, _ROWS):
                rows = slice(start, min(start + _ROWS, job.stop))
                block = self.kept[rows] if start < len(self.kept) else self.kernel.block(self.left[rows], self.right)
                scores = block @ weights + intercepts
                moved += _step(
                    self.state[rows],
                    scores,
                    self.signs[rows],
                    costs,
                    frame_weights[rows],
                    self.rho,
                )
                sums[:-1] += block.T @ scores
                sums[-1] += scores.sum(axis=0)
            return sums, moved

        for step in range(steps):
            weights, intercepts = self.weights.astype(np.float32), self.intercepts.astype(np.float32)
            total, movement = np.zeros((len(self.right) + 1, len(self.problem))), 0.0
            for sums, moved in threaded(sweep, spans(len(self.left), _ROWS_PER_JOB)):
                total += sums
                movement += moved
            solution = self.regression @ total
            self.weights, self.intercepts = solution[:-1], solution[-1]
            progress((step + 1) / steps)
            if step and movement < tolerance**2 * self.state.size:
                break
        return self
