"""Phones in time from the sound alone: any phone of an inventory may follow any other."""

import math
from collections.abc import Sequence

from palato.decoding.alignment import Alignment, aligned_phones
from palato.decoding.evidence import Evidence
from palato.decoding.graph import Graph
from palato.decoding.searching import search
from palato.pronunciation import broad_inventory

PHONE_COST = 4.0
RARITY_WEIGHT = 1.0


def recognise(evidence: Evidence, inventory: Sequence[str] | None = None) -> Alignment:
    """The phones heard in `evidence`, out of an inventory of IPA phones or else the broad one."""
    graph = Graph()
    graph.end = graph.pause(0, 0, cost=PHONE_COST)
    shares = dict.fromkeys(inventory, 1.0) if inventory else broad_inventory()
    for phone, share in shares.items():
        rarity = -math.log(share)
        graph.phone(0, phone, 0, cost=PHONE_COST + RARITY_WEIGHT * rarity)
    return Alignment(aligned_phones(search(graph, evidence).steps, evidence))
