"""The features that a phone map adds or widens: whether they can be learned, and where they apply."""

import math
from collections import Counter
from collections.abc import Sequence

from palato.corpus.loading import Recording
from palato.corpus.targets import target_names
from palato.errors import PalatoError
from palato.phones.conditions import Values, condition
from palato.phones.features import FEATURES, applies_to, feature_values, usual_condition


def _phones(recordings: Sequence[Recording]) -> list[tuple[Values, Values]]:
    """(the map's values, palato's own) for each label of a phone in the recordings, commonest first."""
    counts: Counter[str] = Counter()
    values = {}
    for recording in recordings:
        for label, count in Counter(phone.label for phone in recording.annotation.phones).items():
            if (phone := recording.alphabet.phone(label)) and phone.segments:
                key = f"{recording.alphabet.name} {label}"
                counts[key] += count
                values[key] = phone.features, feature_values(phone.segments)
    return [values[key] for key, _ in counts.most_common()]


def _has(values: Values, feature: str) -> bool:
    return not math.isnan(values.get(feature, math.nan))


def one_sided(recordings: Sequence[Recording]) -> dict[str, str]:
    """Each new feature that these recordings do not have both values of, with what they lack."""
    phones, lacking = _phones(recordings), {}
    for feature in target_names("features", recordings)[len(FEATURES) :]:
        found = {values.get(feature) for values, _ in phones}
        if signs := [sign for sign, value in (("+", 1.0), ("-", 0.0)) if value not in found]:
            lacking[feature] = " or ".join(signs)
    return lacking


def check_learnable(recordings: Sequence[Recording]) -> None:
    if lacking := one_sided(recordings):
        feature, signs = next(iter(lacking.items()))
        raise PalatoError(
            f"the feature {feature!r} cannot be learned, as no phone in the corpus has {signs} for it; in the phone "
            "map, mark with + the phones that have it, and with - those that contrast with them"
        )


def conditions(recordings: Sequence[Recording]) -> dict[str, str]:
    """The rule for each new feature, and for each of the 19 that the map gives to phones outside its usual rule."""
    phones, rules = _phones(recordings), {}
    for feature in target_names("features", recordings):
        others = [pair for pair in phones if feature not in FEATURES or not applies_to(feature, pair[1])]
        inside = [values for values, _ in others if _has(values, feature)]
        outside = [values for values, _ in others if not _has(values, feature)]
        if feature in FEATURES and inside:
            rules[feature] = f"{usual_condition(feature)} | {condition(inside, outside)}"
        elif inside:
            rules[feature] = condition(inside, outside)
    return rules
