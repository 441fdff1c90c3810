"""Any aligner's or annotator's label file as tiers of intervals in seconds."""

import functools
import math
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from palato.errors import PalatoError, naming
from palato.formats.labels import aligners, columns, hierarchies
from palato.formats.labels.columns import Clock
from palato.formats.labels.textgrid import read_textgrid
from palato.formats.labels.tiers import Interval, Speech, Tier, choose_tiers
from palato.formats.text import read_text

__all__ = ["PHONE_SUFFIXES", "WORD_SUFFIXES", "Clock", "Interval", "Speech", "Tier", "choose_tiers", "read_labels"]

# Of several files beside one recording, the first in this order that holds phones is used.
PHONE_SUFFIXES = (
    ".textgrid", "_annot.json", ".eaf", ".par", ".phn", ".phones", ".tsv", ".lab", ".lablaut", "xx.lablaut", ".rec",
    ".mlf", ".ctm", ".csv", ".txt",
)  # fmt: skip
WORD_SUFFIXES = (".wrd", ".words")

T = TypeVar("T")


def read_labels(path: Path, clock: Clock | None = None, recording: str | None = None) -> list[Tier]:
    """All tiers of a file, each in order of time; none for a mere transcript.

    `recording` is the stem to look up in a file that covers many (MLF, CTM).
    """
    with naming(path):
        tiers = _tiers(path, path.suffix.lower(), clock or Clock(), recording or path.stem)
        for start, end, label in (interval for tier in tiers for interval in tier.intervals):
            if not (math.isfinite(start) and math.isfinite(end) and start <= end):
                raise PalatoError(f"the label {label[:40]!r} runs from {start} to {end} s")
    return [Tier(tier.name, sorted(tier.intervals, key=lambda i: i[:2]), tier.is_points) for tier in tiers]


def _tiers(path: Path, suffix: str, clock: Clock, recording: str) -> list[Tier]:
    if suffix == ".textgrid":
        path.stat()
        return read_textgrid(path)
    if suffix == ".ctm":
        return _entry(_ctm(path, path.stat().st_mtime_ns), recording, path) or []
    if suffix == ".mlf":
        return columns.parse_columns(_entry(_mlf(path, path.stat().st_mtime_ns), recording, path) or "", suffix, clock)
    text = read_text(path)
    if suffix == ".json":
        return hierarchies.parse_emu(text)
    if suffix == ".eaf":
        return hierarchies.parse_elan(text)
    if suffix == ".par" or text.startswith("LHD:"):
        return aligners.parse_partitur(text)
    if text.startswith("#!MLF!#"):
        return columns.parse_columns(_entry(columns.split_mlf(text), recording, path) or "", ".mlf", clock)
    if aligners.is_xlabel(text):
        return aligners.parse_xlabel(text, suffix)
    return columns.parse_columns(text, suffix, clock)


@functools.lru_cache(maxsize=1)
def _ctm(path: Path, _version: int) -> dict[str, list[Tier]]:
    return aligners.split_ctm(read_text(path))


@functools.lru_cache(maxsize=1)
def _mlf(path: Path, _version: int) -> dict[str, str]:
    return columns.split_mlf(read_text(path))


def _entry(entries: Mapping[str, T], recording: str, path: Path) -> T | None:
    """The recording's entry. A file named after the recording may call its one entry anything."""
    if recording in entries or recording != path.stem or not entries:
        return entries.get(recording)
    if len(entries) > 1:
        raise PalatoError(f"covers {len(entries)} recordings, and none is named {recording!r}")
    return next(iter(entries.values()))
