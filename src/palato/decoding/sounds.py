"""What the decoder listens for. A sound is a set of traits that holds steady, and a phone is one or more in a row."""

import csv
import functools
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from palato.errors import PalatoError
from palato.phones.traits import SILENCE, units

Sound = frozenset[str]

PAUSE: Sound = frozenset({SILENCE})
ANY_SPEECH: Sound = frozenset({"any speech"})

# The least that each kind of sound lasts, in seconds.
SHORTEST_PHONE = 0.03
SHORTEST_PART = 0.02
SHORTEST_RELEASE = 0.01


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


@functools.cache
def commonness() -> Mapping[str, float]:
    """The broad inventory, with how often each phone is to be expected in an unknown language; 1 is the most."""
    with (Path(__file__).parent / "data" / "inventory.tsv").open(encoding="utf-8") as file:
        return {row["phone"]: float(row["commonness"]) for row in csv.DictReader(file, delimiter="\t")}


def broad_inventory() -> tuple[str, ...]:
    """The phones that are listened for when no language is named, the commonest first."""
    return tuple(commonness())


@functools.cache
def common_sounds() -> tuple[Sound, ...]:
    """The sounds of the broad inventory. The best of them in a frame is what any other is measured against."""
    return tuple(dict.fromkeys(stage.sound for phone in broad_inventory() for stage in stages(phone)))
