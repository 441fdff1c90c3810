"""Where a sound stands in its word, in the terms that the rules for processes and variants use."""

import functools
from collections.abc import Collection, Sequence

from palato.assessment.records import FINAL, INITIAL, MEDIAL, POSITIONS
from palato.phones import ipa
from palato.phones.ipa import Traits

CONTEXTS = frozenset({*POSITIONS, "cluster", "after-vowel", "before-vowel"})


@functools.lru_cache(maxsize=4096)
def traits_of(phone: str) -> Traits:
    """The traits of all a phone's parts, with "consonant" unless it has a vowel. Empty if it is no IPA phone."""
    traits = frozenset().union(*ipa.parse(phone) or ())
    return traits | {"consonant"} if traits and "vowel" not in traits else traits


def is_consonant(phone: str) -> bool:
    return "consonant" in traits_of(phone)


def is_same(phone: str, other: str) -> bool:
    """Whether two spellings are one phone, such as "g" and "ɡ"."""
    return phone == other or (bool(traits_of(phone)) and ipa.parse(phone) == ipa.parse(other))


def _is_nucleus(phone: str) -> bool:
    """A vowel, or a consonant marked as a syllable of its own."""
    return not is_consonant(phone) or "\u0329" in phone or "\u030d" in phone


def position_of(phones: Sequence[str], index: int) -> str:
    """All consonants of a word's first cluster are initial, and all of its last are final."""
    if index == 0:
        return INITIAL
    if index == len(phones) - 1:
        return FINAL
    if not any(map(_is_nucleus, phones[: index + 1])):
        return INITIAL
    return MEDIAL if any(map(_is_nucleus, phones[index:])) else FINAL


def context_of(phones: Sequence[str], index: int, deleted: Collection[int] = ()) -> frozenset[str]:
    """Those of `CONTEXTS` that hold. A consonant is in a cluster while another of its run is not among `deleted`."""
    context = {position_of(phones, index)}
    if index > 0 and _is_nucleus(phones[index - 1]):
        context.add("after-vowel")
    if index + 1 < len(phones) and _is_nucleus(phones[index + 1]):
        context.add("before-vowel")
    if any(other != index and other not in deleted for other in run_of(phones, index)):
        context.add("cluster")
    return frozenset(context)


def run_of(phones: Sequence[str], index: int) -> range:
    """The unbroken run of consonants that holds a phone. A vowel stands alone."""
    first = last = index
    if not _is_nucleus(phones[index]):
        while first > 0 and not _is_nucleus(phones[first - 1]):
            first -= 1
        while last + 1 < len(phones) and not _is_nucleus(phones[last + 1]):
            last += 1
    return range(first, last + 1)
