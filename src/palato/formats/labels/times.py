"""Times in label files: their spellings, and their unit where the file does not state it."""

import itertools
import re
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from palato.errors import PalatoError
from palato.formats.labels.tiers import Interval
from palato.formats.text import is_number, number

MILLISECONDS, HTK_UNITS = 1000, 10**7
HTK_SUFFIXES = (".lab", ".rec", ".mlf")
_TIMIT_RATE = 16_000
_HOURS_MINUTES_SECONDS = re.compile(r"(?:([0-9]{1,3}):)?([0-9]{1,3}):([0-9]{2}(?:[.,][0-9]+)?)")
_LONGEST_IN_SECONDS = 2  # Labels that typically last longer may be in another unit.
_SHORTEST_IN_HTK_UNITS = 50_000
_OVERRUN_SHARE, _OVERRUN_SECONDS = 0.03, 0.1
_TOUCHING = 1e-6

# A row's line number, and its cells, of which the first three are a start, an end and a label.
Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Clock:
    """What is known of the sound, to place labels by: its rate, its length and its file's name."""

    rate: int | None = None
    seconds: float | None = None
    name: str = ""


def is_time(cell: str) -> bool:
    return is_number(cell) or _HOURS_MINUTES_SECONDS.fullmatch(cell) is not None


def time_in(cell: str, line: int) -> float:
    """A number, or the seconds in a time such as 00:01:02.345."""
    if match := _HOURS_MINUTES_SECONDS.fullmatch(cell):
        return round(3600 * int(match[1] or 0) + 60 * int(match[2]) + number(match[3], line), 9)
    return number(cell, line)


def intervals_in(rows: Iterable[Row], *, has_durations: bool = False) -> list[Interval]:
    """In the rows' own unit. With `has_durations`, a row's second cell is its duration."""
    intervals = []
    for line, row in rows:
        if len(row) < 2:
            raise PalatoError(f"line {line}: expected a start, an end and a label")
        start, end = time_in(row[0], line), time_in(row[1], line)
        if has_durations:
            end = round(start + end, 9)
        if end < start:
            raise PalatoError(f"line {line}: the end, {end:.10g}, lies before the start, {row[0]}")
        intervals.append(Interval(start, end, row[2] if len(row) > 2 else ""))
    return intervals


def are_durations(rows: Sequence[Row]) -> bool:
    """Whether the second cells are durations: most lie before their starts, each leads exactly to the next start, or
    all are alike, as Allosaurus's are. A few such values among ends are damage."""
    if len(rows) < 2 or any(len(row) < 2 for _, row in rows):
        return False
    pairs = [(time_in(row[0], line), time_in(row[1], line)) for line, row in rows]
    steps = list(itertools.pairwise(pairs))
    are_swapped = all(first == following for (first, _), (_, following) in steps)
    are_ends = all(second == following for (_, second), (following, _) in steps)
    if are_swapped or any(following < start for (start, _), (following, _) in steps):
        return False
    backwards = sum(second < start for start, second in pairs)
    lead_on = all(abs(start + second - following) < _TOUCHING for (start, second), (following, _) in steps)
    are_alike = len({second for _, second in pairs}) == 1
    return (lead_on and not are_ends) or 2 * backwards > len(pairs) or (are_alike and backwards > 0)


def in_seconds(intervals: list[Interval], per_second: float) -> list[Interval]:
    return [Interval(start / per_second, end / per_second, label) for start, end, label in intervals]


def _fills(last: float, per_second: float, clock: Clock, least_share: float) -> bool:
    """Whether labels that end at `last` cover this share of the sound, and hardly run past it."""
    if not clock.seconds:
        return False
    return least_share * clock.seconds <= last / per_second <= (1 + _OVERRUN_SHARE) * clock.seconds + _OVERRUN_SECONDS


def samples_per_second(intervals: list[Interval], clock: Clock) -> int:
    """The sound's rate. TIMIT and aligners count at 16 kHz, also where the sound has since been resampled."""
    last = max((interval.end for interval in intervals), default=0)
    if not clock.rate or (_fills(last, _TIMIT_RATE, clock, 0.8) and not _fills(last, clock.rate, clock, 0.8)):
        return _TIMIT_RATE
    return clock.rate


def units_per_second(intervals: list[Interval], suffix: str, clock: Clock) -> float:
    """The format's own unit, unless the labels fit the sound only in another. Refuses if that is not clear."""
    if not intervals:
        return 1
    if suffix in (".phn", ".wrd") and all(start.is_integer() and end.is_integer() for start, end, _ in intervals):
        return samples_per_second(intervals, clock)
    last = max(interval.end for interval in intervals)
    typical = statistics.median(end - start for start, end, _ in intervals)
    if typical < _LONGEST_IN_SECONDS or _fills(last, 1, clock, 0) or not (clock.seconds or last.is_integer()):
        return 1
    for unit in (MILLISECONDS, clock.rate, HTK_UNITS):
        if unit and _fills(last, unit, clock, 0.7):
            return unit
    if suffix in HTK_SUFFIXES and typical >= _SHORTEST_IN_HTK_UNITS:
        return HTK_UNITS
    raise PalatoError(f"its times run to {last:g}, which fits the sound in no known unit; save them in seconds")
