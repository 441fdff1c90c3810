"""From a recording to its frames, words and phones."""

from palato.analysis.building import build, from_rows
from palato.analysis.result import Analysis

__all__ = ["Analysis", "build", "estimate", "from_epg", "from_rows"]

estimate = build


def from_epg(epg):  # type: ignore[no-untyped-def]
    return build(None, epg)
