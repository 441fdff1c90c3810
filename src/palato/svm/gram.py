"""The kernel among training frames: stored, with half computed and half mirrored, or only multiplied."""

import math
from collections.abc import Sequence

import numpy as np

from palato.machine import spans, stop_if_abandoned, threaded
from palato.svm import smo
from palato.svm.kernels import LOWEST_EXPONENT, Kernel
from palato.svm.smo import Gram, compiled

# A side that is no power of two keeps a tile's columns from competing for the same lines of the cache.
_TILE, _PRODUCT_TILE = 448, 832
_BAND = 64  # A divisor of _TILE.
_PATCH = 8
# So many rows and columns stay in the cache while every target takes its own from them.
_STORED_TILE, _COMPUTED_TILE = (256, 4096), (512, 1040)
_LEVELS = 65535
# The standard deviation of rounding a value in [0, 1] to one of the levels.
ROUNDING = 1 / _LEVELS / 12**0.5
_LOG2_E = math.log2(math.e)
_POWER_OF_TWO = tuple(math.log(2) ** k / math.factorial(k) for k in range(7, -1, -1))  # Taylor's series of 2**x.
_EXPONENT_BIAS, _FRACTION_BITS = 127, 23  # Of float32.


@compiled
def _exponentiate(values: np.ndarray) -> None:
    """`np.exp` in place, to float32's last digit or two, in a third of the time: a fit takes billions of these."""
    for i in range(len(values)):
        power = min(max(values[i], np.float32(LOWEST_EXPONENT)), np.float32(0)) * np.float32(_LOG2_E)
        whole = np.rint(power)
        series = np.float32(0)
        for coefficient in _POWER_OF_TWO:
            series = series * (power - whole) + np.float32(coefficient)
        values[i] = series * np.int32((np.int32(whole) + _EXPONENT_BIAS) << _FRACTION_BITS).view(np.float32)


