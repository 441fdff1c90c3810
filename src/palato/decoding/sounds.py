"""What the decoder listens for. A sound is a set of traits that holds steady, and a phone is one or more in a row."""

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from palato.errors import PalatoError
from palato.phones.traits import SILENCE, units
from palato.pronunciation import broad_inventory

Sound = frozenset[str]

PAUSE: Sound = frozenset({SILENCE})
ANY_SPEECH: Sound = frozenset({"any speech"})

# The least that each kind of sound lasts, in seconds.
SHORTEST_PHONE = 0.03
SHORTEST_PART = 0.02
SHORTEST_RELEASE = 0.01
# Rough lengths in running speech, in seconds. The first row whose traits a sound has counts. Only the ratios matter.
_USUAL_LENGTHS = (
    ({"closure"}, 0.055),
    ({"release", "voiced"}, 0.02),
    ({"release"}, 0.04),
    ({"tap"}, 0.02),
    ({"onglide"}, 0.06),
    ({"offglide"}, 0.06),
    ({"vowel"}, 0.09),
    ({"fricative", "voiced"}, 0.065),
    ({"fricative"}, 0.1),
    ({"consonant"}, 0.065),
)
_LEAST_SHARE_OF_LANGUAGES = 0.25
_LONG, _LENGTHENING = frozenset({"long+vowel", "long+consonant"}), 1.65


class Stage(NamedTuple):
    """A steady part of a phone, and the fewest seconds that it lasts."""

    sound: Sound
    shortest: float


@functools.lru_cache(maxsize=4096)
def stages(phone: str) -> tuple[Stage, ...]:
    """An IPA phone's parts in order: a stop's closure and release, or the two ends of a diphthong."""
    parts = units(phone)
    if not parts:
        raise PalatoError(f"{phone!r} is not one IPA phone")
    found = []
    for unit in parts:
        if unit & {"plosive", "affricate"} and "closure" not in unit:
            found.append(Stage(unit - {"sibilant"} | {"closure"}, SHORTEST_PART))
            found.append(Stage(unit | {"release"}, SHORTEST_RELEASE))
        elif len(parts) > 1 or "tap" in unit:
            found.append(Stage(unit, SHORTEST_PART))
        else:
            found.append(Stage(unit, SHORTEST_PHONE))
    return tuple(found)


@functools.lru_cache(maxsize=4096)
def usual_length(sound: Sound) -> float:
    """Seconds, or NaN for a pause and for any speech."""
    seconds = next((seconds for traits, seconds in _USUAL_LENGTHS if traits <= sound), math.nan)
    return seconds * _LENGTHENING if sound & _LONG else seconds


def numbered(sounds: Sequence[Sound]) -> tuple[list[Sound], np.ndarray]:
    """The different sounds among these, and for each of these its number among them."""
    numbers: dict[Sound, int] = {}
    columns = [numbers.setdefault(sound, len(numbers)) for sound in sounds]
    return list(numbers), np.array(columns, np.int64)


@functools.cache
def commonest_phones() -> tuple[str, ...]:
    """The phones that a wrong transcript is likely to hold, whatever its language."""
    return tuple(phone for phone, share in broad_inventory().items() if share >= _LEAST_SHARE_OF_LANGUAGES)


@functools.cache
def common_sounds() -> tuple[Sound, ...]:
    """The sounds of the broad inventory. The best of them in a frame is what any other is measured against."""
    return tuple(dict.fromkeys(stage.sound for phone in broad_inventory() for stage in stages(phone)))
