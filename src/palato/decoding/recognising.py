"""Phones in time from the sound alone: any phone of an inventory may follow any other, at a cost."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from palato.decoding.alignment import Alignment, aligned_phones
from palato.decoding.evidence import Evidence
from palato.decoding.graph import Graph
from palato.decoding.searching import search
from palato.machine import serial_blas
from palato.phones.traits import units
from palato.pronunciation import broad_inventory

PAUSE_COST = 4.0
# With no words to go by, the features are a useful second opinion beside a phones head.
FEATURES_BESIDE_TRAITS = 0.35
_UNLISTED_SHARE = 0.01


class Costs(NamedTuple):
    """What is paid for each of these, so that weak evidence gives what is usual."""

    vowel: float
    consonant: float
    rarity: float  # Times minus the log of the share of the world's languages that have the phone.
    cluster: float  # A consonant after another.
    closed_end: float  # A pause after a consonant.


# Most languages favour a few phones, and syllables of one consonant and a vowel.
IN_ANY_LANGUAGE = Costs(vowel=2.0, consonant=4.0, rarity=2.0, cluster=4.0, closed_end=4.0)
# One language need not. Here, rarity only decides between phones that the model cannot tell apart.
IN_ONE_LANGUAGE = Costs(vowel=3.0, consonant=3.0, rarity=0.01, cluster=0.0, closed_end=0.0)


@serial_blas()
def recognise(evidence: Evidence, inventory: Sequence[str] | None = None) -> Alignment:
    """The phones heard in `evidence`, out of an inventory of IPA phones or else the broad one."""
    if inventory:
        graph = _phone_loop(inventory, IN_ONE_LANGUAGE)
    else:
        graph = _phone_loop(list(broad_inventory()), IN_ANY_LANGUAGE)
    path = search(graph, replace(evidence, features_beside_traits=FEATURES_BESIDE_TRAITS))
    return Alignment(aligned_phones(path.steps, evidence))


def _phone_loop(inventory: Sequence[str], costs: Costs) -> Graph:
    graph, shares = Graph(), broad_inventory()
    after_other, after_consonant, before_vowel, before_consonant = 0, graph.node(), graph.node(), graph.node()
    graph.pause(after_other, after_other, cost=PAUSE_COST)
    graph.pause(after_consonant, after_other, cost=PAUSE_COST + costs.closed_end)
    for phone in inventory:
        rarity = -costs.rarity * math.log(shares.get(phone, _UNLISTED_SHARE))
        if any("vowel" in unit for unit in units(phone)):
            graph.phone(before_vowel, phone, after_other, cost=costs.vowel + rarity)
        else:
            graph.phone(before_consonant, phone, after_consonant, cost=costs.consonant + rarity)
    graph.skip(after_other, before_vowel)
    graph.skip(after_consonant, before_vowel)
    graph.skip(after_other, before_consonant)
    graph.skip(after_consonant, before_consonant, cost=costs.cluster)
    graph.end = before_vowel
    return graph
