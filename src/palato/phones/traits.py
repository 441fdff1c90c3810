"""A phone as the units that a model hears, each a set of traits.

A unit's score is the sum of its traits' scores, so a phone that no training language had is still heard by what it
shares with others. Beside the plain traits, a unit has *joint* ones, such as "velar+plosive", for what a combination
sounds like beyond its parts. A model ignores the traits that it never learned.
"""

import functools

from palato.phones import ipa
from palato.phones.ipa import Traits

SILENCE, BOUNDARY = "silence", "boundary"
# Marks that refine a sound. The rest of its traits make up its plain symbol.
_REFINEMENTS = frozenset({
    "aspirated", "breathy", "ejective", "labialised", "laminal", "long", "nasalised", "palatalised", "pharyngealised",
    "velarised", "closure", "release", "aspiration",
})  # fmt: skip
_MANNERS = frozenset({"plosive", "affricate", "nasal", "fricative", "trill", "tap", "approximant", "glide"})
_PLACES = frozenset({
    "bilabial", "labiodental", "dental", "alveolar", "postalveolar", "retroflex", "alveolopalatal", "palatal", "velar",
    "uvular", "pharyngeal", "glottal",
})  # fmt: skip
# Refinements that sound one way in a vowel and another in a consonant.
_BY_KIND = frozenset({"long", "voiced"})


@functools.cache
def unit_of(segment: Traits) -> Traits:
    """A segment's own traits with its joint ones."""
    kind = "vowel" if "vowel" in segment else "consonant"
    joint = {kind, "=" + "+".join(sorted(segment - _REFINEMENTS))}
    joint |= {f"{trait}+{kind}" for trait in segment & _BY_KIND}
    for manner in segment & _MANNERS:
        joint |= {f"{trait}+{manner}" for trait in segment & (_PLACES | {"voiced"})}
    return (segment - {"long"}) | joint


@functools.lru_cache(maxsize=4096)
def units(phone: str) -> tuple[Traits, ...]:
    """The units of an IPA phone in order: two for a diphthong, one for a stop, and none if it is no IPA phone."""
    segments = ipa.parse(phone) or ()
    found = [unit_of(segment) for segment in segments]
    if len(found) > 1 and "vowel" in segments[0]:
        # A diphthong only heads for its end, and "aj" ends as "aɪ" does.
        return (found[0] | {"onglide"}, *(_offglide(segment) for segment in segments[1:]))
    return tuple(found)


def _offglide(segment: Traits) -> Traits:
    if segment & {"palatal", "front"} and segment & {"glide", "close", "near-close"}:
        segment = _vowel("ʏ" if segment & {"rounded", "bilabial"} else "ɪ") | (segment & {"nasalised"})
    elif segment & {"velar", "back"} and segment & {"glide", "close", "near-close"}:
        segment = _vowel("ʊ") | (segment & {"nasalised"})
    return unit_of(segment) | {"offglide"}


def _vowel(symbol: str) -> Traits:
    segments = ipa.parse(symbol)
    assert segments is not None
    return segments[0]
