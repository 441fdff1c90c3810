"""Label files with a start, an end and a label on each line: tables, Audacity, TIMIT, MOCHA, HTK, HTS and MLF."""

import re
import statistics
from collections.abc import Iterable
from dataclasses import dataclass

from palato.errors import PalatoError
from palato.formats.labels.tiers import Interval, Tier
from palato.formats.text import cells, find_table, is_number, number

_START = ("start", "begin", "onset", "xmin", "tmin", "start_time", "start time", "begin time", "from")
_END = ("end", "stop", "offset", "xmax", "tmax", "end_time", "end time", "to")
_LABEL = ("label", "phone", "phoneme", "segment", "text", "annotation")
_HTK_UNITS = 10**7
_CONTEXT = re.compile(r"[^-+]+-([^-+]+)\+")
_HTS_STATE = re.compile(r"\[(\d+)\]$")


@dataclass(frozen=True)
class Clock:
    """What is known of the sound, to tell the unit of times by."""

    rate: int | None = None
    seconds: float | None = None


def parse_columns(text: str, suffix: str, clock: Clock) -> list[Tier]:
    """No tiers if the text has no times, as a transcript has not."""
    if table := find_table(text, _START, _END, _LABEL):
        columns = [table.column(*names) or 0 for names in (_START, _END, _LABEL)]
        group = table.column("tier", "type")
        tiers: dict[str, list[tuple[int, list[str]]]] = {}
        for line, row in table.rows:
            tiers.setdefault("" if group is None else row[group], []).append((line, [row[c] for c in columns]))
        return [Tier(name, _in_seconds(_intervals(rows), suffix, clock)) for name, rows in tiers.items()]
    lines = [line if not line.lstrip().startswith(("\\", "#")) else "" for line in text.split("\n")]
    for delimiter in ("\t", ";", " ", ","):
        probe = [
            [cell.strip(' "') for cell in (line.split() if delimiter == " " else line.split(delimiter))]
            for line in lines[:25]
        ]
        first = next(
            (k for k, row in enumerate(probe) if len(row) > 1 and is_number(row[0]) and is_number(row[1])), None
        )
        if first is not None and (delimiter != "," or suffix in (".csv", ".tsv")):
            break
    else:
        if suffix in (".phn", ".wrd", ".tsv") and text.strip():
            raise PalatoError("has no lines of the form: start, end, label")
        return []
    above = probe[first - 1] if first and delimiter != " " else []
    if len(above) == len(probe[first]) and any(map(is_number, above[:2])):
        first -= 1  # Not a title but a row with a damaged time, which must not vanish.
    lines[:first] = [""] * first
    if delimiter == " ":
        rows = [(line, text.split()) for line, text in enumerate(lines, 1) if text.strip()]
        if suffix in (".lab", ".rec", ".mlf") and not _is_transcript(rows):
            return _htk_tiers(rows, suffix, clock)
        rows = [(line, [*row[:2], " ".join(row[2:])]) for line, row in rows]
    else:
        rows = list(cells(lines, delimiter))
    if suffix in (".txt", ".csv", ".tsv") and all(map(_is_measurement, (row for _, row in rows))):
        return []  # Only numbers, as in a pitch or formant listing.
    if suffix in (".txt", ".lab") and delimiter == " " and _is_transcript([(k, " ".join(r).split()) for k, r in rows]):
        return []
    if suffix == ".lab":
        return _htk_tiers(rows, suffix, clock)
    return [Tier("words" if suffix == ".wrd" else "", _in_seconds(_intervals(rows), suffix, clock))]


def _is_measurement(row: list[str]) -> bool:
    return all(is_number(word) or word.lower() in ("nan", "na", "--undefined--") for word in "".join(row[2:3]).split())


def _is_transcript(rows: list[tuple[int, list[str]]]) -> bool:
    """A sentence that starts with two numbers, as TIMIT's transcripts do."""
    return len(rows) == 1 and (len(rows[0][1]) == 2 or not any(map(is_number, rows[0][1][3:4])))


