"""Finding the centres of the training data, by which a model tells unfamiliar sound."""

import warnings
from dataclasses import replace

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from palato.model.familiarity import Familiarity

_DIRECTIONS = 48
_MOST_CENTRES, _FRAMES_PER_CENTRE = 256, 8
_STEPS = 10
_USUAL = 95  # The percentile of held-out speech that is given the distance 1.


def fit_familiarity(rows: np.ndarray, held_out: np.ndarray) -> Familiarity:
    """From standardised rows (frames, width) of the training data, and of speech like it that was held out."""
    _, eigenvectors = np.linalg.eigh(rows.T.astype(np.float64) @ rows)
    directions = eigenvectors[:, -_DIRECTIONS:].astype(np.float32)
    count = min(_MOST_CENTRES, len(rows) // _FRAMES_PER_CENTRE + 1)
    # One thread, so that the sums, and the model file, are the same on any machine. Equal frames do no harm.
    with threadpool_limits(1), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        clusters = KMeans(count, init="random", n_init=1, max_iter=_STEPS, random_state=0).fit(rows @ directions)
    unscaled = Familiarity(directions, clusters.cluster_centers_.astype(np.float32))
    return replace(unscaled, unit=float(np.percentile(unscaled.distance(held_out), _USUAL)) or 1.0)
