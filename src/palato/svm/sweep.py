"""A start for the exact fit: all targets go through the frames together, a block of neighbours at a time.

From zero, SMO spends half its time finding the support vectors, and each target fetches their rows of the kernel for
itself. Here each target solves the block roughly, and the block's rows are fetched once for all. Frames that lie close
hold each other back the most, so they are solved together; each sweep draws the borders between blocks afresh.
"""

import functools
import math

import numpy as np

from palato.machine import threaded
from palato.svm import gram, smo
from palato.svm.kernels import Kernel
from palato.svm.problem import Problem

# A block has at most so many frames or, where its rows must be computed, this share of all.
_BLOCK, _BLOCK_SHARE = 2600, 1 / 8
_SMALLEST_BLOCK = 64
# It is solved to this share of its target's gap, as the next blocks would undo any more.
_GAP_LEFT, _FIRST_GOAL = 0.13, 1.2
_SCRATCH_BYTES = 2**20  # So little is reused by the allocator, and stays in the cache.
_SAMPLED_FRAMES = 500
# A stored kernel is swept again if each of its rows served so many targets in the last sweep.
_ENOUGH_SHARING = 8
# Working sets take over from computed rows at this gap, where the free variables are nearly known.
_NEAR_ENOUGH = 0.25
_SLOWEST_FALL = 0.75  # A sweep that leaves more of the gap is the last.


def start_stored(kernel: Kernel, left: np.ndarray, problem: Problem, stored: smo.Gram) -> tuple[np.ndarray, np.ndarray]:
    """`slope` and `beta`, both (targets, frames), as far as sweeps are faster than SMO on the `stored` kernel."""
    sweeper = _Sweeper(kernel, left, problem, stored, np.empty(_BLOCK**2, stored.values.dtype))
    while sweeper.sweep() and sweeper.sharing > _ENOUGH_SHARING:
        pass
    return sweeper.slope, sweeper.beta


def start_computed(
    kernel: Kernel, left: np.ndarray, problem: Problem, storage: np.dtype, entries: float
) -> tuple[np.ndarray, np.ndarray]:
    """The same for a kernel that is too large to store. There is room for so many `entries` of type `storage`."""
    block = min(max(_BLOCK, int(_BLOCK_SHARE * len(left))), max(math.isqrt(int(entries)), _SMALLEST_BLOCK), len(left))
    sweeper = _Sweeper(kernel, left, problem, None, np.empty(block**2, storage))
    while sweeper.sweep() and np.median(sweeper.gaps) > _NEAR_ENOUGH:
        pass
    return sweeper.slope, sweeper.beta


def neighbourhoods(inputs: np.ndarray, frames: np.ndarray, most: int, rng: np.random.Generator) -> list[np.ndarray]:
    """`frames`, halved again and again along a random one of their long axes, until no part has more than `most`."""
    if len(frames) <= most:
        return [np.sort(frames)]
    sample = inputs[rng.choice(frames, _SAMPLED_FRAMES)]
    sample -= sample.mean(axis=0)
    axis = np.sign(sample @ sample[0]) @ sample
    halves = np.array_split(frames[np.argsort(inputs[frames] @ axis)], 2)
    return [part for half in halves for part in neighbourhoods(inputs, half, most, rng)]


class _Sweeper:
    """Starts from zero. The kernel of a block fills `room` at most."""

    def __init__(
        self, kernel: Kernel, left: np.ndarray, problem: Problem, stored: smo.Gram | None, room: np.ndarray
    ) -> None:
        self.kernel, self.left, self.problem, self.stored, self.room = kernel, left, problem, stored, room
        self.slope, self.beta = problem.signs.astype(np.float64), np.zeros(problem.signs.shape)
        self.gaps = np.full(len(problem), np.inf)
        self.sharing = 0.0
        self.rng = np.random.default_rng(0)

    def sweep(self) -> bool:
        """Go through all frames once, and tell whether the gaps fell enough to go on."""
        n, targets, moves = len(self.left), range(len(self.problem)), 0
        blocks = neighbourhoods(self.left[:, :-2], np.arange(n), math.isqrt(len(self.room)), self.rng)
        for number in self.rng.permutation(len(blocks)):
            frames = blocks[number]
            job = functools.partial(self._solved, gram.build(self.kernel, self.left[frames], self.room), frames)
            found = np.array(list(threaded(job, targets, ahead=len(targets))))
            changes = found - self.beta[:, frames]
            gram.subtract_rows(self.kernel, self.left, self.stored, frames, changes, list(self.slope))
            self.beta[:, frames] = found
            moves += int(np.count_nonzero(changes))
        before, self.sharing = np.median(self.gaps), moves / n
        self.gaps[:] = [smo.gap(self.slope[t], self.beta[t], *self.problem.bounds(t)) for t in targets]
        return bool(0 < np.median(self.gaps) < _SLOWEST_FALL * before)

    def _solved(self, matrix: smo.Gram, frames: np.ndarray, t: int) -> np.ndarray:
        """Target `t`'s beta on `frames`, whose kernel is `matrix`."""
        slope, beta = self.slope[t, frames].astype(self.left.dtype), self.beta[t, frames]
        goal = _GAP_LEFT * np.clip(self.gaps[t], _NEAR_ENOUGH / 10, _FIRST_GOAL / _GAP_LEFT)
        smo.optimise(matrix, slope, beta, *self.problem.bounds(t, frames), goal, 2 * len(frames), _SCRATCH_BYTES)
        return beta
