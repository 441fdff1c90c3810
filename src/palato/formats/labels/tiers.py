"""Labelled stretches of time: intervals, tiers, and one speaker's phones and words."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_LONGEST_PHONE, _LONGEST_SPACED_PHONE = 3, 8  # In letters, and in characters.
_SHARE_TOO_LONG = 0.3
_EVENTS = {"breath", "silence", "pause", "noise", "IVER", "NOISE", "VOCNOISE", "LAUGH"}
_TRIGRAPH = re.compile(r"\\..")


class Interval(NamedTuple):
    start: float
    end: float
    label: str


@dataclass(frozen=True)
class Tier:
    """`name` and `speaker` are empty where the format has none. The intervals of a point tier have no length."""

    name: str
    intervals: list[Interval]
    is_points: bool = False
    speaker: str = ""

    @property
    def labels(self) -> list[str]:
        return [label for _, _, text in self.intervals if (label := text.strip())]

    def holds_sentences(self) -> bool:
        labels = self.labels
        sentences = sum(" " in label and len(label) > _LONGEST_SPACED_PHONE for label in labels)
        return sentences > _SHARE_TOO_LONG * len(labels)

    def holds_words(self) -> bool:
        """Whether the labels are too long for phones. Diacritics and marks such as `<sil>` do not count."""
        spoken = [label for label in self.labels if label[0] not in "<{[(" and label not in _EVENTS]
        too_long = {label for label in set(spoken) if _letters(label) > _LONGEST_PHONE}
        return sum(label in too_long for label in spoken) > _SHARE_TOO_LONG * len(spoken)


def _letters(label: str) -> int:
    """Without Kaldi's place in the word, the rest of an error label, or the spelling of a trigraph."""
    phone = _TRIGRAPH.sub("x", re.split("[_,]", label)[0])
    return sum(unicodedata.category(character) in ("Ll", "Lu", "Lo") for character in phone)


@dataclass(frozen=True)
class Speech:
    """One speaker's phones and words. `speaker` is empty unless the tiers name one.

    `channel` counts from 1, and is set where speakers have a channel each. `passed_over` names the tiers that hold
    other versions of these phones.
    """

    speaker: str
    phones: list[Interval]
    words: list[Interval]
    channel: int | None = None
    passed_over: tuple[str, ...] = ()


def covered(intervals: Sequence[Interval], by: Iterable[Interval]) -> np.ndarray:
    """For each of `intervals`, whether its midpoint lies inside one of `by`."""
    starts, ends = np.array(sorted([(-np.inf, -np.inf), *(other[:2] for other in by)])).T
    middles = np.array([(start + end) / 2 for start, end, _ in intervals])
    return middles < np.maximum.accumulate(ends)[np.searchsorted(starts, middles) - 1]
