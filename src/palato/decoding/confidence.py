"""How well each phone of an alignment was heard, whoever placed it."""

from collections.abc import Sequence

import numpy as np

from palato.decoding.evidence import WORST_SCORE, Evidence
from palato.phones.traits import units

TimedPhones = Sequence[tuple[float, float, str]]


def confidences(evidence: Evidence, phones: TimedPhones) -> list[float]:
    """For each (start, end, IPA), from 0 to 1: how nearly it sounded as good as the best of any phone or a pause.

    It is the geometric mean over its frames of its probability as a share of the best one's. A label that is no IPA
    phone gets NaN.
    """
    return np.exp(mean_scores(evidence, phones)[0]).tolist()


def mean_scores(evidence: Evidence, phones: TimedPhones) -> tuple[np.ndarray, np.ndarray]:
    """The mean score over each phone's frames: its own, or NaN for no IPA phone, and that of a phone by chance."""
    labels = {label: column for column, label in enumerate({label: None for _, _, label in phones if units(label)})}
    if not labels or not len(evidence):
        return np.full(len(phones), np.nan), np.full(len(phones), np.nan)
    columns = np.array([labels.get(label, -1) for _, _, label in phones])
    times = np.array([(start, end) for start, end, _ in phones])
    firsts = np.minimum(evidence.frames_at(times[:, 0]), len(evidence) - 1)
    stops = np.maximum(evidence.frames_at(times[:, 1]), firsts + 1)
    own, by_chance = np.zeros(len(phones)), np.zeros(len(phones))
    for block in evidence.blocks():
        part = evidence.part(block)
        scores = np.column_stack([np.clip(part.phone_scores(list(labels)), WORST_SCORE, 0), part.chance])
        totals = np.vstack([np.zeros(scores.shape[1]), np.cumsum(scores, axis=0, dtype=np.float64)])
        is_here = (firsts < block.stop) & (stops > block.start)
        first, stop = (np.clip(frames[is_here] - block.start, 0, len(part)) for frames in (firsts, stops))
        own[is_here] += totals[stop, columns[is_here]] - totals[first, columns[is_here]]
        by_chance[is_here] += totals[stop, -1] - totals[first, -1]
    own[columns < 0] = np.nan
    return own / (stops - firsts), by_chance / (stops - firsts)
