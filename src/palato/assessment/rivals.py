"""The sounds that may be heard in a target's place, and how unlikely each is beforehand."""

import functools
from typing import NamedTuple

from palato.assessment.context import is_consonant, traits_of
from palato.assessment.variants import accepted
from palato.decoding import Graph
from palato.pronunciation import Lexicon, Pronunciation
from palato.pronunciation.languages import IPA

# What children put in place of harder sounds, in any language.
_EARLY_SOUNDS = ("p", "b", "t", "d", "k", "ɡ", "m", "n", "f", "s", "θ", "ʃ", "h", "l", "w", "j")
# Listened for as well when no language says what else there is.
_COMMON_SOUNDS = ("ŋ", "v", "ð", "z", "ʒ", "tʃ", "dʒ", "ɹ", "i", "ɪ", "ɛ", "æ", "ɑ", "ɔ", "u", "ə", "aɪ", "aʊ")
_LIQUIDS = frozenset({"approximant", "trill"})
_VOCALISED = ("ʊ", "ə")

# In the decoder's units. A substitute costs more for each trait in which it differs from the target.
ACCEPTED_COST = 1.5
SUBSTITUTION_COST = 1.0
TRAIT_COST = 0.75
DELETION_COST = 4.0
VOWEL_DELETION_COST = 12.0


class Slot(NamedTuple):
    """One phone of a word, with what counts as right for it and its rivals, the nearest first."""

    target: str
    accepted: tuple[str, ...]
    is_optional: bool
    rivals: tuple[str, ...]


def distance(phone: str, other: str) -> int:
    """The number of traits that only one of two phones has."""
    return len(traits_of(phone) ^ traits_of(other))


def substitution_cost(target: str, heard: str) -> float:
    return SUBSTITUTION_COST + TRAIT_COST * distance(target, heard)


def deletion_cost(slot: Slot) -> float:
    if slot.is_optional:
        return 0.0
    return DELETION_COST if is_consonant(slot.target) else VOWEL_DELETION_COST


def add_slot(
    graph: Graph, source: int, target: int, slot: Slot, *, error_cost: float = 0, tag: int | None = None
) -> None:
    """Add a way for each phone that is right, and for each rival at its own cost plus `error_cost`."""
    for phone in slot.accepted:
        graph.phone(source, phone, target, cost=0 if phone == slot.target else ACCEPTED_COST, tag=tag)
    for phone in slot.rivals:
        graph.phone(source, phone, target, cost=error_cost + substitution_cost(slot.target, phone), tag=tag)


def _plain(phone: str) -> str:
    """Length is not judged, since a word that is said on its own is drawn out at will."""
    return phone.replace("ː", "")


@functools.lru_cache(maxsize=64)
def inventory_of(language: str | None) -> tuple[str, ...]:
    """The sounds that are listened for in a language."""
    lexicon = Lexicon(language)
    own = _COMMON_SOUNDS if lexicon.language in (None, IPA) else lexicon.inventory()
    return tuple({traits_of(phone): phone for phone in map(_plain, (*_EARLY_SOUNDS, *own))}.values())


@functools.lru_cache(maxsize=4096)
def slots_of(phones: Pronunciation, language: str | None) -> tuple[Slot, ...]:
    slots = []
    for index, target in enumerate(phones):
        variants = accepted(phones, index, language)
        right = tuple(dict.fromkeys(phone for phone in (*variants, _plain(target)) if phone))
        taken = {traits_of(_plain(phone)) for phone in right}
        rivals = [phone for phone in inventory_of(language) if is_consonant(phone) == is_consonant(target)]
        if traits_of(target) & _LIQUIDS and index > 0:
            rivals += _VOCALISED
        rivals = [phone for phone in rivals if traits_of(phone) not in taken]
        rivals.sort(key=functools.partial(distance, target))
        slots.append(Slot(target, right, "" in variants, tuple(rivals)))
    return tuple(slots)
