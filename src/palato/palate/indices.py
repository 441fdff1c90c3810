"""Indices of contact, from boolean contacts (frames, 62). `docs/palate.md` gives the formulas."""

import functools

import numpy as np

from palato.palate.layout import COLUMN, ROW, to_grid

INDICES = (
    "contact", "alveolar", "palatal", "velar", "cog", "anteriority", "centrality", "dorsopalatal", "asymmetry",
    "constriction_row", "constriction_width",
)  # fmt: skip
# A typical palate is symmetrical, and its grooves are as wide as the table says.
UNKNOWN_TO_TYPICAL = ("asymmetry", "constriction_width")
_OPEN = 9


@functools.cache
def _weights() -> np.ndarray:
    """(62, 9): the sums over electrodes that the indices are made of."""
    regions = [ROW >= 0, ROW < 3, (ROW >= 3) & (ROW < 6), ROW >= 6]
    front = np.array([4921 / 6, 729 / 8, 81 / 8, 9 / 8, 1 / 8, 0, 0, 0])[ROW]
    centre = np.array([1 / 14, 17 / 16, 289 / 16, 4913 / 16])[np.minimum(COLUMN, 7 - COLUMN)]
    sums = [*(region / region.sum() for region in regions), (7.5 - ROW) / 62, front, centre, (ROW >= 5) / 24]
    return np.stack([*sums, np.where(COLUMN < 4, -1, 1) / 62], axis=1)


@functools.cache
def _gaps() -> np.ndarray:
    """For each of a row's 256 patterns, the untouched electrodes between its two sides, if both are touched."""
    patterns = [f"{pattern:08b}" for pattern in range(256)]
    return np.array([p.strip("0").count("0") if "1" in p[:4] and "1" in p[4:] else _OPEN for p in patterns], np.uint8)


def indices(contacts: np.ndarray) -> np.ndarray:
    """(frames, indices) in the order of `INDICES`; NaN where one is undefined, as for an empty palate."""
    result = np.empty((len(contacts), len(INDICES)), np.float32)
    sums = contacts @ _weights()
    result[:, :9] = sums
    with np.errstate(invalid="ignore"):
        result[:, 4], result[:, 8] = sums[:, 4] / sums[:, 0], sums[:, 8] / sums[:, 0]
    result[:, 5], result[:, 6] = np.log1p(sums[:, 5]) / np.log(5742), np.log1p(sums[:, 6]) / np.log(5221)
    gaps = _gaps()[np.packbits(to_grid(contacts).reshape(-1, 64), axis=1)]
    result[:, 9], result[:, 10] = gaps.argmin(axis=1) + 1, gaps.min(axis=1)
    result[result[:, 10] == _OPEN, 9:] = np.nan
    return result


def variability(repetitions: np.ndarray) -> float:
    """The mean over electrodes of min(p, 1 - p), where p is the share of repetitions (rows) that touch it."""
    share = repetitions.mean(axis=0)
    return float(np.minimum(share, 1 - share).mean())
