"""One saying of a word, heard twice: as it should be, and as it best fits with any errors."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

from palato.assessment.context import is_consonant, traits_of
from palato.assessment.rivals import Slot, add_slot, deletion_cost, inventory_of, slots_of
from palato.decoding import Evidence, Graph, Step, search
from palato.pronunciation import Pronunciation

# In the decoder's units.
INSERTION_COST = 22.0
INNER_PAUSE_COST = 12.0
# A stop cannot be said on its own without some vowel after it: "kuh" is k.
_RELEASES = ("ə", "ʌ", "ʊ")
_RELEASE = "release"
_LEAST_SPEECH_SECONDS = 0.03


@dataclass(frozen=True)
class Hearing:
    """`free` and `forced` have a step for each slot, which is a skip for a phone that was left out.

    `forced` allows only what is right. `added` has each inserted phone with the number of slots before it.
    """

    evidence: Evidence
    slots: Sequence[Slot]
    free: Sequence[Step]
    forced: Sequence[Step]
    added: Sequence[tuple[int, Step]]


def hear(evidence: Evidence, phones: Pronunciation, language: str | None) -> Hearing | None:
    """`evidence` is the saying's own frames. None if they hold next to no speech."""
    free, added = [], []
    for step in search(_graph(phones, language, has_errors=True), evidence).steps:
        if isinstance(step.tag, int):
            free.append(step)
        elif step.kind == "phone" and step.tag != _RELEASE:
            added.append((len(free), step))
    if sum(int((evidence.speech[step.frames] > 0).sum()) for step in free) * evidence.step < _LEAST_SPEECH_SECONDS:
        return None
    steps = search(_graph(phones, language, has_errors=False), evidence).steps
    forced = [step for step in steps if isinstance(step.tag, int)]
    # A saying too short for all its phones has no forced fit.
    return Hearing(evidence, slots_of(phones, language), free, forced or free, added)


@functools.lru_cache(maxsize=256)
def _graph(phones: Pronunciation, language: str | None, *, has_errors: bool) -> Graph:
    """The arcs of a slot bear its index."""
    graph = Graph()
    node = graph.pause(0, 0)
    for index, slot in enumerate(slots_of(phones, language)):
        if has_errors:
            node = _add_insertion(graph, node, phones, index, language)
        if index > 0:
            graph.pause(node, node, cost=INNER_PAUSE_COST)
        following = graph.node()
        add_slot(graph, node, following, slot if has_errors else slot._replace(rivals=()), tag=index)
        if slot.is_optional or (has_errors and len(phones) > 1):
            graph.skip(node, following, cost=deletion_cost(slot), tag=index)
        node = following
    if (
        len(phones) == 1
        and is_consonant(phones[0])
        and traits_of(phones[0]) & {"plosive", "affricate", "glide", "glottal"}
    ):
        released = graph.skip(node)
        for vowel in _RELEASES:
            graph.phone(node, vowel, released, tag=_RELEASE)
        node = released
    elif has_errors:
        node = _add_insertion(graph, node, phones, len(phones), language)
    graph.end = graph.pause(node, node)
    return graph


def _add_insertion(graph: Graph, source: int, phones: Pronunciation, index: int, language: str | None) -> int:
    """At most one sound before the phone at `index`: a consonant, or a weak vowel that is beside no vowel."""
    beside = phones[max(index - 1, 0) : index + 1]
    candidates = [phone for phone in inventory_of(language) if is_consonant(phone) and phone not in beside]
    if all(map(is_consonant, beside)):
        candidates += ["ə", "i"]
    target = graph.skip(source)
    for phone in candidates:
        graph.phone(source, phone, target, cost=INSERTION_COST)
    return target
