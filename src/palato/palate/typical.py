"""Made-up contact for labelled speech, from a table of what the tongue typically does in each kind of phone.

`typical.tsv` gives a *reach* for each row: the electrodes touched from either side inwards. Four closes a row (three
the front row), and more is a closure pressed hard enough to last through the smoothing. The first line whose traits a
segment has is its own. As reach is smoothed over time, contact builds up from the sides and releases from the middle.

A phone's reach never depends on its neighbours: a model taught so would report coarticulation that it had not heard.
"""

import csv
import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from palato import timebase
from palato.palate.layout import COLUMN, ROW

_SMOOTHING_SECONDS = 0.014
# The reach at which each electrode is touched. The front row starts one electrode further in.
_DEPTH = np.minimum(COLUMN, 7 - COLUMN) + np.where(ROW == 0, -0.5, 0.5)
_I = frozenset({"front", "close", "vowel"})
_PALATALISED_SHARE = 0.9  # Of the reach of /i/.


@functools.cache
def _table() -> list[tuple[set[str], np.ndarray]]:
    lines = (Path(__file__).parent / "typical.tsv").read_text(encoding="utf-8").splitlines()
    return [(set(traits.split()), np.array(reach, float)) for traits, *reach, _ in csv.reader(lines[1:], "excel-tab")]


@functools.cache
def _reach(traits: frozenset[str]) -> np.ndarray:
    reach = next(reach for needed, reach in _table() if needed <= traits)
    if "palatalised" in traits and "lateral" not in traits:
        return np.maximum(reach, _PALATALISED_SHARE * _reach(_I))
    return reach


def _contacts(reach: np.ndarray) -> np.ndarray:
    return reach[..., ROW] >= _DEPTH


def typical_pattern(traits: frozenset[str]) -> np.ndarray:
    """A segment's 62 contacts."""
    return _contacts(_reach(traits))


def typical_contacts(
    segments: Sequence[tuple[float, float, frozenset[str]]], times: np.ndarray, step: float
) -> np.ndarray:
    """Boolean (frames, 62) from (start, end, traits) in order. Outside the segments, the nearest one holds."""
    starts, ends, kinds = (np.array(column) for column in zip(*segments, strict=True))
    at = np.searchsorted((ends[:-1] + starts[1:]) / 2, times, side="right")
    reaches = np.array([_reach(traits) for traits in kinds])
    return _contacts(timebase.smooth(reaches[at], _SMOOTHING_SECONDS / step))
