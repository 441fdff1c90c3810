"""ELAN's annotation files, by their schema, and its export as tab-delimited text."""

import math
import re
import urllib.parse
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np

from palato.errors import PalatoError
from palato.formats.labels.tiers import Interval, Tier
from palato.formats.labels.times import MILLISECONDS, Row, are_durations, in_seconds, intervals_in, is_time, time_in
from palato.formats.text import cells, is_number

_DEEPEST = 32
_UNITS_PER_SECOND = {"milliseconds": MILLISECONDS, "PAL-frames": 25, "NTSC-frames": 30_000 / 1001}
_ROWS_PROBED = 50
_FORMATS = ("clock", "seconds", "milliseconds", "frames")  # In which the export can give each time.
_ROUNDING = 0.002

Span = tuple[float, float]


def parse_elan(text: str, medium: str) -> list[Tier]:
    """Times in the recording whose file is named `medium`.

    Annotations without times of their own share their parent's span evenly, as ELAN draws them.
    """
    if "<!ENTITY" in text:
        raise PalatoError("an ELAN file defines no XML entities")
    try:
        root = fromstring(text)
        tiers = _parents_first(list(root.iter("TIER")))
        spans = _spans(tiers, _slot_times(root, tiers, medium))
        speakers: dict[str | None, str] = {}
        for tier in tiers:
            speakers[tier.get("TIER_ID")] = tier.get("PARTICIPANT") or speakers.get(tier.get("PARENT_REF"), "")
        return _of_speakers([_tier(tier, spans, speakers[tier.get("TIER_ID")].strip()) for tier in root.iter("TIER")])
    except PalatoError:
        raise
    except (ParseError, KeyError, ValueError) as error:
        raise PalatoError("not a whole ELAN file") from error


def _of_speakers(tiers: list[Tier]) -> list[Tier]:
    """Participants tell a file's speakers apart. A lone one is often a template's, so the corpus names that speaker."""
    if len({tier.speaker for tier in tiers} - {""}) > 1:
        return tiers
    return [replace(tier, speaker="") for tier in tiers]


def _tier(tier: Element, spans: dict[str, Span], speaker: str) -> Tier:
    intervals = []
    for item in tier.iterfind("ANNOTATION/*"):
        if (name := item.attrib["ANNOTATION_ID"]) not in spans:
            raise PalatoError(f"the annotation {name[:40]!r} refers to one that the file does not have")
        intervals.append(Interval(*spans[name], item.findtext("ANNOTATION_VALUE") or ""))
    return Tier(tier.attrib["TIER_ID"], intervals, speaker=speaker)


def _parents_first(tiers: list[Element]) -> list[Element]:
    parents = {tier.get("TIER_ID"): tier.get("PARENT_REF") for tier in tiers}

    def depth(tier: Element) -> int:
        steps, parent = 0, tier.get("PARENT_REF")
        while parent and steps < _DEEPEST:
            steps, parent = steps + 1, parents.get(parent)
        return steps

    return sorted(tiers, key=depth)


def _time(element: Element, attribute: str) -> float:
    if not is_number(value := element.get(attribute, "0").strip()):
        raise PalatoError(f"the time value {value[:40]!r} is not a number")
    return float(value.replace(",", "."))


def _origin(root: Element, medium: str) -> float:
    """The time in this recording at which the annotations' time line begins."""
    wanted = PureWindowsPath(medium.casefold())
    ranked: dict[int, set[float]] = {}
    for descriptor in root.iterfind("HEADER/MEDIA_DESCRIPTOR"):
        addresses = [descriptor.get(name, "") for name in ("MEDIA_URL", "RELATIVE_MEDIA_URL")]
        files = [PureWindowsPath(urllib.parse.unquote(address).casefold()) for address in addresses if address]
        # Best first: its name; its name in another format; a sound file, which may since have been renamed; any.
        likeness = [
            any(file.name == wanted.name for file in files),
            any(file.stem == wanted.stem for file in files) and "audio" in descriptor.get("MIME_TYPE", ""),
            any(file.stem == wanted.stem for file in files),
            "audio" in descriptor.get("MIME_TYPE", ""),
            True,
        ]
        ranked.setdefault(likeness.index(True), set()).add(_time(descriptor, "TIME_ORIGIN"))
    origins = ranked[min(ranked)] if ranked else {0.0}
    if len(origins) > 1:
        raise PalatoError(f"its media have different offsets, and which of them is {medium!r} is not clear")
    return origins.pop()


