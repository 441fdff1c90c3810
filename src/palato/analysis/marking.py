"""The tier by which palato knows its own TextGrids wherever they are copied, and whether they were corrected.

It is named "palato", and its one label says where the words and phones came from and gives their checksum, as in
"aligned 3fa9c1d2". Praat keeps it when it saves the file.
"""

import hashlib
import re
import unicodedata
from collections.abc import Sequence

from palato.formats.labels import Interval, Tier

GIVEN, ALIGNED, RECOGNISED, CORRECTED = "given", "aligned", "recognised", "corrected"
_NAME = "palato"
_LABEL = re.compile(rf"({ALIGNED}|{RECOGNISED}|{CORRECTED}) ([0-9a-f]{{8}})")


def _checksum(tiers: Sequence[Tier]) -> str:
    """Of the words and phones alone, so that a tier of notes is no correction."""
    labelled = sorted(
        f"{tier.name} {start:.6f} {end:.6f} {unicodedata.normalize('NFC', label.strip())}"
        for tier in tiers
        if "words" in tier.name or "phones" in tier.name
        for start, end, label in tier.intervals
        if label.strip()
    )
    return hashlib.sha256(ascii(labelled).encode()).hexdigest()[:8]


def mark(tiers: Sequence[Tier], source: str, seconds: float) -> Tier:
    return Tier(_NAME, [Interval(0, seconds, f"{source} {_checksum(tiers)}")])


def source_of(tiers: Sequence[Tier]) -> str:
    """Where a file's labels came from: "given" unless palato wrote it, and "corrected" if they have changed since."""
    for label in (label for tier in tiers if tier.name == _NAME for label in tier.labels):
        if match := _LABEL.fullmatch(label):
            return match[1] if match[2] == _checksum(tiers) else CORRECTED
    return GIVEN
