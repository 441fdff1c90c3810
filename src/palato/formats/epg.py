"""Measured EPG from SSFF, MOCHA and CSV files, as 62 contacts a frame: front row first, left to right as drawn."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from palato.errors import PalatoError, naming
from palato.formats import ssff
from palato.formats.text import cells, find_table, is_number, number, read_bytes, read_text

SUFFIXES = (".epg", ".epg.csv", ".ssff", ".csv")
_MOCHA_RATE = 200.0
_ELECTRODES, _HEAD_BYTES = 62, 8192
# Copies of MOCHA are described in several ways: the bytes of a frame, and which are the rows from the front.
_MOCHA_LAYOUTS = ((12, slice(7, None, -1)), (12, slice(4, 12)), (8, slice(7, None, -1)), (8, slice(0, 8)))
_SLACK_SHARE, _SLACK_FRAMES = 0.3, 40  # By which MOCHA's EPG may differ in length from its sound.
_LEAST_STEP, _LONGEST_STEP = 1e-4, 0.2  # Seconds. Times with longer steps are in another unit.
_FRONT_CORNERS = 0b1000_0001
_CELLS = np.r_[1:7, 8:64]  # The front row of the 8 by 8 grid lacks its corners.
_TIME = ("time", "t", "seconds", "time_s")
_TRUTH = {"0": False, "1": True, "false": False, "true": True, "0.0": False, "1.0": True, "0,0": False, "1,0": True}


@dataclass(frozen=True)
class EpgOptions:
    """`rate` (Hz) replaces the file's times, `offset` (seconds) is added to them, and `mirror` swaps the sides."""

    rate: float | None = None
    offset: float = 0.0
    mirror: bool = False

    def __post_init__(self) -> None:
        if (self.rate is not None and not 1 <= self.rate <= 10_000) or not abs(self.offset) < 1e6:
            raise PalatoError("--epg-rate must lie between 1 and 10000 Hz, and --epg-offset be a time in seconds")


@dataclass(frozen=True)
class Epg:
    """`times` in seconds and boolean `contacts` (frames, 62)."""

    times: np.ndarray
    contacts: np.ndarray
    step: float


def read_epg(path: Path, options: EpgOptions | None = None, audio_seconds: float | None = None) -> Epg:
    options = options or EpgOptions()
    with naming(path):
        if path.suffix.lower() in (".csv", ".tsv", ".txt"):
            times, grids = _from_csv(read_text(path), options.rate)
        elif (data := read_bytes(path)).startswith(ssff.MAGIC):
            times, grids = _from_ssff(ssff.parse_ssff(data))
        else:
            grids = _from_mocha(data, audio_seconds and audio_seconds * (options.rate or _MOCHA_RATE))
            times = np.arange(len(grids)) / _MOCHA_RATE
        if not len(grids):
            raise PalatoError("holds no EPG frames")
        if options.rate:
            times = times[0] + np.arange(len(grids)) / options.rate
        step = float(np.median(np.diff(times))) if len(times) > 1 else 0.01
        if not options.rate and not _LEAST_STEP <= round(step, 9) <= _LONGEST_STEP:
            raise PalatoError(f"its frames are {step:g} s apart; times must be in seconds, or give --epg-rate")
    grids = grids[:, :, ::-1] if options.mirror else grids
    return Epg(times + options.offset, grids.reshape(-1, 64)[:, _CELLS].astype(bool), step)


def _grids(contacts: np.ndarray) -> np.ndarray:
    grids = np.zeros((len(contacts), 64), np.uint8)
    grids[:, _CELLS] = contacts
    return grids.reshape(-1, 8, 8)


def contacts_to_bytes(contacts: np.ndarray) -> np.ndarray:
    """Boolean (frames, 62) as SSFF's 8 bytes a frame: the back row first, and bit 0 on the left."""
    return np.packbits(_grids(contacts), axis=2, bitorder="little")[:, ::-1, 0]


