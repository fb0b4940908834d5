"""Kaldi's tree and transition model, and what each transition id stands for."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from xlkaldi.kaldi.native import kalpy
from xlkaldi.kaldi.objects import Portable, from_bytes, guarded, read_objects, to_bytes, vector


class TransitionTable(NamedTuple):
    """Arrays indexed by transition id. Row 0, which is no transition, has unit 0."""

    unit: np.ndarray
    state: np.ndarray
    pdf: np.ndarray
    destination: np.ndarray  # a state of the same unit, or EXIT


EXIT = -1


def _topology(text: str) -> Any:
    topology = kalpy.hmm.HmmTopology()
    read_objects(text.encode(), topology)
    return topology


def count_states(topology_text: str) -> dict[int, int]:
    """Emitting states by unit id. Raises ValueError unless state n emits from pdf class n."""
    with guarded("read the topology"):
        topology = _topology(topology_text)
    counts = {}
    for unit in topology.GetPhones():
        states = topology.TopologyForPhone(unit)[:-1]
        if any({state.forward_pdf_class, state.self_loop_pdf_class} != {n} for n, state in enumerate(states)):
            raise ValueError(f"the states of phone {unit} share or skip pdf classes")
        counts[unit] = len(states)
    return counts


@dataclass(frozen=True, eq=False)
class Hmms(Portable):
    """A tree file's content and a binary transition model that belong together."""

    tree: bytes
    transitions: bytes

    @classmethod
    def untrained(cls, tree: bytes, topology: str) -> "Hmms":
        with guarded("build the transition model"):
            native = kalpy.hmm.TransitionModel(cls(tree, b"").native_tree, _topology(topology))
        return cls(tree, to_bytes(native))

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.tree + self.transitions).hexdigest()

    @cached_property
    def native_tree(self) -> Any:
        tree = kalpy.tree.ContextDependency()
        read_objects(self.tree, tree)
        return tree

    @cached_property
    def native(self) -> Any:
        return from_bytes(kalpy.hmm.TransitionModel, self.transitions)

    @cached_property
    def table(self) -> TransitionTable:
        model, topology = self.native, self.native.GetTopo()
        arcs = {
            unit: [[to for to, _ in state.transitions] for state in topology.TopologyForPhone(unit)]
            for unit in topology.GetPhones()
        }
        rows = [(0, 0, 0, 0)]
        for index in range(1, model.NumTransitionStates() + 1):
            unit, state = model.TransitionStateToPhone(index), model.TransitionStateToHmmState(index)
            pdf, last = model.TransitionStateToForwardPdf(index), len(arcs[unit]) - 1
            rows += [(unit, state, pdf, EXIT if to == last else to) for to in arcs[unit][state]]
        return TransitionTable(*np.array(rows).T)

    @cached_property
    def self_loops(self) -> np.ndarray:
        """By transition id, that of its state's self-loop, or itself if there is none."""
        states = list(zip(*(column.tolist() for column in self.table[:3]), strict=True))
        loops = {states[n]: n for n in np.flatnonzero(self.table.state == self.table.destination).tolist()}
        return np.array([loops.get(state, n) for n, state in enumerate(states)], np.int32)

    @cached_property
    def transition_of_pdf(self) -> np.ndarray:
        """Some transition id for each pdf: Kaldi's accumulators take no pdfs."""
        ids = np.zeros(self.table.pdf.max() + 1, np.int32)
        ids[self.table.pdf[1:]] = np.arange(1, len(self.table.pdf))
        return ids

    @property
    def probabilities(self) -> np.ndarray:
        """Indexed by transition id."""
        return np.array([0, *map(self.native.GetTransitionProb, range(1, len(self.table.pdf)))])

    def reestimated(self, counts: np.ndarray, prior_weight: float = 0) -> "Hmms":
        """From a count for each transition id. With a `prior_weight` for the present probabilities, this is MAP."""
        if np.isinf(prior_weight):
            return self
        if prior_weight:
            counts = counts + prior_weight * self.probabilities
        native = from_bytes(kalpy.hmm.TransitionModel, self.transitions)
        native.mle_update(vector(counts.astype(np.float64), kalpy.matrix.DoubleVector))
        return Hmms(self.tree, to_bytes(native))
