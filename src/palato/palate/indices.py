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
_OPEN = 9  # Wider than any gap in a row of eight.
# Anteriority weighs an electrode by its row, and centrality by its column from the side. Each weight outweighs all
# those below it together.
_FRONT_WEIGHTS = np.array([4921 / 6, 729 / 8, 81 / 8, 9 / 8, 1 / 8, 0, 0, 0])[ROW]
_CENTRE_WEIGHTS = np.array([1 / 14, 17 / 16, 289 / 16, 4913 / 16])[np.minimum(COLUMN, 7 - COLUMN)]


def _share_of(is_inside: np.ndarray) -> np.ndarray:
    return is_inside / is_inside.sum()


# Each electrode's weight in the sum that an index is made from.
_WEIGHTS = {
    "contact": _share_of(ROW >= 0),
    "alveolar": _share_of(ROW < 3),
    "palatal": _share_of((ROW >= 3) & (ROW < 6)),
    "velar": _share_of(ROW >= 6),
    "cog": (7.5 - ROW) / len(ROW),
    "anteriority": _FRONT_WEIGHTS,
    "centrality": _CENTRE_WEIGHTS,
    "dorsopalatal": _share_of(ROW >= 5),
    "asymmetry": np.where(COLUMN < 4, -1, 1) / len(ROW),
}
_WEIGHT_MATRIX = np.array(list(_WEIGHTS.values()))


@functools.cache
def _gaps() -> np.ndarray:
    """For each of a row's 256 patterns, the untouched electrodes between its two sides, if both are touched."""
    patterns = [f"{pattern:08b}" for pattern in range(256)]
    return np.array([p.strip("0").count("0") if "1" in p[:4] and "1" in p[4:] else _OPEN for p in patterns], np.uint8)


def indices(contacts: np.ndarray) -> np.ndarray:
    """(frames, indices) in the order of `INDICES`; NaN where one is undefined, as for an empty palate."""
    found = dict(zip(_WEIGHTS, _WEIGHT_MATRIX @ contacts.T, strict=True))
    with np.errstate(invalid="ignore"):
        for name in ("cog", "asymmetry"):
            found[name] = found[name] / found["contact"]
    for name in ("anteriority", "centrality"):
        found[name] = np.log1p(found[name]) / np.log1p(_WEIGHTS[name].sum())
    gaps = _gaps()[np.packbits(to_grid(contacts).reshape(-1, 64), axis=1)]
    narrowest = gaps.min(axis=1)
    found["constriction_row"] = np.where(narrowest == _OPEN, np.nan, gaps.argmin(axis=1) + 1)
    found["constriction_width"] = np.where(narrowest == _OPEN, np.nan, narrowest)
    return np.stack([found[name] for name in INDICES], axis=1, dtype=np.float32)


def variability(repetitions: np.ndarray) -> float:
    """The mean over electrodes of min(p, 1 - p), where p is the share of repetitions (rows) that touch it."""
    share = repetitions.mean(axis=0)
    return float(np.minimum(share, 1 - share).mean())