def _from_ssff(tracks: ssff.Tracks) -> tuple[np.ndarray, np.ndarray]:
    fitting = {name: v for name, v in tracks.columns.items() if v.dtype == np.uint8 and v.shape[1] == 8}
    if not fitting:
        raise PalatoError("has no EPG track (a column of 8 bytes)")
    name, rows = next(iter(fitting.items()))
    if "estimated" in name:
        raise PalatoError("holds an estimated palate, not measured EPG")
    grids = np.unpackbits(rows[:, ::-1, None], axis=2, bitorder="little")
    return tracks.start + np.arange(len(rows)) / tracks.rate, grids


def _from_mocha(data: bytes, expected_frames: float | None) -> np.ndarray:
    """In the first layout that fits the sound's length and leaves the front corners empty."""
    for size, rows in _MOCHA_LAYOUTS:
        frames = np.frombuffer(data, np.uint8, len(data) // size * size).reshape(-1, size)[:, rows]
        expected = expected_frames or len(frames)
        fits = abs(len(frames) - expected) < _SLACK_SHARE * expected + _SLACK_FRAMES
        if len(data) % size == 0 and fits and not (frames[:, 0] & _FRONT_CORNERS).any():
            return np.unpackbits(frames[:, :, None], axis=2)
    raise PalatoError(
        "not SSFF, and not MOCHA EPG: its size, its front row or its length beside the sound does not fit"
    )


def _from_csv(text: str, rate: float | None) -> tuple[np.ndarray, np.ndarray]:
    """`time` and `e1` to `e62` under a header; or rows of an optional time and 62 values under any header or none."""
    table = find_table(text, ["e1"], ["e62"])
    if table:
        time, columns = table.column(*_TIME), [table.column(f"e{k}") for k in range(1, _ELECTRODES + 1)]
        if None in columns:
            raise PalatoError(f"lacks the column e{columns.index(None) + 1}")
        rows = [(line, [row[c] for c in [time, *columns] if c is not None]) for line, row in table.rows]
    else:
        # Tabs and semicolons go first, as commas beside them are decimal commas.
        delimiter = next((mark for mark in "\t;" if text[:_HEAD_BYTES].count(mark) >= _ELECTRODES - 1), ",")
        rows = list(cells(text.split("\n"), delimiter))
        if rows and not (is_number(rows[0][1][0]) and rows[0][1][-1].lower() in _TRUTH):
            del rows[0]  # A header.
    times, contacts = np.zeros(len(rows)), np.zeros((len(rows), _ELECTRODES), bool)
    for index, (line, row) in enumerate(rows):
        has_time = len(row) > _ELECTRODES
        if len(row) not in (_ELECTRODES, _ELECTRODES + 1) or len(row) != len(rows[0][1]):
            raise PalatoError(f"line {line} has {len(row)} cells; EPG needs a time and 62 electrodes")
        if not (has_time or rate):
            raise PalatoError("has no time column; give the frames a second with --epg-rate")
        try:
            contacts[index] = [_TRUTH[cell.lower()] for cell in row[-_ELECTRODES:]]
        except KeyError as error:
            raise PalatoError(f"line {line}: measured contact is 0 or 1, not {error.args[0][:20]!r}") from error
        times[index] = number(row[0], line) if has_time else 0
        if index and not rate and times[index] <= times[index - 1]:
            raise PalatoError(f"line {line}: times must rise")
    return times, _grids(contacts)


def looks_like_epg(path: Path) -> bool:
    """Whether a file found in a folder is EPG, since CSV and SSFF files hold much else."""
    if path.name.lower().endswith((".epg", ".epg.csv")):
        return True
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).replace(b"\0", b"").decode("latin-1")
    if path.suffix.lower() == ".ssff":
        return " BYTE 8" in head
    if "speech" in head.partition("\n")[0]:  # A frames table.
        return False
    rows = [line.split(mark) for line in head.splitlines() for mark in ",;\t"]
    return any(_ELECTRODES <= len(row) <= _ELECTRODES + 4 and _are_readings(row) for row in rows)


def _are_readings(row: list[str]) -> bool:
    """Whether a row has a value for each electrode, as rows of palato's own tables, with their texts, have not."""
    values = [cell.strip(' "').lower() for cell in row]
    is_reading = [is_number(value) or value in _TRUTH for value in values]
    return sum(is_reading) >= _ELECTRODES or {"e1", "e62"} <= set(values)
