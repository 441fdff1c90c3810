"""Exact C-SVC for many targets, in rounds that share the kernel.

Where the whole kernel fits in memory and enough targets need it, it is computed once and each target runs SMO on it;
once its free variables have settled, on their part of it alone. Otherwise each target solves a working set on a kernel
of its own, and one pass over the whole kernel, never stored, brings the slopes of all targets up to date. That pass
also corrects what a 16-bit kernel got wrong. A fit ends when the optimality conditions hold on every frame; if float32
turns out too coarse to tell, it goes on in float64.
"""

import math
import threading
from dataclasses import dataclass

import numpy as np

from palato.machine import cores, spans, threaded
from palato.svm import gram, smo, sweep
from palato.svm.kernels import Kernel
from palato.svm.problem import Problem, Progress

MOST_ITERATIONS = 10**9
# A target's progress is judged after each so many iterations. LIBSVM gives up after as many.
PATIENCE = 10**7
# Once this share of the objective is all that is left, the gap closes by fits and starts: so many judgements may fail.
_NEARLY_SOLVED, _LATE_FAILURES = 0.01, 20
_ROUND_EFFORT = 2000  # Towards that, a round counts as the iterations that would take as long.
_FIRST_SET, _SMALLEST_SET = 1024, 64
_SMALL = 600  # With fewer frames, float32 saves no time.
_SHORT_FRAMES = 6000  # With fewer, 16 bits save less time than their correction takes.
# With fewer frames or targets, a sweep of all targets together saves nothing.
_SWEPT_FRAMES, _SWEPT_TARGETS = 6000, 4
# At this gap, few more variables will leave their bounds. Their part of a stored kernel is then copied out, if it is
# a small enough share of the frames, and the gap has enough left to fall.
_SETTLED_GAP, _LARGEST_PART, _LEAST_FALL = 0.25, 1 / 4, 8
# From this gap, over C if that is above 1, beta moves so little that a 16-bit kernel needs no second correction.
_ROUNDED_GAP = 0.08
_HARMLESS_DRIFT = 0.15  # Of the tolerance: five deviations of what that rounding adds to a slope.
_CHECKED_FRAMES = 128
_POLISHING_SET, _POLISHING_ROUNDS = 2048, 20
_FIRST_GAP = 2.0  # At beta = 0, the slopes are the signs.
_FLOAT32_ROUNDING, _FLOAT64_ROUNDING = 3e-8, 2e-16
_ENTRY_COST = 24  # Beyond its product, an entry of the kernel costs as much as this many inputs.


@dataclass(frozen=True)
class Solution:
    """`beta` is (targets, frames).

    `gaps` are those of the optimality conditions or, where rounding hides them, the size of that rounding.
    `precision` is what they needed.
    """

    beta: np.ndarray
    intercepts: np.ndarray
    gaps: np.ndarray
    iterations: np.ndarray
    precision: type


def solve(
    kernel: Kernel, X: np.ndarray, problem: Problem, tolerance: float, memory_mb: float, progress: Progress
) -> Solution:
    """Solve each target of `problem`, all of which have both classes."""
    solver = _Solver(kernel, X, problem, tolerance, memory_mb, progress)
    precision = np.float64 if solver.needs_float64() else np.float32
    solver.run(precision)
    errors = solver.slope_errors()
    if precision is np.float32 and not errors.max() < tolerance / 4:
        precision = np.float64
        solver.run(precision)
        errors = solver.slope_errors()
    intercepts = np.array([smo.intercept(*solver.target(t)) for t in range(len(problem))])
    if kernel.name == "linear":  # Solved on centred inputs.
        intercepts -= solver.beta @ (X @ solver.origin)
    return Solution(solver.beta, intercepts, np.maximum(solver.gaps, 2 * errors), solver.iterations, precision)


