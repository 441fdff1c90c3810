"""The one time base. Sound is mono at 16 kHz, and frame `i` of step `s` is centred at `(i + 0.5) * s` seconds."""

import numpy as np
from numpy.typing import ArrayLike

RATE = 16_000
# Times in files are rounded, so a boundary this close to a frame's centre counts as on it.
_SLACK = 1e-7


def frame_count(samples: int, hop: int) -> int:
    """Frames whose centres lie in a sound; at least one."""
    return max(1, (samples + hop // 2) // hop)


def frame_times(count: int, step: float) -> np.ndarray:
    return (np.arange(count) + 0.5) * step


def first_frame_from(times: np.ndarray, boundaries: ArrayLike) -> np.ndarray:
    """The first frame centred at or after each boundary: an interval holds frames from its start's up to its end's."""
    return np.searchsorted(times, np.asarray(boundaries) - _SLACK)


def nearest_frame(times: np.ndarray, wanted: ArrayLike) -> np.ndarray:
    """The frame nearest each wanted time; of two that are equally near, the earlier."""
    return first_frame_from((times[1:] + times[:-1]) / 2, wanted)


def interval_at(times: np.ndarray, starts: ArrayLike, ends: ArrayLike) -> np.ndarray:
    """For each frame the number of the interval that holds it, or -1."""
    found = np.full(len(times), -1)
    for number, (first, stop) in enumerate(
        zip(first_frame_from(times, starts), first_frame_from(times, ends), strict=True)
    ):
        found[first:stop] = number
    return found


def interpolate(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """Rows of `values` at fractional row numbers, linearly, and level beyond the ends."""
    positions = np.clip(positions, 0, len(values) - 1)
    below = positions.astype(int)
    share = (positions - below).astype(values.dtype)[:, None]
    return values[below] * (1 - share) + values[np.minimum(below + 1, len(values) - 1)] * share


def runs(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first frame of each run of equal values, and the frame after its last."""
    edges = np.r_[0, np.flatnonzero(values[1:] != values[:-1]) + 1, len(values)]
    return edges[:-1], edges[1:]


def smoothing_reach(width: float) -> int:
    """Frames on each side that `smooth` reads."""
    return int(3 * width + 0.5)


def smooth(values: np.ndarray, width: float) -> np.ndarray:
    """Rows averaged under a Gaussian whose standard deviation is `width` frames."""
    reach = smoothing_reach(width)
    if not reach:
        return values
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    padded = values[np.clip(np.arange(-reach, len(values) + reach), 0, len(values) - 1)]
    result = np.zeros_like(values)
    for shift, weight in enumerate((weights / weights.sum()).tolist()):
        result += weight * padded[shift : shift + len(values)]
    return result
