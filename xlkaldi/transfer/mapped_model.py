"""A source model seen through a phone map."""

from collections.abc import Mapping

import numpy as np

from xlkaldi.acoustic.model import AcousticModel
from xlkaldi.acoustic.tree import CENTRE, LEFT, RIGHT, STATE, Node, Possible, Tree, choice, copy_reachable
from xlkaldi.lang.inventory import Inventory, Unit
from xlkaldi.transfer.phone_map import PhoneMap


def mapped_model(
    source: AcousticModel, target: Inventory, phone_map: PhoneMap, lenders: Mapping[str, str] | None = None
) -> AcousticModel:
    """A model of the target's units, made of the source's tree and Gaussians.

    Every target state has its own copies, so two phones that map to one can grow apart in adaptation.
    Where the source's units have languages, `lenders` names the one to take each source phone from.
    """
    origins: list[int] = []

    states = {phone: phone_map.states(phone, target, source.inventory) for phone in target.by_phone}

    def closest(phone: str, like: Unit) -> int:
        return _closest_unit(source.inventory, phone, like._replace(language=(lenders or {}).get(phone, "")))

    def source_unit(unit_id: int, state: int) -> int:
        unit = target.unit(unit_id)
        return closest(states[unit.phone][state].phone, unit)

    def own_leaf(origin: int, _: Possible) -> int:
        origins.append(origin)
        return len(origins) - 1

    # A left neighbour is heard by its last state, and a right one by its first.
    neighbours = {
        key: {0: 0} | {unit: source_unit(unit, state) for unit in range(1, len(target.units) + 1)}
        for key, state in ((LEFT, -1), (RIGHT, 0))
    }

    def subtree(phone: str, state: int) -> Node:
        centres = {unit: source_unit(unit, state) for unit in target.by_phone[phone]}
        chain, possible = states[phone], neighbours | {CENTRE: centres, STATE: {state: states[phone][state].state}}
        # Inside a sequence, a part's neighbour is the next part, whatever surrounds the whole.
        for key, others in ((LEFT, chain[:state][::-1]), (RIGHT, chain[state + 1 :])):
            if inner := [other.phone for other in others if other.phone != chain[state].phone]:
                possible[key] = dict.fromkeys(possible[key], closest(inner[0], Unit("", "I")))
        return copy_reachable(source.tree.root, possible, own_leaf)

    phones = [
        (ids, choice(STATE, [(frozenset([n]), subtree(phone, n)) for n in range(target.states_of(phone))]))
        for phone, ids in target.by_phone.items()
    ]
    leaves = np.array(origins)
    return AcousticModel.assemble(
        source.space,
        target,
        Tree(choice(CENTRE, phones)),
        source.mixtures.of_leaves(leaves),
        source.occupancy[leaves],
        source.unadapted and source.unadapted.of_leaves(leaves),
    )


def _closest_unit(inventory: Inventory, phone: str, like: Unit) -> int:
    """The unit of `phone` that has the language and word position of `like` and, if possible, its tone or none."""

    def difference(unit_id: int) -> tuple[bool, bool, bool, str, int]:
        unit = inventory.unit(unit_id)
        position = like.position or "I"
        return unit.language != like.language, unit.position != position, unit.tone != like.tone, unit.tone, unit_id

    return min(inventory.by_phone[phone], key=difference)
