"""Label files in JSON: EMU's, and the TextGrids of the Montreal Forced Aligner and praatIO."""

import json
from typing import Any

from palato.errors import PalatoError
from palato.formats.labels.tiers import Interval, Tier

_DEEPEST = 32


def parse_json(text: str, *, is_emu: bool = False) -> list[Tier]:
    """No tiers for other JSON, such as a recorder's settings."""
    is_emu = is_emu or ('"levels"' in text and '"sampleRate"' in text)
    if not is_emu and not ('"tiers"' in text and '"entries"' in text):
        return []
    try:
        return _emu_tiers(json.loads(text)) if is_emu else _grid_tiers(json.loads(text)["tiers"])
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise PalatoError("not a whole EMU annotation file" if is_emu else "not a whole TextGrid in JSON") from error


def _grid_tiers(listed: dict[str, Any] | list[Any]) -> list[Tier]:
    """An entry is a start, an end and a label, or a point's time and label."""
    tiers = []
    for name, tier in listed.items() if isinstance(listed, dict) else ((tier["name"], tier) for tier in listed):
        is_points = any(len(entry) == 2 for entry in tier["entries"])
        intervals = [Interval(float(entry[0]), float(entry[-2]), str(entry[-1])) for entry in tier["entries"]]
        tiers.append(Tier(str(name), intervals, is_points))
    return tiers


def _emu_tiers(document: dict[str, Any]) -> list[Tier]:
    """A tier for each attribute of each level. An item without times spans the segments that it is linked to."""
    rate = float(document["sampleRate"])
    spans: dict[int, tuple[float, float]] = {}
    for item in (item for level in document["levels"] for item in level["items"]):
        if "sampleStart" in item:  # emuR's convention: a sample reaches half a step to each side.
            first = item["sampleStart"]
            spans[item["id"]] = (max(first - 0.5, 0) / rate, (first + item["sampleDur"] + 0.5) / rate)
    timed = set(spans)
    links = [(link["fromID"], link["toID"]) for link in document.get("links", []) if link["fromID"] not in timed]
    for _ in range(min(len(document["levels"]), _DEEPEST)):
        for parent, child in links:
            if child in spans:
                (start, end), (left, right) = spans[child], spans.get(parent, spans[child])
                spans[parent] = (min(start, left), max(end, right))
    tiers = []
    for level in document["levels"]:
        attributes: dict[str, list[Interval]] = {}
        for item in level["items"]:
            span = (item["samplePoint"] / rate,) * 2 if "samplePoint" in item else spans.get(item["id"])
            if span is None:
                continue
            for label in item["labels"]:
                attributes.setdefault(str(label["name"]), []).append(Interval(span[0], span[1], str(label["value"])))
        tiers += [Tier(name, intervals, level["type"] == "EVENT") for name, intervals in attributes.items()]
    return tiers
