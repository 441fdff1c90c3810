"""How well each phone of an alignment was heard, whoever placed it."""

from collections.abc import Sequence

import numpy as np

from palato.decoding.evidence import WORST_SCORE, Evidence
from palato.phones.traits import units


def confidences(evidence: Evidence, phones: Sequence[tuple[float, float, str]]) -> list[float]:
    """For each (start, end, IPA), from 0 to 1: how nearly it sounded as good as the best of any phone or a pause.

    It is the geometric mean over its frames of its probability as a share of the best one's. A label that is no IPA
    phone gets NaN.
    """
    labels = {label: column for column, label in enumerate({label: None for _, _, label in phones if units(label)})}
    if not labels or not len(evidence):
        return [np.nan] * len(phones)
    columns = np.array([labels.get(label, -1) for _, _, label in phones])
    times = np.array([(start, end) for start, end, _ in phones])
    firsts = np.minimum(evidence.frames_at(times[:, 0]), len(evidence) - 1)
    stops = np.maximum(evidence.frames_at(times[:, 1]), firsts + 1)
    sums = np.zeros(len(phones))
    for block in evidence.blocks():
        scores = np.clip(evidence.part(block).phone_scores(list(labels)), WORST_SCORE, 0)
        totals = np.vstack([np.zeros(len(labels)), np.cumsum(scores, axis=0, dtype=np.float64)])
        own = (firsts < block.stop) & (stops > block.start)
        first, stop = (np.clip(frames[own] - block.start, 0, len(scores)) for frames in (firsts, stops))
        sums[own] += totals[stop, columns[own]] - totals[first, columns[own]]
    return np.where(columns >= 0, np.exp(np.minimum(sums, 0) / (stops - firsts)), np.nan).tolist()
