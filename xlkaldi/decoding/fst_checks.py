"""Refusing the FSTs that Kaldi would crash on or never finish with."""

import math
from typing import Any

import numpy as np

from xlkaldi.kaldi.determinizing import determinized
from xlkaldi.kaldi.graphs import count_arcs
from xlkaldi.kaldi.native import pywrapfst
from xlkaldi.runtime.errors import InputError

MOST_ARCS = 5_000_000
LARGEST_COST = 1e4
_MOST_ROUNDS = 1000


def check_size(arcs: int, place: str) -> None:
    if arcs > MOST_ARCS:
        problem = f"this needs {arcs:,} arcs or n-grams, and the limit is {MOST_ARCS:,}"
        raise InputError(place, problem, "Make it smaller; a large language model can be pruned, and used to rescore")


def sound_copy(fst: Any, place: str) -> Any:
    """A trimmed vector FST with standard arcs, finite costs and at least one path."""
    if fst.arc_type() != "standard":
        fix = "Convert it with pynini.arcmap(fst, map_type='to_std')"
        raise InputError(place, f"its arc type is {fst.arc_type()}, and Kaldi's is standard", fix)
    fst = pywrapfst.convert(pywrapfst.Fst.read_from_string(fst.write_to_string()), "vector")
    check_size(max(fst.num_states(), count_arcs(fst)), place)
    empty = InputError(place, "this is empty: no path leads from a start state to a final one", "Give it a sentence")
    if fst.start() < 0:
        raise empty
    never = pywrapfst.Weight.zero("tropical")
    for state in fst.states():
        final = [] if fst.final(state) == never else [fst.final(state)]
        for weight in (*final, *(arc.weight for arc in fst.arcs(state))):
            if not abs(cost := _number(weight)) <= LARGEST_COST:
                fix = f"Keep costs within ±{LARGEST_COST:g}, and delete the arcs that can't be taken"
                raise InputError(place, f"state {state} has a weight of {cost:g}", fix)
    if not fst.verify():
        problem = "an arc leads to no state, or has a label that is negative or not in the symbol table"
        raise InputError(place, problem, "Mend the arc that OpenFst names above")
    if fst.connect().num_states() == 0:
        raise empty
    return fst


def check_no_negative_cycle(fst: Any, place: str) -> None:
    """By Bellman and Ford's rounds, which settle unless a cycle lowers the cost."""
    if not fst.properties(pywrapfst.CYCLIC, True):
        return
    rows = [(state, arc.nextstate, float(arc.weight)) for state in fst.states() for arc in fst.arcs(state)]
    (sources, targets), costs = np.array(rows)[:, :2].T.astype(int), np.array(rows)[:, 2]
    lowest = np.zeros(fst.num_states())
    for _ in range(min(len(lowest), _MOST_ROUNDS) + 1):
        reached = lowest[sources] + costs
        better = reached < lowest[targets] - 1e-6
        if not better.any():
            return
        np.minimum.at(lowest, targets[better], reached[better])
    problem = "it has a cycle of negative cost, so a longer sentence is always better"
    raise InputError(place, problem, "Raise the costs of the other choices instead")


def deterministic(fst: Any, place: str) -> Any:
    result = determinized(fst)
    if result is None:
        problem = "this can't be determinised, or would grow vast"
        fix = "Give loops that read the same words the same costs, and let a choice show in its first words"
        raise InputError(place, problem, fix)
    return result


def _number(weight: Any) -> float:
    try:
        return float(weight)
    except ValueError:  # OpenFst spells NaN as BadNumber
        return math.nan
