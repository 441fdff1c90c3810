"""Sequential minimal optimisation for one target, in blocks that fit the processor's cache.

With `beta = y * alpha`, C-SVC's dual is

    minimise  beta' K beta / 2 - y' beta    subject to  lower <= beta <= upper,  sum(beta) = 0.

`slope` is `y - K beta`. A variable can *rise* while below `upper` and *fall* while above `lower`. The *gap* is the
largest slope that can rise less the smallest that can fall; LIBSVM stops when it is under the tolerance.

Each step picks the variables that violate most, solves them by second-order SMO (Fan, Chen and Lin, 2005) on their own
small kernel, then reads each changed row of the large kernel once to bring all slopes up to date.
"""

from typing import Any, NamedTuple

import numpy as np

from palato.compiling import compiler
from palato.machine import stop_if_abandoned

# Comparing a float's leading bits with an index in the rest finds a maximum and its place in one vectorised pass.
_LARGEST_BLOCK = 4096
_INDEX = _LARGEST_BLOCK - 1
_LANE = 64  # A block's rows are padded to a multiple of this, so that loops over them have no scalar tail.
# Adding this to a slope keeps a variable that cannot move out of a search. That works only for slopes well below it,
# so a solver whose slopes pass `_LARGEST_SLOPE` gives up.
_FAR, _LARGEST_SLOPE = 1e30, 1e18
_MIN_CURVATURE = 1e-12
# Stepping past a pair's own optimum saves a third of the steps. The share of overstep grows at this rate with how
# much the two variables interact, up to the largest.
_OVERSTEP_RATE, _LARGEST_OVERSTEP = 3.0, 0.6
_WORK_PER_CALL = 2e8  # Entries read between looks for Ctrl-C.
STUCK = 2**60  # In place of a count of iterations: the arithmetic has run out of range.
_RISES, _FALLS, _FREE = 1, 2, 3  # The ways in which a variable can move, as bits.

# A problem is slow once it has taken this many iterations for each free variable. All of these then join the block.
_SLOW_ITERATIONS = 4
# Solving a block of the worst violators tightly overshoots for all others, so it leaves this share of the gap.
_GAP_LEFT, _GAP_LEFT_IF_SLOW = 0.75, 0.15
_FEWEST_LANES = 64
# Rows longer than this are applied a few at a time, while gathering has left them in the cache.
_LONG_ROW, _LONG_ROWS_AT_ONCE = 8000, 7

compiled = compiler(fastmath={"contract", "nsz", "arcp"})


class Gram(NamedTuple):
    """A square kernel matrix, `values * unit`. The type of `diagonal` sets the precision of the arithmetic."""

    values: np.ndarray
    unit: float
    diagonal: np.ndarray


@compiled
def _key(value: float, index: int) -> Any:
    """An integer that sorts as `value` does, with `index` in its last bits."""
    bits = np.float32(value).view(np.int32)
    ordered = np.int32(bits ^ np.int32((bits >> 31) & 0x7FFFFFFF))
    return np.int32(np.int32(ordered & ~_INDEX) | np.int32(index))


@compiled
def _steepest(slope: np.ndarray, moves: np.ndarray, lanes: int) -> tuple[float, float, np.ndarray]:
    """The two ends of the gap, and from each of `lanes` interleaved groups the variable nearest each end."""
    n = len(slope)
    tops, bottoms = np.full(lanes, -_FAR), np.full(lanes, _FAR)
    top_at, bottom_at = np.zeros(lanes, np.int64), np.zeros(lanes, np.int64)
    for start in range(0, n, lanes):
        slopes, may = slope[start : start + lanes], moves[start : start + lanes]
        for k in range(len(slopes)):
            value, top, at = slopes[k], tops[k], top_at[k]
            better = (may[k] & _RISES != 0) & (value > top)
            tops[k], top_at[k] = (value if better else top), (start + k if better else at)
        for k in range(len(slopes)):
            value, bottom, at = slopes[k], bottoms[k], bottom_at[k]
            better = (may[k] & _FALLS != 0) & (value < bottom)
            bottoms[k], bottom_at[k] = (value if better else bottom), (start + k if better else at)
    marks = np.zeros(n, np.bool_)
    for k in range(lanes):
        marks[top_at[k]] = marks[bottom_at[k]] = True
    return tops.max(), bottoms.min(), marks


@compiled
def _marked(marks: np.ndarray) -> np.ndarray:
    """The places of the marks, found without a branch that the processor would mispredict."""
    places, count = np.empty(len(marks) + 1, np.uint32), 0
    for t in range(len(marks)):
        places[count] = t
        count += marks[t]
    return places[:count]


@compiled
def _block_row(source: np.ndarray, block: np.ndarray, unit: float, row: np.ndarray) -> None:
    for column in range(len(block)):
        row[column] = source[block[column]] * unit
    row[len(block) :] = 0


