"""The sets of units that a tree may ask about."""

import numpy as np

from xlkaldi.acoustic.statistics import EventStatistics
from xlkaldi.acoustic.tree import CENTRE, LEFT, RIGHT, STATE
from xlkaldi.lang.inventory import Inventory
from xlkaldi.phonology import natural_classes

Questions = dict[int, list[frozenset[int]]]  # by key


def all_questions(inventory: Inventory, statistics: EventStatistics, language: bool = True) -> Questions:
    """Phonetic classes, clusters of phones that sound alike in `statistics`, tones, word positions and languages."""
    classes = [frozenset(phones) for phones in natural_classes(inventory.spoken_phones).values()]
    classes += [frozenset([phone]) for phone in inventory.spoken_phones]
    pause = inventory.nonspeech | {0}
    properties = _by_property(inventory)

    def questions(edge_state: int) -> list[frozenset[int]]:
        groups = classes + _clusters(inventory, statistics, edge_state)
        sets = [frozenset().union(*(inventory.by_phone[phone] for phone in group)) for group in groups]
        return list(dict.fromkeys([pause, *sets, *properties]))

    # A left neighbour matters by how it ends, and a right one by how it begins.
    # A neighbour's language is only the centre's again, and would mislead when a target borrows from several.
    languages = _by_language(inventory) if language else []
    return {LEFT: questions(2), CENTRE: questions(1) + languages, RIGHT: questions(0)}


def _by_language(inventory: Inventory) -> list[frozenset[int]]:
    languages = sorted({unit.language for unit in inventory.units} - {""})
    return [frozenset(n for unit, n in inventory.ids.items() if unit.language == language) for language in languages]


def _by_property(inventory: Inventory) -> list[frozenset[int]]:
    spoken = {n: unit for n, unit in enumerate(inventory.units, 1) if n not in inventory.nonspeech}
    sets = [
        frozenset(n for n, unit in spoken.items() if unit.tone == tone)
        for tone in sorted({unit.tone for unit in spoken.values()})
    ]
    for positions in ("BS", "ES", "S", "I"):
        sets.append(frozenset(n for n, unit in spoken.items() if unit.position and unit.position in positions))
    return [ids for ids in sets if 0 < len(ids) < len(spoken)]


def _clusters(inventory: Inventory, statistics: EventStatistics, state: int) -> list[frozenset[str]]:
    """Every node of a Ward clustering of the phones' means in one state."""
    from scipy.cluster.hierarchy import linkage

    phones, events = inventory.spoken_phones, statistics.events
    phone_of = np.full(len(inventory.units) + 1, len(phones))
    for n, phone in enumerate(phones):
        phone_of[list(inventory.by_phone[phone])] = n
    in_state = events[:, STATE] == np.minimum(state, inventory.state_counts[events[:, CENTRE]] - 1)
    moments = statistics.moments.grouped(np.where(in_state, phone_of[events[:, CENTRE]], len(phones)), len(phones) + 1)
    seen = np.flatnonzero(moments.occupancy[:-1] > 0)
    if len(seen) < 3:
        return []
    clusters = [frozenset([phones[n]]) for n in seen]
    for first, second, _, _ in linkage(moments.means[seen] / np.sqrt(moments.pooled_variance), "ward"):
        clusters.append(clusters[int(first)] | clusters[int(second)])
    return clusters[len(seen) : -1]
