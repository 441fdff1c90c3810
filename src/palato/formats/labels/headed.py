"""Label tables whose header names their columns, as spreadsheets, Praat, ELAN, WebMAUS and aligners write them."""

import functools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PureWindowsPath

from palato.errors import PalatoError
from palato.formats.labels.tiers import Interval, Tier
from palato.formats.labels.times import (
    MILLISECONDS,
    Clock,
    Row,
    in_seconds,
    intervals_in,
    is_time,
    samples_per_second,
    units_per_second,
)
from palato.formats.labels.tracks import as_tiers
from palato.formats.text import find_header

# The usual names of each column, best first, in the singular and without "time" or a unit.
_ROLES = {
    "start": "start begin onset xmin tmin from beg t1 t0 starttime begintime",
    "end": "end stop offset xmax tmax to finish t2 endtime",
    "duration": "duration dur length",
    "label": "label phone phoneme segment mau text annotation ipa phn symbol mark",
    "word": "word ort",
    "token": "token",
    "tier": "tier type",
    "speaker": "speaker spk talker participant",
    "file": "file filename recording",
}
_PHONES = ("phone", "phoneme", "segment", "mau", "ipa", "phn")
_KIND_OF_TIER = re.compile("phon|word|seg|utt|syll", re.IGNORECASE)
_UNITS = {
    "seconds": "s sec secs second seconds",
    "milliseconds": "ms msec msecs millis millisecond milliseconds",
    "samples": "sample samples smp",
}
_UNIT_OF = {name: unit for unit, names in _UNITS.items() for name in names.split()}
_FILLERS = ("time", "times", "t", "in", "name", "id")
_ELAN_TIME = re.compile(r"(begin time|end time|duration) - (.+)", re.IGNORECASE)
_ELAN_TIME_IN_ANY_LANGUAGE = re.compile(r"(.+) - (hh:mm:ss\.ms|ss\.msec|msec|PAL|NTSC)")
_ELAN_UNITS = {"hh:mm:ss.ms": "seconds", "ss.msec": "seconds", "msec": "milliseconds"}


@dataclass(frozen=True)
class _Heading:
    """A column's name in its plainest form, and the unit that it states, if any."""

    name: str
    unit: str = ""