@compiled
def subtract_rows(gram: np.ndarray, rows: np.ndarray, weights: np.ndarray, first: int, slope: np.ndarray) -> None:
    """`slope -= weights @ gram[rows]`, for as many columns from `first` on as `slope` has."""
    real, last = weights.dtype.type, len(rows) - 1
    w = np.empty(8, weights.dtype)
    for k in range(0, len(rows), 8):  # Eight rows at once keep the memory streaming at full speed.
        for lane in range(8):
            w[lane] = weights[k + lane] if k + lane <= last else 0
        a, b = gram[rows[k], first:], gram[rows[min(k + 1, last)], first:]
        c, d = gram[rows[min(k + 2, last)], first:], gram[rows[min(k + 3, last)], first:]
        e, f = gram[rows[min(k + 4, last)], first:], gram[rows[min(k + 5, last)], first:]
        g, h = gram[rows[min(k + 6, last)], first:], gram[rows[min(k + 7, last)], first:]
        wa, wb, wc, wd, we, wf, wg, wh = w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]
        for t in range(len(slope)):
            half = wa * real(a[t]) + wb * real(b[t]) + wc * real(c[t]) + wd * real(d[t])
            slope[t] -= half + (we * real(e[t]) + wf * real(f[t]) + wg * real(g[t]) + wh * real(h[t]))


