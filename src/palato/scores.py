"""Scores of two-class decisions. They are shares from 0 to 1, and NaN where there is nothing to count."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return part / whole


def mean(values: np.ndarray) -> np.ndarray:
    """Over the targets, the last axis, that have a score."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return np.nanmean(values, axis=-1)


@dataclass(frozen=True)
class Counts:
    """`table` is (..., 4, targets): true negatives, false positives, false negatives and true positives."""

    table: np.ndarray

    @classmethod
    def of(cls, Y: np.ndarray, said: np.ndarray) -> "Counts":
        """`Y` (frames, targets) holds 0, 1 and NaN; `said` is boolean."""
        is_minus, is_plus = Y == 0, Y == 1
        return cls(np.sum([is_minus & ~said, is_minus & said, is_plus & ~said, is_plus & said], axis=1))

    @classmethod
    def total(cls, parts: Iterable["Counts"]) -> "Counts":
        return cls(np.sum([part.table for part in parts], axis=0))

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.table + other.table)

    def only(self, target: int) -> "Counts":
        return Counts(self.table[..., [target]])

    def scores(self) -> dict[str, np.ndarray]:
        """Each score for each target. `chance` is the accuracy of always giving the commoner class."""
        tn, fp, fn, tp = np.moveaxis(self.table, -2, 0)
        frames = tn + fp + fn + tp
        return {
            "frames": frames,
            "accuracy": _share(tn + tp, frames),
            "f1_plus": _share(2 * tp, 2 * tp + fp + fn),
            "f1_minus": _share(2 * tn, 2 * tn + fp + fn),
            "chance": _share(np.maximum(tp + fn, tn + fp), frames),
            "share_plus": _share(tp + fn, frames),
            "recall_plus": _share(tp, tp + fn),
            "recall_minus": _share(tn, tn + fp),
        }

    def means(self) -> dict[str, float | None]:
        scores = self.scores()
        return {name: plain(mean(scores[name])) for name in ("accuracy", "f1_plus", "f1_minus", "chance")}


def plain(value: np.ndarray | float) -> float | None:
    """A score as JSON can hold it."""
    return None if np.isnan(value) else round(float(value), 5)
