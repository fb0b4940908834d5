"""The best path of every form through every instance, in one batch."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from xlkaldi.lang.inventory import POSITIONS, Inventory
from xlkaldi.transfer.syllables.instances import Instances
from xlkaldi.transfer.syllables.judges import Judge
from xlkaldi.transfer.syllables.syllabary import Form

BATCH_CELLS = 6000  # forms × instances; keeps a frame's scores in the processor's cache
BATCH_INSTANCES = 64


def log_likelihoods(judge: Judge, forms: Sequence[Form], instances: Instances) -> np.ndarray:
    """(forms, instances), in each instance's own triphone contexts; -inf where a form has too many states to fit.

    A path may start in the left neighbour's last state and end in the right one's first. Transitions are free.
    """
    result = np.empty((len(forms), len(instances)), np.float32)
    order, size = np.argsort(instances.lengths, kind="stable"), min(max(BATCH_CELLS // len(forms), 1), BATCH_INSTANCES)
    for start in range(0, len(order), size):
        result[:, order[start : start + size]] = _batch(judge, forms, instances[order[start : start + size]])
    return result


def _batch(judge: Judge, forms: Sequence[Form], instances: Instances) -> np.ndarray:
    """The forms' states lie end to end, so that no row is padding."""
    events, sizes = chains(judge.inventory, forms, instances)
    ends = np.cumsum(sizes)
    firsts, shape = ends - sizes, events.shape[:2]
    table = instances.padded(judge.table(instances.frames))
    columns, constants = judge.terms(events.reshape(-1, 4))
    cells = columns.reshape(-1, *shape) + np.arange(len(instances)) * table.shape[2]
    constants = constants.reshape(shape)
    scores, entering = np.full(shape, -np.inf, np.float32), np.full(shape, -np.inf, np.float32)
    result = np.empty((len(forms), len(instances)), np.float32)
    scores[firsts] = 0
    for time, row in enumerate(table):
        entering[1:] = scores[:-1]
        entering[firsts] = -np.inf
        np.maximum(scores, entering, out=scores)
        scores += constants
        for term in cells:
            scores += row.take(term)
        if (over := instances.lengths == time + 1).any():
            result[:, over] = np.maximum(scores[ends - 1], scores[ends - 2])[:, over]
    return result


def chains(inventory: Inventory, forms: Sequence[Form], instances: Instances) -> tuple[np.ndarray, np.ndarray]:
    """The events, (states, instances, 4), of each form between its neighbours' states; and how many each has."""
    states, numbers = int(inventory.state_counts.max()), _phone_numbers(inventory)
    sizes = np.array([len(form) for form in forms])
    # Each form is a run of slots: two neighbours, its phones, two neighbours.
    phones = np.array([numbers.get(symbol, 0) for form in forms for symbol in ("", "", *form, "", "")])
    size = np.repeat(sizes, sizes + 4)
    place = np.arange(len(phones)) - np.repeat(np.cumsum(sizes + 4) - sizes - 2, sizes + 4)
    begins = (place == 0)[:, None] & instances.are_in("BS")
    ends = (place == size - 1)[:, None] & instances.are_in("ES")
    units = _units(inventory)[phones[:, None], begins.astype(int), ends.astype(int)]
    outside = (place < 0) | (place >= size)
    units[outside] = instances.neighbours.T[np.where(place < 0, place + 2, place - size + 2)[outside]]
    counts = np.where(outside, (place == -1) | (place == size), states)
    slots = np.repeat(np.arange(len(phones)), counts)
    state = np.arange(len(slots)) - np.repeat(np.cumsum(counts) - counts, counts) + (place[slots] == -1) * (states - 1)
    centres = np.where(units[slots] == 0, inventory.silence, units[slots])
    events = np.stack(
        np.broadcast_arrays(units[slots - 1], centres, units[slots + 1], state[:, None]), 2, dtype=np.int16
    )
    return events, sizes * states + 2


def _phone_numbers(inventory: Inventory) -> dict[str, int]:
    return {phone: number for number, phone in enumerate(inventory.by_phone, 1)}


@lru_cache(maxsize=4)
def _units(inventory: Inventory) -> np.ndarray:
    """A unit of any one tone, by phone number, whether it begins a word, and whether it ends one."""
    units = np.zeros((len(inventory.by_phone) + 1, len(POSITIONS)), np.int16)
    for unit, number in reversed(inventory.ids.items()):
        units[inventory.phone_numbers[number], "IEBS".index(unit.position)] = number
    return units.reshape(-1, 2, 2)
