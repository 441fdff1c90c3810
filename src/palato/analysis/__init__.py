"""From a recording to its frames, words and phones."""

from palato.analysis.building import build, from_rows
from palato.analysis.result import Analysis

__all__ = ["Analysis", "build", "from_rows"]
