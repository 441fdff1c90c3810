"""The 62 electrodes: 8 rows from the front, 6 in the first and 8 in the others, numbered left to right as drawn."""

import numpy as np

ELECTRODES = tuple(f"e{number}" for number in range(1, 63))
# Each electrode's place, from 0, on a grid of 8 by 8.
ROW, COLUMN = np.divmod(np.r_[1:7, 8:64], 8)
MIRRORED = np.lexsort((-COLUMN, ROW))

MEASURED, ESTIMATED, TYPICAL = "measured", "estimated from EPG training", "estimated typical"
# What each kind of palate is, in a line for people who are not phoneticians.
EXPLANATIONS = {
    MEASURED: "Measured palate: this contact was recorded with an artificial palate in the mouth.",
    ESTIMATED: "Estimated palate: worked out from the sound by a model that learned from measured contact. "
    "It is not a measurement and not a diagnosis.",
    TYPICAL: "Estimated typical palate: where the tongue usually touches for the sound that was heard, not a "
    "measurement of this speaker's tongue. It cannot show a distortion such as a lateral s, has not been checked "
    "against children's tongues, and is not a diagnosis.",
}


def to_grid(values: np.ndarray, fill: float = 0) -> np.ndarray:
    """(..., 62) as (..., 8, 8), with `fill` in the front corners."""
    grid = np.full((*values.shape[:-1], 8, 8), fill, values.dtype)
    grid[..., ROW, COLUMN] = values
    return grid


def row_shares(contacts: np.ndarray) -> np.ndarray:
    """The share of each row that is touched: (frames, 62) to (frames, 8)."""
    return contacts @ (np.eye(8, dtype=np.float32)[ROW] / np.bincount(ROW).astype(np.float32))
