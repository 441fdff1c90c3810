"""Any aligner's or annotator's label file as tiers of intervals in seconds."""

import functools
import math
import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from palato.errors import PalatoError, naming
from palato.formats.labels import aligners, elan, htk
from palato.formats.labels.choosing import choose_tiers, speaker_of
from palato.formats.labels.columns import parse_columns
from palato.formats.labels.headed import Headed, headed_tiers, read_headed
from palato.formats.labels.json_files import parse_json
from palato.formats.labels.textgrid import parse_textgrid, read_textgrid
from palato.formats.labels.tiers import Interval, Speech, Tier
from palato.formats.labels.times import Clock
from palato.formats.text import read_text

__all__ = [
    "PHONE_SUFFIXES",
    "WORD_SUFFIXES",
    "Clock",
    "Interval",
    "Speech",
    "Tier",
    "choose_tiers",
    "covers_many",
    "looks_like_labels",
    "read_labels",
    "speaker_of",
]

# Of several files beside one recording, the first in this order that holds phones is used.
PHONE_SUFFIXES = (
    ".textgrid", "_annot.json", ".eaf", ".par", ".phn", ".phones", ".tsv", ".lab", ".lablaut", "xx.lablaut", ".rec",
    ".mlf", ".ctm", ".json", ".csv", ".txt",
)  # fmt: skip
WORD_SUFFIXES = (".wrd", ".words")
# Annotations in formats that palato does not read.
_FOREIGN_SUFFIXES = (".cha", ".trs", ".exb", ".flk", ".xra", ".srt", ".vtt", ".stm", ".rttm", ".seg", ".segs", ".ph")
_GENERAL_SUFFIXES = (".json", ".csv", ".tsv", ".txt", ".lab")
_TABLE_SUFFIXES = (".csv", ".tsv")
_HEAD_BYTES = 4096
_TIME = r"(?<![^\s;,|\"])\d[\d:]*(?:[.,]\d+)?(?![^\s;,|\"])"
_TIMED_JSON = re.compile(r'"(tiers|levels|segments|words|phones|phonemes|start|onset|begin)"\s*:')

T = TypeVar("T")


def read_labels(path: Path, clock: Clock | None = None, recording: str | None = None) -> list[Tier]:
    """All tiers of a file, each in order of time; none for a mere transcript.

    `recording` is the stem to look up in a file that covers many (MLF, CTM, a table with a column of files).
    """
    with naming(path):
        tiers = _tiers(path, path.suffix.lower(), clock or Clock(), recording or path.stem)
        for tier in tiers:
            for start, end, label in tier.intervals:
                if not (math.isfinite(start) and math.isfinite(end) and start <= end):
                    raise PalatoError(f"the label {label[:40]!r} runs from {start} to {end} s")
    return [replace(tier, intervals=sorted(tier.intervals, key=lambda own: own[:2])) for tier in tiers]


def _tiers(path: Path, suffix: str, clock: Clock, recording: str) -> list[Tier]:
    if suffix == ".textgrid":
        return read_textgrid(path)
    if suffix == ".ctm":
        return _entry(_ctm(path, _version(path)), recording, path) or []
    if suffix == ".mlf":
        return parse_columns(_entry(_mlf(path, _version(path)), recording, path) or "", suffix, clock)
    if suffix in _TABLE_SUFFIXES and recording != path.stem and (table := _table(path, _version(path))):
        return headed_tiers(table, suffix, clock, recording)
    text = read_text(path)
    if suffix == ".json":
        return parse_json(text, is_emu=path.name.lower().endswith("_annot.json"))
    if suffix == ".eaf":
        return elan.parse_elan(text, clock.name or f"{recording}.wav")
    if suffix == ".par" or text.startswith("LHD:"):
        return aligners.parse_partitur(text)
    if text.startswith('File type = "ooTextFile') and '"TextGrid"' in text[:_HEAD_BYTES]:
        return parse_textgrid(text)
    if text.startswith("#!MLF!#"):
        return parse_columns(_entry(htk.split_mlf(text), recording, path) or "", ".mlf", clock)
    if aligners.is_xlabel(text):
        return aligners.parse_xlabel(text, suffix)
    if suffix in (".txt", ".lab") and not re.search("[0-9]", text):
        return []  # A transcript, even if it begins "start, stop".
    if table := read_headed(text):
        return headed_tiers(table, suffix, clock, recording)
    return elan.parse_tab_export(text) or parse_columns(text, suffix, clock)


def covers_many(path: Path) -> bool:
    """Whether a file says which recording each of its labels belongs to."""
    if path.suffix.lower() not in _TABLE_SUFFIXES:
        return path.suffix.lower() in (".mlf", ".ctm")
    with naming(path):
        table = _table(path, _version(path))
    return bool(table and table.by_file)


def _version(path: Path) -> tuple[int, int]:
    """A file that covers many recordings is read once, until this changes."""
    status = path.stat()
    return status.st_mtime_ns, status.st_size


@functools.lru_cache(maxsize=1)
def _table(path: Path, _: tuple[int, int]) -> Headed | None:
    return read_headed(read_text(path))


@functools.lru_cache(maxsize=1)
def _ctm(path: Path, _: tuple[int, int]) -> dict[str, list[Tier]]:
    return aligners.split_ctm(read_text(path))


@functools.lru_cache(maxsize=1)
def _mlf(path: Path, _: tuple[int, int]) -> dict[str, str]:
    return htk.split_mlf(read_text(path))


def _entry(entries: Mapping[str, T], recording: str, path: Path) -> T | None:
    """The recording's entry. A file named after the recording may call its one entry anything."""
    if recording in entries or recording != path.stem or not entries:
        return entries.get(recording)
    if len(entries) > 1:
        raise PalatoError(f"covers {len(entries)} recordings, and none is named {recording!r}")
    return next(iter(entries.values()))


def looks_like_labels(path: Path) -> bool:
    """Whether a file is of a kind that holds labels or, where its ending has other uses too, starts with timed text."""
    name = path.name.lower()
    if not name.endswith(_GENERAL_SUFFIXES):
        return name.endswith(PHONE_SUFFIXES + WORD_SUFFIXES + _FOREIGN_SUFFIXES)
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD_BYTES).replace(b"\0", b"").decode("utf-8", "replace")
    except OSError:
        return False
    if name.endswith(".json"):
        return _TIMED_JSON.search(head) is not None
    lines = [line for line in head.splitlines() if line.strip()]
    timed = [line for line in lines if _is_timed_text(line)]
    if len(lines) == 1:  # TIMIT's transcripts are one such line, with spaces.
        return bool(timed) and "\t" in head
    return "ooTextFile" in head[:40] or (len(timed) > 1 and 2 * len(timed) >= len(lines))


def _is_timed_text(line: str) -> bool:
    """Whether a line has a time with decimals or two numbers, and some text that is not a missing value."""
    times = re.findall(_TIME, line)
    rest = re.sub(r"(?i)--undefined--|\bnan?\b|\de[-+]\d", "", re.sub(_TIME, "", line))
    has_times = len(times) > 1 or any("." in time for time in times)
    return has_times and any(character.isalpha() for character in rest)
