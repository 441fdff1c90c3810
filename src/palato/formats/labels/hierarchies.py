"""Label files whose items take their times from other items: EMU's JSON and ELAN's XML."""

import json
from typing import Any
from xml.etree import ElementTree

from palato.errors import PalatoError
from palato.formats.labels.tiers import Interval, Tier

_DEEPEST = 32


def parse_emu(text: str) -> list[Tier]:
    """A tier for each attribute of each level. An item without times spans the segments that it is linked to."""
    try:
        return _emu_tiers(json.loads(text))
    except (ValueError, KeyError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise PalatoError("not a whole EMU annotation file") from error


def _emu_tiers(document: dict[str, Any]) -> list[Tier]:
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


def parse_elan(text: str) -> list[Tier]:
    """Annotations without times of their own share their parent's span evenly, as ELAN draws them."""
    if "<!ENTITY" in text:
        raise PalatoError("an ELAN file defines no XML entities")
    try:
        return _elan_tiers(ElementTree.fromstring(text))
    except (ElementTree.ParseError, KeyError, ValueError, OverflowError) as error:
        raise PalatoError("not a whole ELAN file") from error


def _elan_tiers(root: ElementTree.Element) -> list[Tier]:
    media = root.find("HEADER/MEDIA_DESCRIPTOR[@TIME_ORIGIN]")
    origin = 0 if media is None else int(media.attrib["TIME_ORIGIN"])
    times = {
        s.attrib["TIME_SLOT_ID"]: (int(s.attrib["TIME_VALUE"]) + origin) / 1000
        for s in root.iterfind(".//TIME_SLOT[@TIME_VALUE]")
    }
    spans: dict[str, tuple[float, float]] = {}

    def share(items: list[ElementTree.Element], start: float, end: float) -> None:
        size = (end - start) / len(items)
        for k, item in enumerate(items):
            spans[item.attrib["ANNOTATION_ID"]] = (
                start + k * size,
                end if item is items[-1] else start + (k + 1) * size,
            )

    children: dict[tuple[int, str], list[ElementTree.Element]] = {}
    for number, tier in enumerate(root.iter("TIER")):
        waiting: list[ElementTree.Element] = []
        for item in tier.iter("ALIGNABLE_ANNOTATION"):
            if waiting or item.attrib["TIME_SLOT_REF1"] in times:
                waiting.append(item)
            if waiting and item.attrib["TIME_SLOT_REF2"] in times:
                share(waiting, times[waiting[0].attrib["TIME_SLOT_REF1"]], times[item.attrib["TIME_SLOT_REF2"]])
                waiting = []
        for item in tier.iter("REF_ANNOTATION"):
            children.setdefault((number, item.attrib["ANNOTATION_REF"]), []).append(item)
    for _ in range(_DEEPEST):
        for key in [key for key in children if key[1] in spans]:
            share(children.pop(key), *spans[key[1]])
    return [
        Tier(
            tier.attrib["TIER_ID"],
            [
                Interval(*spans[item.attrib["ANNOTATION_ID"]], item.findtext("ANNOTATION_VALUE") or "")
                for item in tier.iterfind("ANNOTATION/*")
                if item.attrib["ANNOTATION_ID"] in spans
            ],
        )
        for tier in root.iter("TIER")
    ]
