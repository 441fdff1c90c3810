"""SSFF, EMU's format for tracks: a text header, then binary frames. Frame i is at `start + i / rate`."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from palato.errors import PalatoError
from palato.timebase import nearest_frame

MAGIC = b"SSFF -- (c) SHLRC"
_END = b"-----------------\n"
_TYPES = {"BYTE": "u1", "CHAR": "u1", "SHORT": "i2", "LONG": "i4", "FLOAT": "f4", "DOUBLE": "f8"}
_LATEST_START = 36_000  # Seconds; the longest recording.
_ON_GRID = 1e-3  # Of a step.


@dataclass(frozen=True)
class Tracks:
    """`columns` maps each name to (frames, values)."""

    rate: float
    start: float
    columns: dict[str, np.ndarray]


def parse_ssff(data: bytes) -> Tracks:
    header, found, body = data.partition(_END)
    lines = [line.split() for line in header[:65536].decode("latin-1").split("\n") if line.strip()]
    fields = {line[0]: line[1:] for line in lines}
    try:
        order = ">" if fields["Machine"] == ["SPARC"] else "<"
        rate, start = float(fields["Record_Freq"][0]), float(fields["Start_Time"][0])
        layout = np.dtype([(c[1], order + _TYPES[c[2]], (int(c[3]),)) for c in lines if c[0] == "Column"])
    except (KeyError, IndexError, ValueError, TypeError, OverflowError) as error:
        raise PalatoError("the SSFF header is damaged") from error
    if not (found and layout.itemsize and 0 < rate < math.inf and math.isfinite(start)):
        raise PalatoError("the SSFF header is damaged")
    if len(body) % layout.itemsize:
        raise PalatoError("truncated: the last SSFF frame is not whole")
    frames = np.frombuffer(body, layout)
    return Tracks(rate, start, {name: frames[name] for name in layout.names or ()})


def for_emu(tracks: Tracks) -> Tracks:
    """The tracks from time 0, since wrassp refuses an earlier start and EMU-webApp draws a later one's palate wrongly.

    Frames that lie between whole steps from 0, as palato's do, are written at twice their rate, so that each is still
    at its own time. Every sample is the nearest frame's. Frames before 0 are dropped; a late start is filled with 0.
    """
    if tracks.start > _LATEST_START:
        raise PalatoError(f"the frames start at {tracks.start:g} s, too late for an SSFF track that starts at 0")
    count = len(next(iter(tracks.columns.values())))
    times = tracks.start + np.arange(count) / tracks.rate
    steps = tracks.start * tracks.rate
    rate = tracks.rate if abs(steps - round(steps)) < _ON_GRID else 2 * tracks.rate
    # EMU-webApp rounds a time to a sample, so there is one for all of the last frame's span.
    reach = (0.5 + _ON_GRID) / tracks.rate
    wanted = np.arange(max(math.floor((times[-1] + reach) * rate), 0) + 1) / rate
    nearest, is_outside = nearest_frame(times, wanted), (wanted < times[0] - reach) | (wanted > times[-1] + reach)
    columns = {name: values[nearest] for name, values in tracks.columns.items()}
    for values in columns.values():
        values[is_outside] = 0
    return Tracks(rate, 0.0, columns)


def write_ssff(path: Path, tracks: Tracks) -> None:
    """Columns of uint8 are written as BYTE, and all others as FLOAT."""
    columns = {name: values.reshape(len(values), -1) for name, values in tracks.columns.items()}
    kinds = {name: "BYTE" if values.dtype == np.uint8 else "FLOAT" for name, values in columns.items()}
    layout = np.dtype([(name, "<" + _TYPES[kinds[name]], values.shape[1:]) for name, values in columns.items()])
    lines = [MAGIC.decode(), "Machine IBM-PC", f"Record_Freq {float(tracks.rate)}", f"Start_Time {float(tracks.start)}"]
    lines += [f"Column {name} {kinds[name]} {values.shape[1]}" for name, values in columns.items()]
    frames = np.empty(len(next(iter(columns.values()))), layout)
    for name, values in columns.items():
        frames[name] = values
    with path.open("wb") as file:
        file.write("\n".join(lines).encode() + b"\n" + _END)
        file.write(frames.data)
