"""Made-up contact for labelled speech, from a table of what the tongue typically does in each kind of phone.

`typical.tsv` gives a *reach* for each row: the electrodes touched from either side inwards. Four closes a row (three
the front row), and more is a closure pressed hard enough to last through the smoothing. The first line whose traits a
segment has is its own. A consonant *yields* to the vowels around it by a share of their departure from schwa. As reach
is smoothed over time, contact builds up from the sides and releases from the middle.
"""

import csv
import functools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from palato import timebase
from palato.palate.layout import COLUMN, ROW

_SMOOTHING_SECONDS = 0.014
_DEPTH = np.minimum(COLUMN, 7 - COLUMN) + 0.5 - (ROW == 0)
_SCHWA, _I = frozenset({"vowel"}), frozenset({"front", "close", "vowel"})


@functools.cache
def _table() -> list[tuple[set[str], np.ndarray, float]]:
    lines = (Path(__file__).parent / "typical.tsv").read_text(encoding="utf-8").splitlines()
    return [
        (set(row[0].split()), np.array(row[1:9], float), float(row[9])) for row in csv.reader(lines[1:], delimiter="\t")
    ]


@functools.cache
def _entry(traits: frozenset[str]) -> tuple[np.ndarray, float]:
    reach, yields = next((reach, yields) for needed, reach, yields in _table() if needed <= traits)
    if "palatalised" in traits and "lateral" not in traits:
        return np.maximum(reach, 0.9 * _entry(_I)[0]), yields / 2
    return reach, yields


def _contacts(reach: np.ndarray) -> np.ndarray:
    return reach[..., ROW] >= _DEPTH


def typical_pattern(traits: frozenset[str]) -> np.ndarray:
    """A segment's 62 contacts between schwas."""
    return _contacts(_entry(traits)[0])


def typical_contacts(
    segments: Sequence[tuple[float, float, frozenset[str]]], times: np.ndarray, step: float
) -> np.ndarray:
    """Boolean (frames, 62) from (start, end, traits) in order. Outside the segments, the nearest one holds."""
    schwa = _entry(_SCHWA)[0]
    vowels = [((start + end) / 2, _entry(traits)[0]) for start, end, traits in segments if "vowel" in traits]
    centres, shapes = zip(*(vowels or [(0.0, schwa)]), strict=True)
    colouring = timebase.interpolate(np.array(shapes), np.interp(times, centres, np.arange(len(centres)))) - schwa
    starts, ends, kinds = (np.array(column) for column in zip(*segments, strict=True))
    at = np.searchsorted((ends[:-1] + starts[1:]) / 2, times, side="right")
    reaches, yields = (np.array(column) for column in zip(*map(_entry, kinds), strict=True))
    return _contacts(timebase.smooth(reaches[at] + yields[at, None] * colouring, _SMOOTHING_SECONDS / step))
