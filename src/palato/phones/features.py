"""The 19 articulatory features: their values for a segment, and where each applies.

In `data/features.tsv`, `plus` and `minus` are rules over traits: "a b | !c" reads "a and b, or not c". Without a
`minus` rule, whatever is not + is -. `applies` names the other features' values under which this one means anything.
"""

import functools
import math
from collections.abc import Mapping, Sequence

import numpy as np

from palato.phones.ipa import Traits
from palato.phones.tables import table

_RULES = {row["feature"]: row for row in table("features")}
FEATURES = tuple(_RULES)
# Manner, voicing, place, then vowel quality.
_ORDER = (
    "vocalic", "consonantal", "sonorant", "continuant", "nasal", "lateral", "strident", "voiced", "vot", "labial",
    "coronal", "anterior", "distributed", "dorsal", "high", "low", "back", "round", "atr",
)  # fmt: skip


def in_reading_order(features: Sequence[str]) -> list[str]:
    return sorted(features, key=lambda name: _ORDER.index(name) if name in _ORDER else len(_ORDER))


def holds(rule: str, traits: Traits) -> bool:
    return any(
        all((term.lstrip("!") in traits) != (term[0] == "!") for term in option.split()) for option in rule.split("|")
    )


def applies(feature: str, values: Mapping[str, np.ndarray]) -> np.ndarray | bool:
    """Where `feature` means anything, given the other features as probabilities of +.

    One that is NaN or absent allows it.
    """
    result: np.ndarray | bool = True
    for term in _RULES.get(feature, {}).get("applies", "").split():
        if term[1:] in values:
            result = result & ~(values[term[1:]] <= 0.5 if term[0] == "+" else values[term[1:]] > 0.5)
    return result


@functools.cache
def _segment_values(traits: Traits) -> dict[str, float]:
    values = {
        name: 1.0 if holds(rule["plus"], traits) else 0.0 if holds(rule["minus"], traits) else math.nan
        for name, rule in _RULES.items()
    }
    arrays = {name: np.array(value) for name, value in values.items()}
    return {name: value if applies(name, arrays) else math.nan for name, value in values.items()}


def feature_values(segments: Sequence[Traits]) -> dict[str, float]:
    """1 for +, 0 for - and NaN for not applicable, as is any feature on which a diphthong's parts differ."""
    first, *others = map(_segment_values, segments)
    return {name: value if all(other[name] == value for other in others) else math.nan for name, value in first.items()}
