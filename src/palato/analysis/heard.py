"""The typical palate of one phone: the pattern of the sound that was heard there, with nothing of its neighbours.

A model's frames pass from one sound's pattern into the next, and hear some way around them. Averaged over a phone,
they would report a coarticulation that nobody measured. One pattern for the whole phone moves only where
another sound is heard.
"""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from palato.decoding.evidence import BLOCK_FRAMES, Evidence
from palato.palate.typical import typical_pattern
from palato.phones import ipa
from palato.phones.alphabets import Phone
from palato.pronunciation import broad_inventory

# Neighbours can tip a close call between two sounds. So a label's own phone counts as heard unless another is clearly
# better: by this much log probability a frame, or odds of 20 to 1. `benchmarks/neighbours.py` shows what that leaves.
LABEL_MARGIN = 3.0


@functools.cache
def _candidates() -> tuple[list[str], np.ndarray]:
    """The common phones that have one steady pattern, and the log of how common each is."""
    steady = {phone: share for phone, share in broad_inventory().items() if len(ipa.parse(phone) or ()) == 1}
    return list(steady), np.log(list(steady.values()))


class Stretch(NamedTuple):
    """One frame or more, and the phone that their label names, if that is known."""

    frames: slice
    labelled: Phone | None

    @property
    def middle_half(self) -> slice:
        quarter = (self.frames.stop - self.frames.start) // 4
        return slice(self.frames.start + quarter, self.frames.stop - quarter)

    @property
    def pieces(self) -> Sequence[str]:
        return self.labelled.pieces if self.labelled else ()


def heard_phones(evidence: Evidence, stretches: Iterable[Stretch]) -> Iterator[str]:
    """The IPA phone that is heard in the middle half of each stretch. Neighbours are scored together, for speed."""
    for _, neighbours in itertools.groupby(stretches, lambda stretch: stretch.frames.start // BLOCK_FRAMES):
        yield from _heard_together(evidence, list(neighbours))


def _heard_together(evidence: Evidence, stretches: Sequence[Stretch]) -> Iterator[str]:
    common, leads = _candidates()
    labelled = list(dict.fromkeys(piece for stretch in stretches for piece in stretch.pieces))
    phones = [*common, *labelled]
    middles = [stretch.middle_half for stretch in stretches]
    first, stop = min(middle.start for middle in middles), max(middle.stop for middle in middles)
    scores = evidence.part(slice(first, stop)).phone_scores(phones)
    for stretch, middle in zip(stretches, middles, strict=True):
        own_leads = [LABEL_MARGIN if piece in stretch.pieces else -np.inf for piece in labelled]
        means = scores[middle.start - first : middle.stop - first].mean(axis=0)
        yield phones[np.argmax(means + np.concatenate([leads, own_leads]))]


@functools.lru_cache(maxsize=4096)
def _patterns(phone: str) -> np.ndarray:
    return np.array([typical_pattern(segment) for segment in ipa.parse(phone) or ()])


def heard_contacts(phone: str, count: int) -> np.ndarray:
    """Boolean (count, 62): an IPA phone's typical pattern in each frame. A diphthong has two in turn."""
    patterns = _patterns(phone)
    return patterns[np.arange(count) * len(patterns) // max(count, 1)]
