"""A small stack of convolutions over time: the last part of each learned front end."""

from collections.abc import Mapping

import numpy as np

from palato.frontends.spectra import stacked

Tensors = Mapping[str, np.ndarray]


def standardised(rows: np.ndarray) -> np.ndarray:
    """Each row with a mean of 0 and a variance of 1."""
    centred = rows - rows.mean(axis=1, keepdims=True)
    variances = np.einsum("ij,ij->i", centred, centred)[:, None] / rows.shape[1]
    centred /= np.sqrt(variances + np.float32(1e-5))
    return centred


def convolved(tensors: Tensors, layer: str, rows: np.ndarray) -> np.ndarray:
    """For each row, the rows at the layer's offsets side by side, through its weight and bias."""
    result = stacked(rows, tensors[f"{layer}.offsets"], slice(0, len(rows))) @ tensors[f"{layer}.weight"]
    result += tensors[f"{layer}.bias"]
    return result


def through_blocks(tensors: Tensors, rows: np.ndarray) -> np.ndarray:
    """Each block adds a convolution of the rectified rows to them, in place."""
    number = 0
    while f"block{number}.weight" in tensors:
        rows += convolved(tensors, f"block{number}", rows.clip(0, np.inf))
        number += 1
    return standardised(rows)