def _tile(kernel: Kernel, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    if kernel.name != "rbf" or left.dtype != np.float32:
        return kernel.block(left, right)
    values = left @ right.T
    _exponentiate(values.reshape(-1))
    return values


@compiled
def _mirror(values: np.ndarray, top: int, left: int, height: int, width: int) -> None:
    """Copy the transpose of a tile at (top, left) to (left, top). `width` is a multiple of `_BAND`.

    Moving single entries is slow, so those of four rows are zipped, and moved as 64-bit words.
    """
    last, words_per_four = top + height - 1, values.itemsize // 2
    zipped, turned = np.empty(4 * _BAND, values.dtype), np.empty((_BAND, height + -height % 4), values.dtype)
    zipped_words, turned_words = zipped.view(np.uint64), turned.view(np.uint64)
    for start in range(left, left + width, _BAND):
        for four, i in enumerate(range(top, top + height, 4)):
            a, b = values[i, start:], values[min(i + 1, last), start:]
            c, d = values[min(i + 2, last), start:], values[min(i + 3, last), start:]
            for j in range(_BAND):
                zipped[4 * j], zipped[4 * j + 1], zipped[4 * j + 2], zipped[4 * j + 3] = a[j], b[j], c[j], d[j]
            for word in range(words_per_four):
                for j in range(_BAND):
                    turned_words[j, four * words_per_four + word] = zipped_words[j * words_per_four + word]
        for j in range(_BAND):
            source, row = turned[j], values[start + j, top : top + height]
            for i in range(height):
                row[i] = source[i]


@compiled
def _place(
    tile: np.ndarray, values: np.ndarray, top: int, left: int, scale: float, shift: float, ceiling: float
) -> None:
    """Store `tile * scale + shift`, up to `ceiling`, at (top, left), and its transpose at (left, top)."""
    height, width = tile.shape
    for i in range(height):
        source, row = tile[i], values[top + i, left : left + width]
        for j in range(width):
            row[j] = min(source[j] * scale + shift, ceiling)
    if top != left:
        _mirror(values, top, left, height, width)


def build(kernel: Kernel, left: np.ndarray, room: np.ndarray) -> Gram:
    """The kernel among the rows of `left`, stored in the flat array `room`. Integer storage holds RBF values only."""
    size, real = len(left), left.dtype.type
    values = room[: size * size].reshape(size, size)
    scale, shift, ceiling = (_LEVELS, 0.5, _LEVELS) if room.dtype.kind == "u" else (1, 0, np.inf)
    right = kernel.right(left)
    tiles = spans(size, _TILE)

    def fill(index: int) -> None:
        for columns in tiles[: index + 1]:
            stop_if_abandoned()
            tile = _tile(kernel, left[tiles[index]], right[columns])
            _place(tile, values, tiles[index].start, columns.start, real(scale), real(shift), real(ceiling))

    for _ in threaded(fill, range(len(tiles))):
        pass
    return Gram(values, 1 / scale, (values.diagonal() * real(1 / scale)).astype(real))


@compiled
def _gather(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    """`out[:] = values[rows][:, columns]`. Four rows at once keep the memory busy."""
    last = len(rows) - 1
    for i in range(0, len(rows), 4):
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        a, b, c, d = values[rows[i]], values[rows[j]], values[rows[k]], values[rows[m]]
        out_a, out_b, out_c, out_d = out[i], out[j], out[k], out[m]
        for place in range(len(columns)):
            column = columns[place]
            out_a[place], out_b[place], out_c[place], out_d[place] = a[column], b[column], c[column], d[column]


def part(stored: Gram, frames: np.ndarray, room: np.ndarray) -> Gram:
    """The kernel among `frames`, copied from `stored` into the flat array `room`."""
    values = room[: len(frames) ** 2].reshape(len(frames), len(frames))
    columns = frames.astype(np.uint32)
    for _ in threaded(
        lambda rows: _gather(stored.values, frames[rows], columns, values[rows]), spans(len(frames), 512)
    ):
        stop_if_abandoned()
    return Gram(values, stored.unit, stored.diagonal[frames])


@compiled
def _subtract_sparse(values: np.ndarray, rows: np.ndarray, changes: np.ndarray, first: int, sums: np.ndarray) -> None:
    """`sums -= changes @ values[rows]`, in as many columns from `first` on as `sums` has. `changes` is mostly zero."""
    moved, weights = np.empty(len(rows), np.int64), np.empty(len(rows), changes.dtype)
    for t in range(len(changes)):
        count = 0
        for k in range(len(rows)):
            moved[count], weights[count] = rows[k], changes[t, k]
            count += changes[t, k] != 0
        smo.subtract_rows(values, moved[:count], weights, first, sums[t])


def subtract_rows(
    kernel: Kernel,
    left: np.ndarray,
    stored: Gram | None,
    frames: np.ndarray,
    changes: np.ndarray,
    slopes: Sequence[np.ndarray],
) -> None:
    """`slopes -= changes @ K(left[frames], left)`, fetching each row once for all targets, from `stored` if given."""
    height, width = _STORED_TILE if stored else _COMPUTED_TILE
    moved = np.flatnonzero(changes.any(axis=0))
    groups = [moved[rows] for rows in spans(len(moved), height)]
    weights = [(changes.take(group, axis=1) * (stored.unit if stored else 1)).astype(left.dtype) for group in groups]

    def subtract(strip: slice) -> None:
        stop_if_abandoned()
        sums = np.zeros((len(slopes), strip.stop - strip.start), left.dtype)
        right = kernel.right(left[:0] if stored else left[strip])
        for group, own in zip(groups, weights, strict=True):
            if stored:
                _subtract_sparse(stored.values, frames[group], own, strip.start, sums)
            else:
                _subtract_sparse(_tile(kernel, left[frames[group]], right), np.arange(len(group)), own, 0, sums)
        for slope, total in zip(slopes, sums, strict=True):
            slope[strip] += total

    for _ in threaded(subtract, spans(len(left), width)):
        pass


def product(kernel: Kernel, left: np.ndarray, beta: np.ndarray) -> np.ndarray:
    """`beta @ K(left, left)` without storing the kernel. `beta` and the result are (targets, frames)."""
    # Frames that follow each other share their labels, so their partial sums would grow large, and lose digits.
    order = np.random.default_rng(0).permutation(len(left))
    tiles = [order[span] for span in spans(len(left), _PRODUCT_TILE)]

    def patch(job: tuple[int, int]) -> list[tuple[np.ndarray, np.ndarray]]:
        """The sums from a square of tiles and from its mirror image."""
        stop_if_abandoned()
        down, across = (range(first, min(first + _PATCH, len(tiles))) for first in job)
        lefts, rights = {i: left[tiles[i]] for i in down}, {j: kernel.right(left[tiles[j]]) for j in across}
        weights = {k: np.ascontiguousarray(beta[:, tiles[k]].T, left.dtype) for k in (*down, *across)}
        sums = {k: np.zeros(own.shape) for k, own in weights.items()}
        for i, j in ((i, j) for i in down for j in across if j <= i):
            tile = _tile(kernel, lefts[i], rights[j])
            sums[j] += tile.T @ weights[i]
            if i != j:
                sums[i] += tile @ weights[j]
        return [(tiles[k], total) for k, total in sums.items()]

    totals = np.zeros((len(left), len(beta)))
    corners = range(0, len(tiles), _PATCH)
    for parts in threaded(patch, ((i, j) for i in corners for j in corners if j <= i), ahead=2):
        for frames, total in parts:
            totals[frames] += total
    return totals.T