@dataclass
class _Watch:
    """Follows one target, to tell a slow fit from one that would never end, as with a huge C on unscaled inputs."""

    effort: int = 0
    objective: float = 0.0
    gap: float = _FIRST_GAP
    failures: int = 0
    is_hopeless: bool = False

    def judge(self, objective: float, gap: float, left_to_fall: float) -> None:
        """It goes on if its gap is closing, or if the objective falls fast enough to get there in time."""
        within_reach = (self.objective - objective) * MOST_ITERATIONS / self.effort
        if not (gap < self.gap / 2 or left_to_fall < within_reach):
            self.failures += 1
            if self.failures > _LATE_FAILURES or not left_to_fall < -objective * _NEARLY_SOLVED:
                self.is_hopeless = True
        self.effort, self.objective, self.gap = 0, objective, min(gap, self.gap)


class _Solver:
    def __init__(
        self, kernel: Kernel, X: np.ndarray, problem: Problem, tolerance: float, memory_mb: float, progress: Progress
    ) -> None:
        self.kernel, self.X, self.problem, self.tolerance, self.progress = kernel, X, problem, tolerance, progress
        self.origin = kernel.origin(X)
        self.left = kernel.left(X, self.origin, np.float32)
        self.beta = np.zeros(problem.signs.shape)
        self.slope = problem.signs.astype(np.float64)
        self.gaps = np.full(len(problem), _FIRST_GAP)
        self.iterations = np.zeros(len(problem), int)
        self.watches = [_Watch() for _ in range(len(problem))]

        self.memory = memory_mb * 2**20
        self.scratch_bytes = min(2**27, self.memory / 32 / cores())
        self.storage: np.dtype = np.dtype(np.float32)
        self.slope_type: type = np.float64
        self.sizes = np.zeros(len(problem), int)
        self.may_shrink = np.zeros(len(problem), bool)
        self.rooms = threading.local()
        self.jitter = np.random.default_rng(0).random(len(X)) * 1e-9

    def target(self, t: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        return self.slope[t], self.beta[t], *self.problem.bounds(t)

    def needs_float64(self) -> bool:
        """Whether float32 is plainly too coarse, or the problem too small for it to save time."""
        norms = np.einsum("ij,ij->i", self.left[:, :-2], self.left[:, :-2], dtype=np.float64)
        if self.kernel.name in ("rbf", "sigmoid"):
            size = 1 + self.kernel.gamma * norms.mean()
        else:
            with np.errstate(over="ignore"):
                size = float(np.abs(self.kernel.diagonal(self.left)).mean())
        return len(self.X) < _SMALL or not _FLOAT32_ROUNDING * size * self._likely_norm() < 4 * self.tolerance

    def _likely_norm(self) -> float:
        """A guess at the length of the longest `beta`, by which the kernel's rounding reaches the slopes."""
        return self.problem.costs.min(axis=1).max() * math.sqrt(len(self.X))

    def slope_errors(self) -> np.ndarray:
        """Each target's largest error against fresh float64, on the outermost frames and a spread of the others."""
        n = len(self.X)
        outermost = np.argsort(np.einsum("ij,ij->i", self.left, self.left))[-_CHECKED_FRAMES // 4 :]
        frames = np.r_[outermost, np.linspace(0, n - 1, _CHECKED_FRAMES).astype(int)]
        left = self.kernel.left(self.X[frames], self.origin, np.float64)
        errors = self.problem.signs[:, frames] - self.slope[:, frames]
        sizes = np.zeros(errors.shape)  # Of the terms that are summed, which bound what float64 itself can tell.
        support = np.flatnonzero(self.beta.any(axis=0))
        for part in spans(len(support), 4096):
            right = self.kernel.right(self.kernel.left(self.X[support[part]], self.origin, np.float64))
            beta, block = self.beta[:, support[part]], self.kernel.block(left, right).T
            errors -= beta @ block
            sizes += np.abs(beta) @ np.abs(block)
        errors = np.abs(errors) + _FLOAT64_ROUNDING * sizes
        return errors.max(axis=1) + self._cancellation() * np.abs(self.beta).max(axis=1)

    def _cancellation(self) -> float:
        """The error of an RBF value even in float64, whose distances are differences of squared lengths."""
        if self.kernel.name != "rbf":
            return 0.0
        return 2 * _FLOAT64_ROUNDING * self.kernel.gamma * float(self.left[:, -2].max())

    def run(self, precision: type) -> None:
        """Work in `precision`, from the present `beta`, until every target is optimal or out of iterations."""
        n, everyone = len(self.X), np.arange(len(self.problem))
        if self.left.dtype != precision:
            self.left = self.kernel.left(self.X, self.origin, precision)
        is_correctable = self.kernel.name == "rbf" and gram.ROUNDING * self._likely_norm() < 0.01
        is_short = precision is np.float32 and n > _SHORT_FRAMES and is_correctable
        self.storage = np.dtype(np.uint16 if is_short else precision)
        self.slope_type = np.float32 if is_short else np.float64  # Within a round. Short slopes stay in the cache.
        # Besides the kernel: the inputs twice, beta, slope, their starts and changes, and each thread's scratch.
        held = 2 * self.left.nbytes + 4.5 * self.beta.nbytes + 2 * cores() * self.scratch_bytes
        entries = max(self.memory - held, self.memory / 8) / self.storage.itemsize
        if self.beta.any():  # What was hopeless in float32 may not be so now.
            self.watches = [_Watch() for _ in everyone]
            self.slope[:] = self.problem.signs
            self._refresh(everyone, self.beta)
            self._polish(entries)
        elif n * n > entries and len(everyone) * _FIRST_SET * 8 > n:
            self.slope, self.beta = sweep.start_computed(self.kernel, self.left, self.problem, self.storage, entries)
        shared = None
        while len(open_ := self._unfinished()):
            largest = max(_SMALLEST_SET, math.isqrt(int(entries / min(cores(), len(open_)))))
            self.sizes[open_] = [min(self._wanted_size(t), largest) for t in open_]
            start = None
            if shared is None and n * n <= entries and 3 * self.sizes[open_].sum() >= n:
                self.rooms = threading.local()
                shared = gram.build(self.kernel, self.left, np.empty(n * n, self.storage))
                self.may_shrink[:] = n > _SWEPT_FRAMES
                if n > _SWEPT_FRAMES and len(open_) >= _SWEPT_TARGETS and not self.beta.any():
                    start = sweep.start_stored(self.kernel, self.left, self.problem.only(open_), shared)
            if shared:
                self.sizes[open_] = [self._size_on_stored(t, entries - n * n) for t in open_]
            self._round(open_, shared, start)
        self.rooms, self.may_shrink[:] = threading.local(), False

    def _settled_gap(self, t: int) -> float:
        if self.storage == self.left.dtype:
            return _SETTLED_GAP
        return _ROUNDED_GAP / max(self.problem.costs[t].min(), 1)

    def _size_on_stored(self, t: int, spare_entries: float) -> int:
        """The size of a target's working set beside a stored kernel, or 0 for all frames.

        A target has one such set. What that leaves is too little to pay for copying out another.
        """
        if not self.may_shrink[t] or self.gaps[t] > 2 * self._settled_gap(t):
            return 0
        self.may_shrink[t] = False
        size = int(self.sizes[t])
        is_small = size < _LARGEST_PART * len(self.X) and cores() * size**2 < spare_entries
        return size if is_small and self.gaps[t] > _LEAST_FALL * self.tolerance else 0

    def _polish(self, entries: float) -> None:
        """Try small working sets first: float32 often leaves so little to do that a large kernel is wasted on it."""
        size = min(_POLISHING_SET, max(_SMALLEST_SET, math.isqrt(int(entries / cores()))))
        for _ in range(_POLISHING_ROUNDS):
            open_ = self._unfinished()
            if len(self.X) < _SHORT_FRAMES or not len(open_):
                return
            self.sizes[open_] = [min(self._wanted_size(t), size) for t in open_]
            self._round(open_, None, None)

    def _unfinished(self) -> np.ndarray:
        self.gaps[:] = [smo.gap(*self.target(t)) for t in range(len(self.problem))]
        self._report()
        for t, watch in enumerate(self.watches):
            if watch.effort >= PATIENCE:
                watch.judge(self._objective(t), self.gaps[t], smo.duality_gap(*self.target(t)))
        has_hope = np.array([not watch.is_hopeless for watch in self.watches]) & (self.iterations < MOST_ITERATIONS)
        return np.flatnonzero((self.gaps >= self.tolerance) & has_hope)

    def _objective(self, t: int) -> float:
        return -float(self.beta[t] @ (self.problem.signs[t] + self.slope[t])) / 2

    def _report(self) -> None:
        gaps = np.nan_to_num(self.gaps, nan=_FIRST_GAP).clip(self.tolerance, _FIRST_GAP)
        closed = np.log(_FIRST_GAP / gaps) / math.log(_FIRST_GAP / min(self.tolerance, 1))
        self.progress(float(closed.mean()))

    def _urgency(self, t: int) -> np.ndarray:
        """By how much each frame violates the conditions: negative for one that is safely at a bound."""
        slope, beta, lower, upper = self.target(t)
        offset = slope - smo.intercept(slope, beta, lower, upper)
        return np.maximum(np.where(beta < upper, offset, -np.inf), np.where(beta > lower, -offset, -np.inf))

    def _wanted_size(self, t: int) -> int:
        """Room for the free variables, the violators and some near misses, growing at most fourfold a round.

        The smaller the gap, the less the slopes will move, and the fewer misses are near.
        """
        urgency = self._urgency(t)
        wanted = min(1.5 * np.count_nonzero(urgency >= 0), np.count_nonzero(urgency >= -0.3 * self.gaps[t]))
        ceiling = max(_FIRST_SET, 4 * int(np.count_nonzero(self.beta[t])))
        return min(max(_FIRST_SET, int(wanted)), ceiling, int(np.count_nonzero(self.problem.signs[t])))

    def _working_set(self, t: int) -> np.ndarray:
        slope, beta, lower, upper = self.target(t)
        size = self.sizes[t]
        urgency = np.where(lower < upper, self._urgency(t) + self.jitter, -np.inf)
        # Both ends of the gap are always in, or the set might hold no pair that can move.
        for side in (np.where(beta < upper, slope, -np.inf), np.where(beta > lower, -slope, -np.inf)):
            ends = np.argpartition(side + self.jitter, -max(1, size // 16))[-max(1, size // 16) :]
            urgency[ends[side[ends] > -np.inf]] = np.inf
        return np.sort(np.argpartition(urgency, -size)[-size:])

    def _round(self, targets: np.ndarray, shared: smo.Gram | None, start: tuple[np.ndarray, np.ndarray] | None) -> None:
        """Improve each target, from the slopes and beta in `start` if there are any."""
        everywhere = np.arange(len(self.X))
        changes = np.zeros((len(targets), len(self.X)), self.left.dtype)
        is_whole = self.sizes[targets] == 0
        is_stored_enough = np.zeros(len(targets), bool)  # Whether slopes from the stored kernel can be trusted.

        def improve(k: int) -> None:
            t = targets[k]
            frames = everywhere if is_whole[k] else self._working_set(t)
            slope, beta, lower, upper = (values[frames] for values in self.target(t))
            if start:
                slope, beta = start[0][k], start[1][k]
            slope = slope.astype(self.slope_type, copy=False)
            goal = self._goal(t, is_stored=shared is not None)
            limit = min(MOST_ITERATIONS - self.iterations[t], PATIENCE)
            used = smo.optimise(self._gram(frames, shared), slope, beta, lower, upper, goal, limit, self.scratch_bytes)
            if used == smo.STUCK:
                self.watches[t].is_hopeless = True
            else:
                self.iterations[t] += used + 1
                self.watches[t].effort += used + _ROUND_EFFORT
            changes[k, frames] = change = beta - self.beta[t, frames]
            self.beta[t, frames] = beta
            if shared:
                self.gaps[t] = goal
                drift = 0 if self.storage == self.left.dtype else 5 * gram.ROUNDING * np.linalg.norm(change)
                is_stored_enough[k] = drift < _HARMLESS_DRIFT * self.tolerance
            if is_whole[k] and is_stored_enough[k]:
                self.slope[t] = slope

        # The largest jobs go first, so that no core idles at the end.
        order = np.argsort([-min((self.problem.signs[t] == sign).sum() for sign in (-1, 1)) for t in targets])
        for _ in threaded(improve, order, ahead=len(order)):
            self._report()
        if (from_stored := is_stored_enough & ~is_whole).any():
            slopes = [self.slope[t] for t in targets[from_stored]]
            gram.subtract_rows(self.kernel, self.left, shared, everywhere, changes[from_stored], slopes)
        self._refresh(targets[~is_stored_enough], changes[~is_stored_enough] if is_stored_enough.any() else changes)

    def _gram(self, frames: np.ndarray, shared: smo.Gram | None) -> smo.Gram:
        if not shared:
            return gram.build(self.kernel, self.left[frames], self._room(len(frames)))
        if len(frames) < len(self.X):
            return gram.part(shared, frames, self._room(len(frames)))
        return shared

    def _goal(self, t: int, *, is_stored: bool) -> float:
        """The gap at which a round stops: a little under the tolerance, unless the next round would undo that."""
        if not is_stored:  # Frames outside the working set will move the solution.
            return max(0.6 * self.tolerance, 0.003 * min(self.gaps[t], _FIRST_GAP))
        goal = 0.8 * self.tolerance
        if self.may_shrink[t]:
            goal = max(goal, self._settled_gap(t))
        if self.storage != self.left.dtype and self.gaps[t] > 1:  # So will the first correction of the rounding.
            return max(goal, 4 * gram.ROUNDING * self.problem.costs[t].min() * math.sqrt(len(self.X)))
        return goal

    def _room(self, size: int) -> np.ndarray:
        """This thread's storage for a kernel, kept between targets because fresh pages are slow."""
        if len(getattr(self.rooms, "room", ())) < size * size:
            self.rooms.room = ()
            self.rooms.room = np.empty(int(self.sizes.max()) ** 2, self.storage)
        return self.rooms.room

    def _refresh(self, targets: np.ndarray, changes: np.ndarray) -> None:
        """Take `changes` (targets, frames) of beta into the slopes: together, unless they share too few frames."""
        width = self.left.shape[1] + _ENTRY_COST
        together = np.count_nonzero(changes.any(axis=0)) * (width + len(targets))
        apart = np.count_nonzero(changes) * width
        if min(apart, together) > 0.7 * len(self.left) * width:
            # Starting afresh costs the same, and drops the rounding that earlier steps have left.
            for t, sums in zip(targets, gram.product(self.kernel, self.left, self.beta[targets]), strict=True):
                self.slope[t] = self.problem.signs[t] - sums
            return
        for group in spans(len(targets), 1 if apart < together else max(1, len(targets))):
            moved = np.flatnonzero(changes[group].any(axis=0))
            weights = np.ascontiguousarray(changes[group][:, moved].T, self.left.dtype)
            right = self.kernel.right(self.left[moved])
            for part in spans(len(self.left), 32768):
                self.slope[targets[group], part] -= self.kernel.product(self.left[part], right, weights).T
