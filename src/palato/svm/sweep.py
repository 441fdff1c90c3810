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
        list(
            threaded(
                functools.partial(gram.subtract_sparse, shared.values, frames, changes, slope),
                range(0, len(left), gram.STRIP),
            )
        )
    return slope, beta
