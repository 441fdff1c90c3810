"""Line formats with rules of their own: xlabel, BAS Partitur and CTM."""

import itertools
import re
from typing import NamedTuple

from palato.errors import PalatoError
from palato.formats.labels.tiers import Interval, Tier
from palato.formats.text import is_number, number

_XLABEL_ROW = re.compile(r"\s*(\S+)\s+(-?\d+)(?:[ \t](.*))?")
_LONGEST_HEADER, _ROWS_PROBED, _COLOUR_DIGITS = 60, 3, 3


class _Mark(NamedTuple):
    time: float
    colour: str
    text: str


def is_xlabel(text: str) -> bool:
    """A header that ends in a line with "#", then a time and a colour on each line."""
    lines = [line.strip() for line in text.split("\n", _LONGEST_HEADER)[:_LONGEST_HEADER] if line.strip()]
    if "#" not in lines[:-1]:
        return False
    rows = [_XLABEL_ROW.fullmatch(line) for line in lines[lines.index("#") + 1 :][:_ROWS_PROBED]]
    # Three columns under a "#" comment differ in that their second column, the end, rises to thousands.
    return all(row and is_number(row[1]) and len(row[2]) <= _COLOUR_DIGITS for row in rows)


def parse_xlabel(text: str, suffix: str) -> list[Tier]:
    """Times are the ends of segments, except in EmoDB's files, which end in a full stop and give starts."""
    lines = text.split("\n")
    body = [line.strip() for line in lines].index("#") + 1
    marks: list[_Mark] = []
    for line, row in enumerate(lines[body:], body + 1):
        if match := _XLABEL_ROW.fullmatch(row):
            marks.append(_Mark(number(match[1], line), match[2], match[3] or ""))
            if len(marks) > 1 and marks[-1].time < marks[-2].time and suffix != ".lablaut":
                raise PalatoError(f"line {line}: times must rise")
        elif row.strip():
            raise PalatoError(f"line {line}: expected a time, a colour and a label")
    if suffix == ".lablaut" or (marks[-1].colour == "-1" and marks[-1].text.strip() == "."):
        return [Tier("", _from_starts(marks))]
    ends = itertools.pairwise([_Mark(0.0, "", ""), *marks])
    intervals = [Interval(before.time, mark.time, mark.text.split(";")[0].strip()) for before, mark in ends]
    return [Tier("words" if suffix == ".words" else "", intervals)]


def _from_starts(marks: list[_Mark]) -> list[Interval]:
    starts = [(0.0, "sil")]
    for mark in marks:
        if label := mark.text.split("\t")[0].strip():  # A line without one only switches voicing or the like.
            starts.append((mark.time, "sil" if label == "." else label))
    return [Interval(start, end, label) for (start, label), (end, _) in itertools.pairwise(starts) if end > start]


def parse_partitur(text: str) -> list[Tier]:
    """The segment tiers, and words from their links. A segment lasts one sample more than its stated duration."""
    rows: dict[str, list[tuple[int, list[str]]]] = {}
    for line, entry in enumerate(text.split("\n"), 1):
        rows.setdefault(entry[:3], []).append((line, entry[4:].split()))
    line, stated = rows.get("SAM", [(1, [])])[0]
    if not stated or (rate := number(stated[0], line)) <= 0:
        raise PalatoError("a BAS Partitur file needs its sampling rate in a line `SAM:`")
    spelled = {row[0]: " ".join(row[1:]) for _, row in rows.get("ORT", []) if row}
    name = next((name for name in ("SAP", "PHO", "MAU") if name in rows), None)  # Manual tiers first.
    phones: list[Interval] = []
    words: dict[str, Interval] = {}
    for line, row in rows.get(name or "?", []):
        if len(row) < 4:
            raise PalatoError(f"line {line}: expected a start, a duration, a word and a label")
        first, length = number(row[0], line), number(row[1], line)
        phone = Interval(first / rate, (first + length + 1) / rate, row[3] if name == "MAU" else _realised(row[3]))
        if name != "MAU" and not (length and phone.label):
            continue
        phones.append(phone)
        if row[2] in spelled:
            words[row[2]] = Interval(words.get(row[2], phone).start, phone.end, spelled[row[2]])
    return [Tier(name, phones), Tier("ORT", list(words.values()))] if name else []


def _realised(label: str) -> str:
    """PhonDat writes `a-b` for a said as b, `a-` for an elision and `-b` for an insertion, among boundary marks."""
    said = re.sub(r"""[#$%'"+]""", "", label).rpartition("-")[2]
    return {"p:": "<p:>", "Q": "?", "q": "?"}.get(said, said)


def split_ctm(text: str) -> dict[str, list[Tier]]:
    """A tier for each channel, by recording. Of alternatives, the first stands."""
    recordings: dict[str, dict[str, list[Interval]]] = {}
    is_skipping = False
    for line, row in enumerate((row.split() for row in text.split("\n")), 1):
        if not row or row[0].startswith(";;"):
            continue
        if len(row) < 5:
            raise PalatoError(f"line {line}: expected a recording, a channel, a start, a duration and a label")
        if row[4].startswith("<ALT"):
            is_skipping = row[4] == "<ALT>"
        elif not is_skipping:
            start = number(row[2], line)
            interval = Interval(start, round(start + number(row[3], line), 9), row[4])
            recordings.setdefault(row[0], {}).setdefault(row[1], []).append(interval)
    return {
        name: [Tier(f"channel {channel}" if len(tiers) > 1 else "", intervals) for channel, intervals in tiers.items()]
        for name, tiers in recordings.items()
    }
