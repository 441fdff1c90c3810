"""Label files without a header, with two times and a label on each line: tables, Audacity, TIMIT, MOCHA, Allosaurus."""

import re

from palato.errors import PalatoError
from palato.formats.labels.htk import htk_tiers
from palato.formats.labels.tiers import Tier
from palato.formats.labels.times import (
    HTK_SUFFIXES,
    Clock,
    are_durations,
    in_seconds,
    intervals_in,
    is_time,
    units_per_second,
)
from palato.formats.labels.tracks import as_tiers
from palato.formats.text import cells, is_number

_LINES_PROBED = 25
_ALWAYS_LABELS = (".phn", ".wrd", ".tsv")
_MAYBE_TRANSCRIPTS = (".txt", ".lab")
_MISSING = ("nan", "na", "--undefined--")
# A spreadsheet's error in any language, such as #REF!, #N/A or #####, before the row's second time or another error.
_ERROR_ROW = re.compile(r"""\s*"?#[^\s\d;,][^\s;,]*(?:[\t;,]| +)"?(?:[\d.,:]+|#[^\s;,]+)"?(?:[\s;,]|$)""")
_LEAST_HTK_DIGITS = 5  # Its times count in 100 ns.


def parse_columns(text: str, suffix: str, clock: Clock) -> list[Tier]:
    """No tiers if the text has no times, as a transcript has not, or only numbers, as a pitch listing has."""
    if suffix in HTK_SUFFIXES:
        text = text.partition("\n///")[0]  # Alternatives follow; the first stands.
    lines = ["" if _is_remark(line) else line for line in text.split("\n")]
    if not (layout := _layout(lines[:_LINES_PROBED], suffix)):
        if suffix in _ALWAYS_LABELS and text.strip():
            raise PalatoError("has no lines of the form: start, end, label")
        return []
    delimiter, first = layout
    if delimiter == " ":
        rows = [(number, line.split()) for number, line in enumerate(lines, 1) if line.strip()]
        if suffix in _MAYBE_TRANSCRIPTS and _is_transcript([row for _, row in rows]):
            return []
        rows = [(number, row) for number, row in rows if number > first]
    else:
        rows = list(cells([""] * first + lines[first:], delimiter))
    if suffix in HTK_SUFFIXES:
        return htk_tiers(rows, suffix, clock)
    if delimiter == " ":
        rows = [(number, [*row[:2], " ".join(row[2:])]) for number, row in rows]
    if suffix in (".txt", ".csv", ".tsv") and all(_is_measurement(row) for _, row in rows):
        return []
    intervals = intervals_in(rows, has_durations=are_durations(rows))
    intervals = in_seconds(intervals, units_per_second(intervals, suffix, clock))
    if suffix in (".phn", ".wrd"):  # TIMIT's words overlap where they share a phone.
        return [Tier("words" if suffix == ".wrd" else "", intervals)]
    return as_tiers(intervals)


def _is_remark(line: str) -> bool:
    """A comment, or the line on which Audacity gives a label's frequencies."""
    return line.lstrip().startswith(("\\", "#")) and not _ERROR_ROW.match(line)


def _layout(lines: list[str], suffix: str) -> tuple[str, int] | None:
    """What separates the cells, and how many lines of titles stand above the rows."""
    for delimiter in ("\t", ";", " ", ",") if suffix in (".csv", ".tsv") else ("\t", ";", " "):
        split = [line.split() if delimiter == " " else line.split(delimiter) for line in lines]
        rows = [[cell.strip(' "') for cell in row] for row in split]
        timed = [k for k, row in enumerate(rows) if len(row) > 1 and is_time(row[0]) and is_time(row[1])]
        damaged = [k for k, row in enumerate(rows) if _ERROR_ROW.match(lines[k]) and len(row) > 2]
        if timed:
            # Not titles but rows with a damaged time, which must not vanish.
            width = len(rows[timed[0]])
            damaged += [k for k, row in enumerate(rows) if len(row) == width and _has_place_for_times(row)]
        if timed or damaged:
            return delimiter, min(timed + damaged)
    return None


def _has_place_for_times(row: list[str]) -> bool:
    """Whether a row has one time, or the same filler for both, such as "NA" or nothing, beside a label."""
    return is_time(row[0]) or is_time(row[1]) or (row[0] == row[1] and any(row[2:]))


def _is_measurement(row: list[str]) -> bool:
    label = row[2] if len(row) > 2 else ""
    return all(is_number(word) or word.lower() in _MISSING for word in label.split())


def _is_transcript(rows: list[list[str]]) -> bool:
    """Text in which some lines start with two numbers, as TIMIT's one line does and as counting does."""
    rows = [[word.rstrip(".,") or word for word in row] for row in rows]  # As in "1, 2, 3, go".
    timed = [row for row in rows if len(row) > 1 and is_time(row[0]) and is_time(row[1])]
    if not timed:
        return not any(row[0].startswith("#") for row in rows)
    if not all(row[0].isdecimal() and row[1].isdecimal() for row in timed):
        return 2 * len(timed) < len(rows) - 1
    if len(rows) == 1:
        _, end, *rest = rows[0]
        has_score = len(rest) > 1 and is_number(rest[1]) and not is_number(rest[0])  # As HTK writes.
        return not (has_score and len(end) >= _LEAST_HTK_DIGITS)
    is_counting = all(int(row[0][:12]) + 1 == int(row[1][:12]) for row in timed)
    return is_counting or 2 * len(timed) < len(rows)