@compiled
def _apply(
    gram: np.ndarray,
    unit: float,
    block: np.ndarray,
    touched: np.ndarray,
    values: np.ndarray,
    slope: np.ndarray,
    beta: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Give the `touched` variables of the block their new `values`, and bring all slopes up to date."""
    rows = np.empty(len(touched), np.int64)
    for k in range(len(touched)):
        rows[k] = block[touched[k]]
        weights[k], beta[rows[k]] = (values[touched[k]] - beta[rows[k]]) * unit, values[touched[k]]
    subtract_rows(gram, rows, weights, 0, slope)


@compiled
def _solve_block(
    gram: np.ndarray,
    unit: float,
    diagonal: np.ndarray,
    block: np.ndarray,
    slope: np.ndarray,
    beta: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    middle: float,
    tolerance: float,
    batch: int,
    scratch: np.ndarray,
) -> int:
    """Improve the variables in `block`, the others held still, and count the iterations.

    Changes reach `beta` and `slope` whenever `batch` variables have some waiting.
    """
    real = scratch.dtype.type
    size = len(block)
    width = -(-size // _LANE) * _LANE  # The padding is variables that cannot move.
    near, own = np.zeros(width, scratch.dtype), np.ones(width, scratch.dtype)
    no_rise, no_fall = np.full(width, real(_FAR)), np.full(width, real(_FAR))
    values, row_of, weights = np.empty(size), np.full(size, -1), np.empty(size, scratch.dtype)
    touched, is_touched = np.empty(size, np.int64), np.zeros(size, np.bool_)
    best = np.int32(-(2**31))
    for k in range(size):
        t = block[k]
        near[k], own[k], values[k] = slope[t] - middle, diagonal[t], beta[t]
        no_rise[k] = 0 if beta[t] < upper[t] else _FAR
        no_fall[k] = 0 if beta[t] > lower[t] else _FAR
        best = max(best, _key(near[k] - no_rise[k], k))
    iterations = waiting = filled = 0
    while iterations < min(50 * size, _WORK_PER_CALL // size):
        i = best & _INDEX
        if no_rise[i]:
            break
        if row_of[i] < 0:
            row_of[i], filled = filled, filled + width
            _block_row(gram[block[i]], block, real(unit), scratch[row_of[i] : filled])
        row_i, top, own_i = scratch[row_of[i] : row_of[i] + width], near[i], own[i]
        best, widest = np.int32(0), np.int32(0)
        for k in range(width):
            drop = max(top - near[k] - no_fall[k], real(0))
            curvature = max(own_i + own[k] - real(2) * row_i[k], real(_MIN_CURVATURE))
            gain = np.float32(drop * drop / curvature).view(np.int32)
            best = max(best, np.int32(np.int32(gain & ~_INDEX) | np.int32(k)))
            widest = max(widest, np.float32(drop).view(np.int32))
        if np.int32(widest).view(np.float32) < tolerance or best <= _INDEX:
            break
        j = best & _INDEX
        if no_fall[j]:  # Only an overflow lets such a variable, or the padding, win.
            break
        if row_of[j] < 0:
            row_of[j], filled = filled, filled + width
            _block_row(gram[block[j]], block, real(unit), scratch[row_of[j] : filled])
        row_j = scratch[row_of[j] : row_of[j] + width]
        room_i, room_j = upper[block[i]] - values[i], values[j] - lower[block[j]]
        interaction = 2.0 * row_i[j] / max(own_i + own[j], _MIN_CURVATURE)
        stretch = 1.0 + min(max(_OVERSTEP_RATE * interaction, 0.0), _LARGEST_OVERSTEP)
        curvature_ij = max(np.float64(own_i) + own[j] - 2.0 * row_i[j], _MIN_CURVATURE)
        step = min(stretch * (top - near[j]) / curvature_ij, room_i, room_j)
        values[i] = upper[block[i]] if step == room_i else values[i] + step
        values[j] = lower[block[j]] if step == room_j else values[j] - step
        no_rise[i], no_fall[i] = (_FAR if step == room_i else 0.0), 0
        no_fall[j], no_rise[j] = (_FAR if step == room_j else 0.0), 0
        best, short_step = np.int32(-(2**31)), real(step)
        for k in range(width):
            moved = near[k] - short_step * (row_i[k] - row_j[k])
            near[k] = moved
            best = max(best, _key(moved - no_rise[k], k))
        iterations += 1
        for changed in (np.int64(i), np.int64(j)):
            if not is_touched[changed]:
                is_touched[changed], touched[waiting] = True, changed
                waiting += 1
        if waiting >= batch:
            _apply(gram, unit, block, touched[:waiting], values, slope, beta, weights)
            is_touched[:], waiting = False, 0
    _apply(gram, unit, block, touched[:waiting], values, slope, beta, weights)
    return iterations


@compiled
def _moves(beta: float, lower: float, upper: float) -> int:
    return (_RISES if beta < upper else 0) | (_FALLS if beta > lower else 0)


@compiled
def _usual_lanes(n: int) -> int:
    """Half the size of a block among `n` variables.

    A wider block finds better pairs, and each iteration costs more. A sixteenth of the variables is best up to 512;
    only where reading a row of the large kernel dwarfs the iteration does a fortieth pay, up to 1024.
    """
    if n // 40 > 512:
        return min(n // 40, 1024)
    return min(max(n // 16, _FEWEST_LANES), 512)


@compiled
def _advance(
    gram: np.ndarray,
    unit: float,
    diagonal: np.ndarray,
    slope: np.ndarray,
    beta: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    tolerance: float,
    done: int,
    scratch: np.ndarray,
) -> tuple[bool, int]:
    """Go on from iteration `done` for a fraction of a second. Returns whether the gap closed, and the new count."""
    n, largest = len(slope), int(len(scratch) ** 0.5) // _LANE * _LANE
    moves = np.empty(n, np.uint8)
    free = work = 0
    for t in range(n):
        moves[t] = _moves(beta[t], lower[t], upper[t])
        free += moves[t] == _FREE
    while work < _WORK_PER_CALL:
        lanes = _FEWEST_LANES + free // 16
        is_slow = done > _SLOW_ITERATIONS * free and free + 2 * lanes <= largest
        if not is_slow:
            lanes = _usual_lanes(n)
        top, bottom, marks = _steepest(slope, moves, min(lanes, n, largest // 2))
        if top - bottom < tolerance:
            return True, done
        if top - bottom > _LARGEST_SLOPE:
            return False, STUCK
        if is_slow:
            for t in range(n):
                marks[t] |= moves[t] == _FREE
        block = _marked(marks)
        goal = max(0.9 * tolerance, (_GAP_LEFT_IF_SLOW if is_slow else _GAP_LEFT) * (top - bottom))
        batch = _LONG_ROWS_AT_ONCE if n > _LONG_ROW and not is_slow else _LARGEST_BLOCK
        used = _solve_block(
            gram, unit, diagonal, block, slope, beta, lower, upper, (top + bottom) / 2, goal, batch, scratch
        )
        if not used:
            return False, STUCK
        for t in block:
            free -= moves[t] == _FREE
            moves[t] = _moves(beta[t], lower[t], upper[t])
            free += moves[t] == _FREE
        done += used + 1
        rows_read = min(2 * used, len(block)) + 16  # Choosing the block costs as much as 16 rows.
        work += rows_read * n + used * len(block)
    return False, done


def optimise(
    gram: Gram,
    slope: np.ndarray,
    beta: np.ndarray,
    lower: np.ndarray,
    upper: np.ndarray,
    tolerance: float,
    limit: int,
    scratch_bytes: float = 2**27,
) -> int:
    """Improve `beta` and `slope` in place until the gap is under `tolerance` or for `limit` iterations; count these."""
    # A block's own kernel has room for every variable and its lanes, if the memory allows.
    wanted, affordable = 9 * len(beta) // 8 + 4 * _LANE, int((scratch_bytes / gram.diagonal.itemsize) ** 0.5)
    side = min(wanted, max(affordable, 4 * _LANE), _LARGEST_BLOCK)
    scratch = np.empty(side**2, gram.diagonal.dtype)
    is_closed, done = False, 0
    while not is_closed and done < limit:
        stop_if_abandoned()
        is_closed, done = _advance(*gram, slope, beta, lower, upper, tolerance, done, scratch)
    return done


def gap(slope: np.ndarray, beta: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> float:
    """How far the optimality conditions are from holding."""
    return float(slope.max(where=beta < upper, initial=-np.inf) - slope.min(where=beta > lower, initial=np.inf))


def intercept(slope: np.ndarray, beta: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> float:
    """LIBSVM's choice: the mean slope of the free variables or, without any, the middle of the gap."""
    rises, falls = beta < upper, beta > lower
    if (free := rises & falls).any():
        return float(slope[free].mean())
    return float(slope[rises].max() + slope[falls].min()) / 2


def duality_gap(slope: np.ndarray, beta: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> float:
    """The most by which the objective can still fall."""
    offset = slope - intercept(slope, beta, lower, upper)
    return float(offset @ np.where(offset > 0, upper - beta, lower - beta))
