"""The one decoder: from what a model heard in each frame to words and phones in time.

`Evidence` scores any phone in any frame, a `Graph` says what may have been said, and `search` finds its best path.
Aligning searches a transcript, recognising searches an inventory, and assessing searches a target and its likely
errors. Numba is loaded by the first search, not by importing this package.
"""

from palato.decoding.aligning import Passage, align, align_speakers
from palato.decoding.alignment import AlignedPhone, AlignedWord, Alignment
from palato.decoding.confidence import confidences
from palato.decoding.evidence import Evidence
from palato.decoding.graph import Graph
from palato.decoding.recognising import recognise
from palato.decoding.searching import Path, Step, search
from palato.decoding.spectra import Spectrograph, spectra_of

__all__ = [
    "AlignedPhone", "AlignedWord", "Alignment", "Evidence", "Graph", "Passage", "Path", "Spectrograph", "Step",
    "align", "align_speakers", "confidences", "recognise", "search", "spectra_of",
]  # fmt: skip
