"""The kernel among training frames, of which half is computed and half mirrored: stored, or only multiplied."""

from collections.abc import Sequence

import numpy as np

from palato.machine import spans, stop_if_abandoned, threaded
from palato.svm.kernels import Kernel
from palato.svm.smo import Gram, compiled

# A side that is no power of two keeps a tile's columns from competing for the same lines of the cache.
_TILE, _PRODUCT_TILE = 400, 832
_PATCH = 8
_LEVELS = 65535
# The standard deviation of rounding a value in [0, 1] to one of the levels.
ROUNDING = 1 / _LEVELS / 12**0.5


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
        turned = np.empty((32, height), values.dtype)
        for start in range(0, width, 32):
            count = min(32, width - start)
            for i in range(height):
                stored = values[top + i, left + start : left + start + count]
                for j in range(count):
                    turned[j, i] = stored[j]
            for j in range(count):
                source_turned, row = turned[j], values[left + start + j, top : top + height]
                for i in range(height):
                    row[i] = source_turned[i]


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
            tile = kernel.block(left[tiles[index]], right[columns])
            _place(tile, values, tiles[index].start, columns.start, real(scale), real(shift), real(ceiling))

    for _ in threaded(fill, range(len(tiles))):
        pass
    return Gram(values, 1 / scale, (values.diagonal() * real(1 / scale)).astype(real))


def subtract_product(kernel: Kernel, left: np.ndarray, changes: np.ndarray, slopes: Sequence[np.ndarray]) -> None:
    """`slopes -= changes @ K(left, left)` without storing the kernel. `changes` is (targets, frames)."""
    right, tiles = kernel.right(left), spans(len(left), _PRODUCT_TILE)

    def patch(job: tuple[int, int]) -> list[tuple[slice, np.ndarray]]:
        """The sums from a square of tiles and from its mirror image."""
        stop_if_abandoned()
        down, across = (range(first, min(first + _PATCH, len(tiles))) for first in job)
        weights = {k: np.ascontiguousarray(changes[:, tiles[k]], left.dtype) for k in (*down, *across)}
        sums = {k: np.zeros(own.shape) for k, own in weights.items()}
        for i, j in ((i, j) for i in down for j in across if j <= i):
            tile = kernel.block(left[tiles[i]], right[tiles[j]])
            sums[j] -= weights[i] @ tile
            if i != j:
                sums[i] -= weights[j] @ tile.T
        return [(tiles[k], total) for k, total in sums.items()]

    corners = range(0, len(tiles), _PATCH)
    for parts in threaded(patch, ((i, j) for i in corners for j in corners if j <= i), ahead=2):
        for part, totals in parts:
            for slope, total in zip(slopes, totals, strict=True):
                slope[part] += total
