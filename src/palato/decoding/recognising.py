"""Phones in time from the sound alone: any phone of an inventory may follow any other."""

import math
from collections.abc import Sequence

from palato.decoding.alignment import Alignment, aligned_phones
from palato.decoding.evidence import Evidence
from palato.decoding.graph import Graph
from palato.decoding.searching import search
from palato.pronunciation import broad_inventory

PHONE_COST = 4.0
# A phone also costs this times minus the log of the share of the world's languages that have it.
RARITY_WEIGHT = 1.0
# Within one language's inventory, that share only decides between phones that the model cannot tell apart.
RARITY_WEIGHT_IN_INVENTORY = 0.01
_UNLISTED_SHARE = 0.01


def recognise(evidence: Evidence, inventory: Sequence[str] | None = None) -> Alignment:
    """The phones heard in `evidence`, out of an inventory of IPA phones or else the broad one."""
    shares = broad_inventory()
    weight = RARITY_WEIGHT_IN_INVENTORY if inventory else RARITY_WEIGHT
    graph = Graph()
    graph.end = graph.pause(0, 0, cost=PHONE_COST)
    for phone in inventory or shares:
        graph.phone(0, phone, 0, cost=PHONE_COST - weight * math.log(shares.get(phone, _UNLISTED_SHARE)))
    return Alignment(aligned_phones(search(graph, evidence).steps, evidence))
