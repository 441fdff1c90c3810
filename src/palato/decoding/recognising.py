"""Phones in time from the sound alone: any phone of an inventory may follow any other."""

import math
from collections.abc import Sequence

from palato.decoding.alignment import AlignedPhone, Alignment
from palato.decoding.evidence import Evidence
from palato.decoding.graph import Graph
from palato.decoding.searching import search
from palato.decoding.sounds import broad_inventory, commonness

PHONE_COST = 4.0
RARITY_WEIGHT = 1.0


def recognise(evidence: Evidence, inventory: Sequence[str] | None = None) -> Alignment:
    """The phones heard in `evidence`, out of an inventory of IPA phones or else the broad one."""
    graph = Graph()
    graph.end = graph.pause(0, 0, cost=PHONE_COST)
    for phone in inventory or broad_inventory():
        rarity = 0 if inventory else -math.log(commonness()[phone])
        graph.phone(0, phone, 0, cost=PHONE_COST + RARITY_WEIGHT * rarity)
    phones = [AlignedPhone.of(step) for step in search(graph, evidence).steps if step.kind == "phone"]
    return Alignment(phones, fit=sum(phone.confidence for phone in phones) / len(phones) if phones else 1.0)
