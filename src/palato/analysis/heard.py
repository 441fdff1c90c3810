"""The typical palate of one phone: the pattern of the sound that was heard there, with nothing of its neighbours.

A model's frames pass from one sound's pattern into the next, and hear some way around them. Averaged over a phone,
they would report a coarticulation that nobody measured. One pattern for the whole phone moves only where
another sound is heard.
"""

import functools

import numpy as np

from palato.decoding import Evidence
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


def heard_phone(evidence: Evidence, frames: slice, labelled: Phone | None) -> str:
    """The IPA phone that is heard in the middle half of these frames, of which there must be one or more."""
    first, stop, _ = frames.indices(len(evidence))
    quarter = (stop - first) // 4
    phones, leads = _candidates()
    if labelled:
        phones, leads = [*phones, *labelled.pieces], np.r_[leads, np.full(len(labelled.pieces), LABEL_MARGIN)]
    scores = evidence.part(slice(first + quarter, stop - quarter)).log_posteriors(phones).mean(axis=0)
    return phones[int(np.argmax(scores + leads))]


def heard_contacts(phone: str, count: int) -> np.ndarray:
    """Boolean (count, 62): an IPA phone's typical pattern in each frame. A diphthong has two in turn."""
    patterns = np.array([typical_pattern(segment) for segment in ipa.parse(phone) or ()])
    return patterns[np.arange(count) * len(patterns) // max(count, 1)]
