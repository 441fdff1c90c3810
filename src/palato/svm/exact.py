"""Exact C-SVC for many targets, in rounds that share the kernel.

Where the whole kernel fits in memory and enough targets need it, it is computed once and each target runs SMO on it.
Otherwise each target solves a working set on a kernel of its own, and one pass over the whole kernel, never stored,
brings the slopes of all targets up to date. That pass also corrects what a 16-bit kernel got wrong. A fit ends when
the optimality conditions hold on every frame; if float32 turns out too coarse to tell, it goes on in float64.
"""

import math
import threading
from dataclasses import dataclass

import numpy as np

from palato.machine import cores, spans, threaded
from palato.svm import gram, smo
from palato.svm.kernels import Kernel
from palato.svm.landmarks import LandmarkFit, is_in_range
from palato.svm.problem import Problem, Progress
from palato.svm.sweep import swept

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
        self.nearness: dict[int, np.ndarray] = {}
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
        elif n * n > entries and len(everyone) * _FIRST_SET * 8 > n and is_in_range(self.kernel, self.left):
            self._start_warm(entries * self.storage.itemsize)
        shared = None
        while len(open_ := self._unfinished()):
            largest = max(_SMALLEST_SET, math.isqrt(int(entries / min(cores(), len(open_)))))
            self.sizes[open_] = [min(self._wanted_size(t), largest) for t in open_]
            start = None
            if shared is None and n * n <= entries and 3 * self.sizes[open_].sum() >= n:
                self.rooms = threading.local()
                shared = gram.build(self.kernel, self.left, np.empty(n * n, self.storage))
                if n > _SWEPT_FRAMES and len(open_) >= _SWEPT_TARGETS and not self.beta.any():
                    start = swept(self.kernel, self.left, shared, self.problem.only(open_), self.slope_type)
            self._round(open_, shared, start)
        self.rooms = threading.local()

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

    def _start_warm(self, spare_bytes: float) -> None:
        """Begin from a capped fit, which tells the working sets where the free variables lie."""
        n = len(self.X)
        worthwhile = min(max(n // 80, 1024), 4096)  # More landmarks cost more than the rounds that they save.
        affordable = int(math.sqrt(spare_bytes / 128))  # Factorising holds 16 square matrices of float64.
        rank = max(min(worthwhile, affordable, n // 8), 16)
        chosen = np.random.default_rng(0).choice(n, rank, replace=False)
        fit = LandmarkFit(self.kernel, self.left, chosen, self.problem, spare_bytes / 2**20, keep_diagonal=True)
        fit.run(steps=60, tolerance=1e-3, progress=lambda _: None)
        for t, (beta, distance) in enumerate(threaded(fit.duals, range(len(self.problem)))):
            self.beta[t], self.nearness[t] = beta, -distance.astype(np.float32)
        del fit
        self._refresh(np.arange(len(self.problem)), self.beta)
        for t in range(len(self.problem)):
            if not self._objective(t) < 0:  # Worse than no start, as with a huge C.
                self.beta[t], self.slope[t] = 0, self.problem.signs[t]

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
        wanted = min(1.5 * np.count_nonzero(urgency >= 0), np.count_nonzero(urgency >= -0.2 * self.gaps[t]))
        ceiling = max(_FIRST_SET, 4 * int(np.count_nonzero(self.beta[t])))
        return min(max(_FIRST_SET, int(wanted)), ceiling, int(np.count_nonzero(self.problem.signs[t])))

    def _working_set(self, t: int) -> np.ndarray:
        slope, beta, lower, upper = self.target(t)
        size = self.sizes[t]
        urgency = self.nearness.pop(t) if t in self.nearness else self._urgency(t)
        urgency = np.where(lower < upper, urgency + self.jitter, -np.inf)
        # Both ends of the gap are always in, or the set might hold no pair that can move.
        for side in (np.where(beta < upper, slope, -np.inf), np.where(beta > lower, -slope, -np.inf)):
            ends = np.argpartition(side + self.jitter, -max(1, size // 16))[-max(1, size // 16) :]
            urgency[ends[side[ends] > -np.inf]] = np.inf
        return np.sort(np.argpartition(urgency, -size)[-size:])

    def _round(self, targets: np.ndarray, shared: smo.Gram | None, start: tuple[np.ndarray, np.ndarray] | None) -> None:
        """Improve each target, from the slopes and beta in `start` if there are any."""
        n = len(self.X)
        changes = np.zeros((len(targets), n), self.left.dtype)
        is_rounded = self.storage != self.left.dtype
        exact = np.zeros(len(targets), bool)

        def improve(k: int) -> None:
            t = targets[k]
            frames = np.arange(n) if shared else self._working_set(t)
            slope, beta, lower, upper = (values[frames] for values in self.target(t))
            if start:
                slope, beta = start[0][k], start[1][k]
            slope = slope.astype(self.slope_type, copy=False)
            matrix = shared or gram.build(self.kernel, self.left[frames], self._room(len(frames)))
            goal = self._goal(t, is_whole=shared is not None)
            limit = min(MOST_ITERATIONS - self.iterations[t], PATIENCE)
            used = smo.optimise(matrix, slope, beta, lower, upper, goal, limit, self.scratch_bytes)
            if used == smo.STUCK:
                self.watches[t].is_hopeless = True
            else:
                self.iterations[t] += used + 1
                self.watches[t].effort += used + _ROUND_EFFORT
            changes[k, frames] = change = beta - self.beta[t, frames]
            self.beta[t, frames] = beta
            drift = 5 * gram.ROUNDING * np.linalg.norm(change) if is_rounded else 0
            if shared and drift < 0.1 * self.tolerance:
                self.slope[t], exact[k] = slope, True
            if shared:
                self.gaps[t] = goal

        # The largest jobs go first, so that no core idles at the end.
        order = np.argsort([-min((self.problem.signs[t] == sign).sum() for sign in (-1, 1)) for t in targets])
        for _ in threaded(improve, order, ahead=len(order)):
            self._report()
        self._refresh(targets[~exact], changes[~exact] if exact.any() else changes)

    def _goal(self, t: int, *, is_whole: bool) -> float:
        """The gap at which a round stops: a little under the tolerance, unless the next round would undo that."""
        if not is_whole:  # Frames outside the working set will move the solution.
            return max(0.6 * self.tolerance, 0.01 * min(self.gaps[t], _FIRST_GAP))
        goal = 0.8 * self.tolerance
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
            gram.subtract_product(self.kernel, self.left, changes, [self.slope[t] for t in targets])
            return
        for group in spans(len(targets), 1 if apart < together else max(1, len(targets))):
            moved = np.flatnonzero(changes[group].any(axis=0))
            weights = np.ascontiguousarray(changes[group][:, moved].T, self.left.dtype)
            right = self.kernel.right(self.left[moved])
            for part in spans(len(self.left), 32768):
                self.slope[targets[group], part] -= self.kernel.product(self.left[part], right, weights).T