def _slot_times(root: Element, tiers: Sequence[Element], medium: str) -> dict[str, float]:
    """Seconds for every time slot. Those without a value lie evenly between their neighbours that have one."""
    header = root.find("HEADER")
    per_second = _UNITS_PER_SECOND["milliseconds" if header is None else header.get("TIME_UNITS", "milliseconds")]
    origin = _origin(root, medium)
    slots = {slot.attrib["TIME_SLOT_ID"]: slot for slot in root.iter("TIME_SLOT")}
    times = {
        name: (_time(slot, "TIME_VALUE") + origin) / per_second
        for name, slot in slots.items()
        if slot.get("TIME_VALUE")
    }
    for tier in tiers:
        links = {a.attrib["TIME_SLOT_REF1"]: a.attrib["TIME_SLOT_REF2"] for a in tier.iter("ALIGNABLE_ANNOTATION")}
        for first in [name for name in links if name in times]:
            chain = [first, links.pop(first)]
            while chain[-1] not in times and chain[-1] in links:
                chain.append(links.pop(chain[-1]))
            if len(chain) > 2 and chain[-1] in times:
                times.update(zip(chain, np.linspace(times[first], times[chain[-1]], len(chain)).tolist(), strict=True))
    if times and len(times) < len(slots):  # The slots are listed in order of time.
        known = [(place, times[name]) for place, name in enumerate(slots) if name in times]
        between = np.interp(range(len(slots)), *np.array(known).T).tolist()
        times = dict(zip(slots, between, strict=True)) | times
    return times


def _spans(tiers: Sequence[Element], times: dict[str, float]) -> dict[str, Span]:
    spans: dict[str, Span] = {}
    for tier in tiers:
        for item in tier.iter("ALIGNABLE_ANNOTATION"):
            slots = item.attrib["TIME_SLOT_REF1"], item.attrib["TIME_SLOT_REF2"]
            spans[item.attrib["ANNOTATION_ID"]] = (times[slots[0]], times[slots[1]])
        children: dict[str, list[Element]] = {}
        for item in tier.iter("REF_ANNOTATION"):
            children.setdefault(item.attrib["ANNOTATION_REF"], []).append(item)
        for parent in children.keys() & spans.keys():
            edges = np.linspace(*spans[parent], len(children[parent]) + 1).tolist()
            for place, name in enumerate(_in_order(children[parent])):
                spans[name] = (edges[place], edges[place + 1])
    return spans


def _in_order(subdivisions: list[Element]) -> Iterator[str]:
    """Each subdivision names the one before it; their order in the file means nothing."""
    names = [item.attrib["ANNOTATION_ID"] for item in subdivisions]
    after: dict[str | None, list[str]] = {}
    for name, item in zip(names, subdivisions, strict=True):
        after.setdefault(item.get("PREVIOUS_ANNOTATION") or None, []).append(name)
    waiting = after.pop(None, [])[::-1]
    while waiting:
        yield (name := waiting.pop())
        waiting += after.pop(name, [])[::-1]


def parse_tab_export(text: str) -> list[Tier] | None:
    """None unless rows hold a tier, perhaps a participant, a start, an end, perhaps a duration, and a label.

    Each of the times is given in one or more formats, in the same order.
    """
    lines = ["" if line.startswith(("#", '"#')) else line for line in text.split("\n")]
    layouts = Counter(_export_layout(row) for _, row in cells(lines[:_ROWS_PROBED], "\t"))
    layout = max(layouts, key=lambda own: (layouts[own], own is not None), default=None)
    if layout is None:
        return None
    first, formats, label = layout
    rows: dict[tuple[str, str], list[Row]] = {}  # By tier and participant.
    for line, row in cells(lines, "\t"):
        row += [""] * (label + 1 - len(row))
        tier = (row[0], row[1] if first == 2 else "")
        rows.setdefault(tier, []).append((line, [row[first], row[first + formats], row[label]]))
    are_milliseconds = all(start.isdecimal() and end.isdecimal() for own in rows.values() for _, (start, end, _) in own)
    has_durations = are_durations(max(rows.values(), key=len))  # The export may leave the ends out.
    tiers = {
        tier: in_seconds(intervals_in(own, has_durations=has_durations), MILLISECONDS if are_milliseconds else 1)
        for tier, own in rows.items()
    }
    return _of_speakers([Tier(name, own, speaker=speaker) for (name, speaker), own in tiers.items()])


def _time_format(cell: str) -> str:
    if re.fullmatch(r"\d\d(:\d\d){3}", cell):
        return "frames"
    if not is_time(cell):
        return ""
    if ":" in cell:
        return "clock"
    return "milliseconds" if cell.isdecimal() else "seconds"


def _export_layout(row: list[str]) -> tuple[int, int, int] | None:
    """The column of the start, the number of formats, and the column of the label."""
    kinds = [_time_format(cell) for cell in row[:16]]
    if kinds[0] or row[0].startswith("\\"):
        return None
    layouts = []
    for first in (1, 2):  # A participant's name may be a number.
        for formats in range(1, len(_FORMATS) + 1):
            pattern, end, duration = kinds[first : first + formats], first + formats, first + 2 * formats
            is_repeated = all(pattern) and len(set(pattern)) == formats and kinds[end:duration] == pattern
            if not is_repeated or pattern[0] == "frames" or duration >= len(row):
                continue
            label = duration + formats
            has_duration = kinds[duration:label] == pattern and label < len(row)
            if has_duration:
                start, stop, length = (time_in(row[column], 0) for column in (first, end, duration))
                has_duration = math.isclose(start + length, stop, abs_tol=_ROUNDING)
            layouts.append((first, formats, label if has_duration else duration))
    return max(layouts, key=lambda layout: layout[2], default=None)
