"""Growing a tree by greedy likelihood gain, and the questions that it may ask."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from xlkaldi.acoustic.gmm.statistics import EventStatistics, Moments
from xlkaldi.acoustic.hmm.inventory import Inventory, Unit
from xlkaldi.acoustic.hmm.tree import CENTRE, LEFT, RIGHT, STATE, Node, Split, Tree, choice
from xlkaldi.phonology import distance, natural_classes, nearest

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


def hosts_of_rare_phones(inventory: Inventory, frames_by_unit: np.ndarray, fewest_frames: float) -> dict[str, str]:
    """For each phone heard too little to stand alone, the well-heard phone whose states it shares."""
    frames = {phone: frames_by_unit[list(ids)].sum() for phone, ids in inventory.by_phone.items()}
    spoken, silence = inventory.spoken_phones, inventory.unit(inventory.silence).phone
    fewest_frames = min(fewest_frames, max(frames[phone] for phone in spoken))
    hosts = {}
    for phone in (phone for phone in frames if frames[phone] < fewest_frames):
        candidates = [other for other in spoken if frames[other] >= fewest_frames] if phone in spoken else [silence]
        candidates = [other for other in candidates if inventory.states_of(other) == inventory.states_of(phone)]
        if candidates:
            hosts[phone] = nearest(phone, candidates)[0][0]
    return hosts


def monophone_tree(inventory: Inventory, hosts: Mapping[str, str]) -> Tree:
    """A leaf for each state of each phone that has no host."""
    groups: dict[str, frozenset[int]] = {}
    for phone, ids in inventory.by_phone.items():
        host = hosts.get(phone, phone)
        groups[host] = groups.get(host, frozenset()) | ids
    return tree_of_roots(inventory, groups.values())


def without_rare_roots(
    inventory: Inventory, roots: Sequence[frozenset[int]], frames_by_unit: np.ndarray, fewest_frames: float
) -> list[frozenset[int]]:
    """A root heard too little joins that of the nearest well-heard phone, in its own language if there is one."""
    frames = {root: frames_by_unit[list(root)].sum() for root in roots}
    spoken = [root for root in roots if not root & inventory.nonspeech]
    fewest_frames = min(fewest_frames, max(frames[root] for root in spoken))
    silence = next(root for root in roots if inventory.silence in root)
    merged = {root: root for root in roots if frames[root] >= fewest_frames or root == silence}
    hosts = {
        (unit.phone, unit.language): root
        for root in spoken
        if root in merged
        for unit in map(inventory.unit, sorted(root))
    }

    def host_of(rare: Unit) -> frozenset[int]:
        return hosts[min(hosts, key=lambda other: (other[1] != rare.language, distance(rare.phone, other[0]), other))]

    for root in [root for root in roots if root not in merged]:
        merged[silence if root & inventory.nonspeech else host_of(inventory.unit(min(root)))] |= root
    return list(merged.values())


def tree_of_roots(inventory: Inventory, roots: Iterable[frozenset[int]]) -> Tree:
    """A leaf for each state of each root, which is a set of units with equally many states."""
    leaves = count()
    options = [
        (ids, choice(STATE, [(frozenset([state]), next(leaves)) for state in range(inventory.state_counts[min(ids)])]))
        for ids in roots
    ]
    return Tree(choice(CENTRE, options))


class _Candidate(NamedTuple):
    loss: float  # the gain, negated for the heap
    node: int
    key: int
    values: frozenset[int]
    rows: np.ndarray


def grow_tree(
    tree: Tree,
    statistics: EventStatistics,
    questions: Questions,
    *,
    max_leaves: int,
    min_occupancy: float,
    variance_smoothing: float = 0.0,
    fixed_units: frozenset[int] = frozenset(),
) -> Tree:
    """Split the leaves of `tree`, best first, while both halves keep `min_occupancy` frames.

    Each leaf is judged as one Gaussian. Events whose centre is in `fixed_units` take no part.
    """
    events, moments = statistics.events, statistics.moments
    leaves = tree.pdfs_of(events)
    pooled = moments.grouped(leaves, tree.pdf_count).pooled_variance
    answers = {key: _answer_matrix(sets, int(events.max()) + 1) for key, sets in questions.items()}

    def log_likelihood(rows: np.ndarray) -> np.ndarray:
        parts = Moments(rows)
        variances = parts.variances(pooled, variance_smoothing)
        return -0.5 * (parts.occupancy * np.log(variances).sum(1) + (parts.scatter / variances).sum(1))

    heap: list[_Candidate] = []

    def propose(node: int, rows: np.ndarray) -> None:
        own = moments.rows[rows]
        total = own.sum(0, keepdims=True)
        if total[0, 0] < 2 * min_occupancy:
            return
        options = []
        for key, matrix in answers.items():
            values, groups = np.unique(events[rows, key], return_inverse=True)
            if len(values) < 2:
                continue
            by_value = Moments(own).grouped(groups, len(values))
            occupancy = matrix[:, values] @ by_value.occupancy
            allowed = np.flatnonzero(np.minimum(occupancy, total[0, 0] - occupancy) >= max(min_occupancy, 1e-6))
            if len(allowed):
                yes = matrix[np.ix_(allowed, values)] @ by_value.rows
                scores = (log_likelihood(yes) + log_likelihood(total - yes)).round(6)
                options.append((scores.max(), key, allowed[scores.argmax()]))
        if options:
            score, key, question = max(options)
            if (gain := score - log_likelihood(total)[0]) > 0:
                heapq.heappush(heap, _Candidate(-gain, node, key, questions[key][question], rows))

    free = ~np.isin(events[:, CENTRE], list(fixed_units))
    for leaf in range(tree.pdf_count):
        propose(leaf, np.flatnonzero(free & (leaves == leaf)))
    splits: dict[int, tuple[int, frozenset[int], int, int]] = {}
    nodes = count(tree.pdf_count)
    while heap and tree.pdf_count + len(splits) < max_leaves:
        _, node, key, values, rows = heapq.heappop(heap)
        splits[node] = key, values, (yes := next(nodes)), (no := next(nodes))
        said_yes = np.isin(events[rows, key], list(values))
        propose(yes, rows[said_yes])
        propose(no, rows[~said_yes])

    numbers = count()

    def subtree(node: int) -> Node:
        if node not in splits:
            return next(numbers)
        key, values, yes, no = splits[node]
        return Split(key, values, subtree(yes), subtree(no))

    return tree.grafted(subtree)


def _answer_matrix(sets: list[frozenset[int]], value_count: int) -> np.ndarray:
    matrix = np.zeros((len(sets), value_count))
    for row, values in zip(matrix, sets, strict=True):
        row[[value for value in values if value < value_count]] = 1
    return matrix
