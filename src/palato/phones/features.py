"""The 19 articulatory features: their values for a segment, and where each applies.

In `data/features.tsv`, `plus` and `minus` are rules over traits: "a b | !c" reads "a and b, or not c". Without a
`minus` rule, whatever is not + is -. `applies` names the other features' values under which this one means anything,
as in "-vocalic +coronal"; such a condition may also have alternatives with "|" between.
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
    """Whether a rule such as "a b | !c" is true of these traits."""

    def is_true(term: str) -> bool:
        return term[1:] not in traits if term.startswith("!") else term in traits

    return any(all(map(is_true, option.split())) for option in rule.split("|"))


def usual_condition(feature: str) -> str:
    """Empty for a feature that applies to every sound."""
    return _RULES.get(feature, {}).get("applies", "")


def applies(
    feature: str, values: Mapping[str, np.ndarray], conditions: Mapping[str, str] | None = None
) -> np.ndarray | bool:
    """Where `feature` means anything, given the other features as probabilities of +.

    One that is NaN or absent allows it. A model's `conditions` outrank the usual ones.
    """
    anywhere: np.ndarray | bool = False
    for option in (conditions or {}).get(feature, usual_condition(feature)).split("|"):
        here: np.ndarray | bool = True
        for term in option.split():
            sign, name = term[0], term[1:]
            if name in values:
                contradicts = values[name] <= 0.5 if sign == "+" else values[name] > 0.5
                here = here & ~contradicts
        anywhere = anywhere | here
    return anywhere


def applies_to(feature: str, values: Mapping[str, float]) -> bool:
    """The same for one phone's values, by the usual condition."""
    return bool(applies(feature, {name: np.array(value) for name, value in values.items()}))


@functools.cache
def _segment_values(traits: Traits) -> dict[str, float]:
    values = dict.fromkeys(_RULES, math.nan)
    for name, rule in _RULES.items():
        if holds(rule["plus"], traits):
            values[name] = 1.0
        elif holds(rule["minus"], traits):
            values[name] = 0.0
    return {name: value if applies_to(name, values) else math.nan for name, value in values.items()}


def feature_values(segments: Sequence[Traits]) -> dict[str, float]:
    """1 for +, 0 for - and NaN for not applicable, as is any feature on which a diphthong's parts differ."""
    first, *others = map(_segment_values, segments)
    return {name: value if all(other[name] == value for other in others) else math.nan for name, value in first.items()}