def _heading(cell: str) -> _Heading:
    if elan := _ELAN_TIME.fullmatch(cell):
        unit = _ELAN_UNITS.get(elan[2].lower())
        return _Heading(elan[1].split()[0].lower(), unit) if unit else _Heading("")
    plain, _, bracketed = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", cell[:100]).casefold().replace("[", "(").partition("(")
    words = re.findall(r"[^\W_]+", plain)
    unit = next((_UNIT_OF[word] for word in words + re.findall(r"\w+", bracketed) if word in _UNIT_OF), "")
    words = [word.removesuffix("s") for word in words if word not in _UNIT_OF and word not in _FILLERS]
    if len(words) == 2 and words[0] in _PHONES and words[1] not in _ROLES["tier"].split():
        del words[0]  # As in "phone start" and "segment label".
    elif words == ["word", "label"]:
        del words[1]
    is_number_of_something = plain.rstrip().endswith("id") and words[:1] != ["speaker"]
    return _Heading("" if is_number_of_something else " ".join(words), unit)


def _columns(names: Sequence[str]) -> dict[str, int]:
    """The number of the column with each role that the header has."""
    plain = [_heading(name).name for name in names]
    columns = {}
    for role, usual in _ROLES.items():
        if found := [plain.index(name) for name in usual.split() if name in plain]:
            columns[role] = found[0]
    return columns


def _in_english(names: Sequence[str]) -> Sequence[str]:
    """ELAN names its times in the user's language, but always in one order."""
    if "start" in _columns(names):
        return names
    times = [_ELAN_TIME_IN_ANY_LANGUAGE.fullmatch(name) for name in names]
    own_names = dict.fromkeys(time[1] for time in times if time)
    english = dict(zip(own_names, ("Begin Time", "End Time", "Duration"), strict=False))
    return [
        f"{english.get(time[1], time[1])} - {time[2]}" if time else name
        for name, time in zip(names, times, strict=True)
    ]


def _is_header(names: Sequence[str]) -> bool:
    columns = _columns(_in_english(names))
    return "start" in columns and ("end" in columns or "duration" in columns)


@dataclass(frozen=True)
class Headed:
    """A table's column names and rows."""

    names: Sequence[str]
    rows: list[Row]

    @functools.cached_property
    def by_file(self) -> dict[str, dict[str, list[Row]]]:
        """If a column names several files, the rows of each, under both its cell and its stem."""
        column, by_cell = _columns(self.names).get("file"), defaultdict(list)
        if column is not None:
            for line, row in self.rows:
                by_cell[row[column]].append((line, row))
        if len(by_cell) < 2:
            return {}
        found: dict[str, dict[str, list[Row]]] = defaultdict(dict)
        for cell, rows in by_cell.items():
            for name in (cell, PureWindowsPath(cell).stem):
                found[unicodedata.normalize("NFC", name)][cell] = rows
        return dict(found)

    def rows_of(self, recording: str) -> list[Row]:
        if not self.by_file:
            return self.rows
        named = self.by_file.get(unicodedata.normalize("NFC", recording), {})
        if len(named) > 1:
            raise PalatoError(f"has rows for {' and '.join(named)}, and either may be {recording!r}")
        return next(iter(named.values()), [])


def read_headed(text: str) -> Headed | None:
    """None unless a header names a start, and an end or a duration."""
    table = find_header(text, _is_header)
    return Headed(_in_english(table.names), list(table.rows)) if table else None


def headed_tiers(table: Headed, suffix: str, clock: Clock, recording: str) -> list[Tier]:
    columns, rows = _columns(table.names), table.rows_of(recording)
    if "tier" in columns and _heading(table.names[columns["tier"]]).name == "type":
        kinds = {row[columns["tier"]] for _, row in rows}
        if not any(map(_KIND_OF_TIER.search, kinds)):
            del columns["tier"]  # A phone's own type, such as "vowel".
    spans = _spans(table.names, columns, rows, suffix, clock)
    groups: dict[tuple[str, str], list[tuple[Interval, list[str]]]] = {}
    for span, (_, row) in zip(spans, rows, strict=True):
        name, speaker = (row[columns[role]] if role in columns else "" for role in ("tier", "speaker"))
        groups.setdefault((name, speaker), []).append((span, row))
    tiers: list[Tier] = []
    for (name, speaker), group in groups.items():
        if _ELAN_TIME.fullmatch(table.names[columns["start"]]) and "tier" not in columns:
            own = _a_tier_in_each_column(table.names, group)
        else:
            own = _tiers(name, table.names, columns, group)
        tiers += [Tier(tier.name, tier.intervals, tier.is_points, speaker) for tier in own]
    return tiers


def _spans(names: Sequence[str], columns: dict[str, int], rows: list[Row], suffix: str, clock: Clock) -> list[Interval]:
    """Each row's times in seconds, without a label."""
    has_durations = "end" not in columns
    first, second = columns["start"], columns["duration" if has_durations else "end"]
    spans = intervals_in(((line, [row[first], row[second]]) for line, row in rows), has_durations=has_durations)
    if has_durations and "MAU" in names:  # As in a BAS Partitur file: samples, and one more than the duration.
        spans = [Interval(start, end + 1, "") for start, end, _ in spans]
        return in_seconds(spans, samples_per_second(spans, clock))
    stated = {"seconds": 1, "milliseconds": MILLISECONDS, "samples": samples_per_second(spans, clock)}
    start_unit, second_unit = (stated.get(_heading(names[column]).unit) for column in (first, second))
    if not (has_durations and second_unit):
        return in_seconds(spans, start_unit or second_unit or units_per_second(spans, suffix, clock))
    # Durations in milliseconds are often listed beside starts in seconds, which have decimals.
    if start_unit is None:
        start_unit = second_unit if all(span.start.is_integer() for span in spans) else 1
    return [Interval(a / start_unit, round(a / start_unit + (b - a) / second_unit, 9), "") for a, b, _ in spans]


def _tiers(
    name: str, names: Sequence[str], columns: dict[str, int], rows: list[tuple[Interval, list[str]]]
) -> list[Tier]:
    """The tier `name`, and beside its phones the words of a column that names each one's word."""
    label, word = columns.get("label"), columns.get("word")
    if label is None and word is None:  # The first column with text, as in a table without a header.
        unknown = [column for column in range(len(names)) if column not in columns.values()]
        label = next((k for k in unknown if not all(is_time(row[k]) or not row[k] for _, row in rows)), None)
    words = [] if word is None else _merged(rows, word, columns.get("token"), once_a_row=label is None)
    if label is None:
        return [Tier(name or "words", words)] if words else []
    intervals = [span._replace(label=row[label]) for span, row in rows]
    if words:
        return [Tier(name or "phones", intervals), Tier("words", words)]
    return [Tier(name, intervals)] if name else as_tiers(intervals)


def _merged(
    rows: list[tuple[Interval, list[str]]], column: int, number: int | None = None, *, once_a_row: bool = False
) -> list[Interval]:
    """A column's labels, each spanning the rows that repeat it in turn, and that share a token's `number` if any."""
    merged: list[Interval] = []
    previous = None
    for span, row in sorted(rows, key=lambda pair: pair[0]):
        identity = (row[column], None if number is None else row[number])
        if identity == previous and row[column] and not once_a_row:
            merged[-1] = merged[-1]._replace(end=max(span.end, merged[-1].end))
        elif row[column]:
            merged.append(span._replace(label=row[column]))
        previous = identity
    return merged


def _a_tier_in_each_column(names: Sequence[str], rows: list[tuple[Interval, list[str]]]) -> list[Tier]:
    """ELAN's export with a column for each tier. A word is repeated beside its phones, or has a row of its own."""
    tiers = []
    for column, name in enumerate(names):
        if name and not _ELAN_TIME.fullmatch(name) and name.casefold() not in ("file", "file path"):
            filled = [(span, row) for span, row in rows if row[column]]
            tiers.append(Tier(name, _merged(filled, column, once_a_row="word" not in name.casefold())))
    return tiers
