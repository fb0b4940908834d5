"""Which state of which unit each frame belongs to."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from xlkaldi.acoustic.hmm.tree import Tree
from xlkaldi.kaldi.hmm import EXIT, Hmms


@dataclass(frozen=True, eq=False)
class Alignment:
    """Frame by frame, for utterances laid end to end. It holds no transition ids, so it outlives its model."""

    units: np.ndarray  # 0 throughout an utterance that could not be aligned
    states: np.ndarray
    starts: np.ndarray  # true where a unit begins
    offsets: np.ndarray  # (utterances + 1,)

    @classmethod
    def from_transitions(cls, transitions: np.ndarray, offsets: np.ndarray, hmms: Hmms) -> "Alignment":
        """Kaldi reorders its paths: a state's first frame carries the transition that leaves the state."""
        table = hmms.table
        states, destinations = table.state[transitions], table.destination[transitions]
        entries = np.flatnonzero(states != destinations)
        starts = np.zeros(len(transitions), bool)
        starts[entries[1:]] = destinations[entries[:-1]] == EXIT
        starts[offsets[:-1]] = True
        return cls(table.unit[transitions].astype(np.int16), states.astype(np.int8), starts, offsets)

    def to_transitions(self, tree: Tree, hmms: Hmms) -> np.ndarray:
        """The same path under another model; 0 for a frame that is unaligned or that the topology forbids."""
        states = self.states.astype(np.int64)
        entries = np.flatnonzero(self.starts | (np.diff(states, prepend=-1) != 0))
        destinations = states.copy()
        destinations[entries] = np.append(np.where(self.starts[entries[1:]], EXIT, states[entries[1:]]), EXIT)

        def code(unit: np.ndarray, state: np.ndarray, leaf: np.ndarray, destination: np.ndarray) -> np.ndarray:
            return unit.astype(np.int64) << 40 | leaf.astype(np.int64) << 16 | state << 8 | destination - EXIT

        known, wanted = code(*hmms.table), code(self.units, states, self.pdfs(tree), destinations)
        order = np.argsort(known)
        found = order[np.searchsorted(known, wanted, sorter=order).clip(max=len(known) - 1)]
        return np.where(known[found] == wanted, found, 0)

    def stretched(self, offsets: np.ndarray) -> "Alignment":
        """The same utterances at another frame rate, at which their edges are `offsets`."""
        nearest = np.interp(np.arange(offsets[-1]) + 0.5, offsets, self.offsets).astype(int)
        starts = np.diff(np.cumsum(self.starts)[nearest], prepend=0) > 0
        return Alignment(self.units[nearest], self.states[nearest], starts, offsets)

    def respaced(self, state_counts: np.ndarray) -> "Alignment":
        """The same units for another topology, each with its states spread evenly over its frames."""
        begins = np.flatnonzero(self.starts)
        lengths, segment = np.diff(begins, append=len(self.units)), np.cumsum(self.starts) - 1
        states = (np.arange(len(self.units)) - begins[segment]) * state_counts[self.units] // lengths[segment]
        return Alignment(self.units, states.astype(np.int8), self.starts, self.offsets)

    @cached_property
    def by_utterance(self) -> list["Alignment"]:
        return [
            Alignment(self.units[a:b], self.states[a:b], self.starts[a:b], np.array([0, b - a]))
            for a, b in pairwise(self.offsets)
        ]

    @classmethod
    def join(cls, parts: Sequence["Alignment"]) -> "Alignment":
        """Alignments of single utterances, end to end."""
        arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in ("units", "states", "starts"))
        return cls(*arrays, offsets=np.cumsum([0, *(len(part.units) for part in parts)]))  # type: ignore[misc]

    @property
    def aligned(self) -> np.ndarray:
        return self.units > 0

    def neighbours(self) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's left and right unit."""
        begins, segment = np.flatnonzero(self.starts), np.cumsum(self.starts) - 1
        centre, first = self.units[begins], np.isin(begins, self.offsets)
        left, right = np.where(first, 0, np.roll(centre, 1)), np.where(np.roll(first, -1), 0, np.roll(centre, -1))
        return left[segment], right[segment]

    @cached_property
    def events(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct (left, centre, right, state) rows, and each frame's row."""
        left, right, centre = (units.astype(np.int64) for units in (*self.neighbours(), self.units))
        codes = left << 40 | centre << 24 | right << 8 | self.states
        distinct, rows = np.unique(codes, return_inverse=True)
        columns = [distinct >> 40, distinct >> 24 & 0xFFFF, distinct >> 8 & 0xFFFF, distinct & 0xFF]
        return np.column_stack(columns).astype(np.int16), rows.astype(np.int32)

    def pdfs(self, tree: Tree) -> np.ndarray:
        """Each frame's leaf, which means nothing where the frame is not `aligned`."""
        events, rows = self.events
        return tree.pdfs_of(events)[rows]
