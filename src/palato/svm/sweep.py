"""A start for the exact fit: all targets go through the frames together, a random block at a time.

From zero, SMO spends half its time finding the support vectors, and each target reads their rows of the kernel from
memory for itself. Here each target solves the block roughly, and the block's rows are read once for all. A second sweep
would gain less than SMO does in the same time.
"""

import functools

import numpy as np

from palato.machine import threaded
from palato.svm import gram, smo
from palato.svm.kernels import Kernel
from palato.svm.problem import Problem

_BLOCK = 2048
_BLOCK_GAP = 1.2
# So many rows of a strip stay in the cache while every target takes its own from them.
_STRIP, _STRIP_ROWS = 2048, 128


@smo.compiled
def _subtract_sparse(
    values: np.ndarray, frames: np.ndarray, changes: np.ndarray, slope: np.ndarray, first: int
) -> None:
    """`slope -= changes @ values[frames]` in a strip of columns from `first`. `changes` is mostly zero."""
    rows, weights = np.empty(_STRIP_ROWS, np.int64), np.empty(_STRIP_ROWS, changes.dtype)
    for top in range(0, len(frames), _STRIP_ROWS):
        for t in range(len(changes)):
            count = 0
            for k in range(top, min(top + _STRIP_ROWS, len(frames))):
                rows[count], weights[count] = frames[k], changes[t, k]
                count += changes[t, k] != 0
            smo.subtract_rows(values, rows[:count], weights, first, slope[t, first : first + _STRIP])


def swept(
    kernel: Kernel, left: np.ndarray, shared: smo.Gram, problem: Problem, slope_type: type
) -> tuple[np.ndarray, np.ndarray]:
    """`slope` and `beta`, both (targets, frames). `shared` is the kernel among the rows of `left`."""
    slope: np.ndarray = problem.signs.astype(slope_type)
    beta = np.zeros(slope.shape)
    room = np.empty(_BLOCK**2, shared.values.dtype)

    def solve(matrix: smo.Gram, frames: np.ndarray, t: int) -> np.ndarray:
        own = np.zeros(len(frames))
        smo.optimise(matrix, slope[t, frames], own, *problem.bounds(t, frames), _BLOCK_GAP, len(frames))
        return own

    for block in np.array_split(np.random.default_rng(0).permutation(len(left)), -(-len(left) // _BLOCK)):
        frames = np.sort(block)
        job = functools.partial(solve, gram.build(kernel, left[frames], room), frames)
        beta[:, frames] = found = np.array(list(threaded(job, range(len(problem)))))
        changes = (found * shared.unit).astype(left.dtype)
        subtract = functools.partial(_subtract_sparse, shared.values, frames, changes, slope)
        list(threaded(subtract, range(0, len(left), _STRIP)))
    return slope, beta
