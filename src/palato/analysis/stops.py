"""Stops whose labels tell closure, release and aspiration apart, as TIMIT's and EmoDB's do."""

from collections.abc import Sequence

from palato.formats.labels import Interval
from palato.phones.alphabets import Phone

PARTS = ("closure", "release", "aspiration")
_TOUCHING_SECONDS = 0.002


def part_of(phone: Phone | None) -> str:
    """One of `PARTS`, or "" for a whole phone."""
    traits = phone.segments[0] if phone and phone.segments else frozenset()
    return next((part for part in PARTS if part in traits), "")


def whole_stops(
    intervals: Sequence[Interval], phones: Sequence[Phone | None]
) -> list[tuple[Interval, Phone | None, range]]:
    """One speaker's intervals with each stop's parts joined, their meanings, and the intervals that each was made of.

    A joined stop is labelled with its IPA, which all its parts share; an affricate keeps its own label. A part that
    stands alone, such as a closure that was never released, stays as it is.
    """
    groups: list[range] = []
    for number, interval in enumerate(intervals):
        is_touching = number > 0 and interval.start - intervals[number - 1].end < _TOUCHING_SECONDS
        if is_touching and _goes_on(phones[number - 1], phones[number]):
            groups[-1] = range(groups[-1].start, number + 1)
        else:
            groups.append(range(number, number + 1))
    joined = []
    for group in groups:
        first, last = intervals[group[0]], intervals[group[-1]]
        label, phone = last.label, phones[group[-1]]
        if phone and part_of(phone) and len(group) > 1:
            label = phone.ipa.replace("ɡ", "g")  # As the labels of both corpora spell it.
            phone = Phone(phone.ipa, tuple(segment - set(PARTS) for segment in phone.segments), phone.features)
        joined.append((Interval(first.start, last.end, label), phone, group))
    return joined


def _goes_on(before: Phone | None, after: Phone | None) -> bool:
    """Whether `after` is a later part of the same stop, or the affricate that a closure opens into."""
    if not (before and after and after.segments and part_of(before)):
        return False
    if part_of(after):
        return before.ipa == after.ipa and PARTS.index(part_of(before)) < PARTS.index(part_of(after))
    return part_of(before) == "closure" and "affricate" in after.segments[0] and after.ipa.startswith(before.ipa)