def _intervals(rows: Iterable[tuple[int, list[str]]]) -> list[Interval]:
    intervals = []
    for line, row in rows:
        if len(row) < 2:
            raise PalatoError(f"line {line}: expected a start, an end and a label")
        start, end = number(row[0], line), number(row[1], line)
        if end < start:
            raise PalatoError(f"line {line}: the end, {row[1]}, lies before the start, {row[0]}")
        intervals.append(Interval(start, end, row[2] if len(row) > 2 else ""))
    return intervals


def _in_seconds(intervals: list[Interval], suffix: str, clock: Clock) -> list[Interval]:
    unit = _units_per_second(intervals, suffix, clock) if intervals else 1
    return [Interval(start / unit, end / unit, label) for start, end, label in intervals]


def _units_per_second(intervals: list[Interval], suffix: str, clock: Clock) -> float:
    """The format's own unit, unless the labels fit the sound only in another. Refuses if that is not clear."""
    last = max(interval.end for interval in intervals)
    typical = statistics.median(end - start for start, end, _ in intervals)

    def fills(unit: float | None, least: float) -> bool:
        return bool(unit and clock.seconds and least <= last / unit / clock.seconds <= 1.03 + 0.1 / clock.seconds)

    if suffix in (".phn", ".wrd") and all(float(time).is_integer() for interval in intervals for time in interval[:2]):
        # TIMIT counts samples at 16 kHz, also where the sound has since been resampled.
        return 16_000 if not clock.rate or (fills(16_000, 0.8) and not fills(clock.rate, 0.8)) else clock.rate
    if typical < 2 or (fills(1, 0) or (not clock.seconds and not float(last).is_integer())):
        return 1
    fitting = [unit for unit in (1000, clock.rate, _HTK_UNITS) if unit and fills(unit, 0.7)]
    if fitting:
        return fitting[0]
    if suffix in (".lab", ".rec", ".mlf") and typical >= 50_000:
        return _HTK_UNITS
    raise PalatoError(f"its times run to {last:g}, which fits the sound in no known unit; save them in seconds")


def _htk_tiers(rows: list[tuple[int, list[str]]], suffix: str, clock: Clock) -> list[Tier]:
    """HTK's lines may go on with scores, and with the names of the larger units that start there."""
    levels: list[list[Interval]] = [[], [], []]
    previous_state = 0
    for (start, end, _), (_, row) in zip(_in_seconds(_intervals(rows), suffix, clock), rows, strict=True):
        names = [*row[2:3], *(cell for cell in row[3:] if cell and not is_number(cell))] or [""]
        state = int(match[1][:6]) if (match := _HTS_STATE.search(names[0])) else 0
        if 0 < previous_state < state:
            names = []
        previous_state = state
        for level, intervals in enumerate(levels):
            if level < len(names):
                context = _CONTEXT.match(names[level])
                intervals.append(Interval(start, end, context[1] if context else _HTS_STATE.sub("", names[level])))
            elif intervals:
                intervals[-1] = intervals[-1]._replace(end=end)
    if levels[1] and all(re.fullmatch(r"(.*_)?s\d+", state.label) for state in levels[0]):
        del levels[0]
    return [Tier("", levels[0]), *([Tier("words", levels[1])] if levels[1] else [])]


def split_mlf(text: str) -> dict[str, str]:
    """The lines of each recording in a master label file, by the recording's stem."""
    entries: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in text.split("\n"):
        if line.startswith('"'):
            lines = entries[re.split(r"[/\\*]", line.strip().strip('"'))[-1].rsplit(".", 1)[0]] = []
        elif line.strip() == "///":  # Alternatives follow; the first stands.
            lines = []
        elif line.strip() != ".":
            lines.append(line)
    return {stem: "\n".join(entry) for stem, entry in entries.items()}
