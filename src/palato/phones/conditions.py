"""Where a user's feature applies, as a rule over the 19 features that can be tested on sound without labels."""

import math
from collections.abc import Mapping, Sequence

from palato.phones.features import FEATURES, in_reading_order

Values = Mapping[str, float]

# A rule keeps to the broad classes that the feature was defined on, even where the corpus has no other sounds.
_CLASS_FEATURES = ("vocalic", "sonorant", "continuant")
# `vot` tells parts of one stop apart, not phones.
_TESTED = [name for name in in_reading_order(FEATURES) if name != "vot"]


def condition(inside: Sequence[Values], outside: Sequence[Values]) -> str:
    """A short rule, such as "-vocalic -sonorant | +vocalic", that holds for the phones `inside`.

    It fails for each phone `outside` that the features can tell from them.
    """
    options: list[dict[str, float]] = []
    uncovered = list(inside)
    outside = [phone for phone in outside if not any(_fits(phone, _known(own)) for own in inside)]
    while uncovered:
        options.append(_option(uncovered, outside))
        uncovered = [phone for phone in uncovered if not _fits(phone, options[-1])]
    return " | ".join(" ".join(f"{'+' if value else '-'}{name}" for name, value in o.items()) for o in options)


def _known(phone: Values) -> dict[str, float]:
    return {name: phone[name] for name in _TESTED if not math.isnan(phone[name])}


def _fits(phone: Values, terms: Values) -> bool:
    return all(math.isnan(phone[name]) or phone[name] == value for name, value in terms.items())


def _option(inside: Sequence[Values], outside: Sequence[Values]) -> dict[str, float]:
    """Values of the first phone, added one by one. Each keeps the most phones inside and then the fewest outside."""
    own = _known(inside[0])
    terms = {name: own[name] for name in _CLASS_FEATURES if name in own}

    def count(phones: Sequence[Values], name: str) -> int:
        return sum(_fits(phone, {**terms, name: own[name]}) for phone in phones)

    while outside := [phone for phone in outside if _fits(phone, terms)]:
        useful = [name for name in own if count(outside, name) < len(outside)]
        best = max(useful, key=lambda name: (count(inside, name), -count(outside, name)))
        terms[best] = own[best]
    return terms
