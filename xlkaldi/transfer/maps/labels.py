"""Alignments as plain phone labels, so that those of two models can be compared."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.lang.inventory import Inventory


@dataclass(frozen=True, eq=False)
class Labels:
    """Frame by frame over all the speech: an index into `names`, or -1 for none; its state; and where it starts."""

    names: Sequence[str]
    phones: np.ndarray
    states: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, alignments: Sequence[Alignment], inventory: Inventory, phones: Sequence[str]) -> "Labels":
        index = np.full(len(inventory.units) + 1, -1)
        for number, phone in enumerate(phones):
            index[list(inventory.by_phone[phone])] = number
        whole = Alignment.join(alignments)
        return cls(phones, index[whole.units], whole.states.astype(int), whole.starts)

    def string(self, span: slice) -> np.ndarray:
        return self.phones[span][self.starts[span] & (self.phones[span] >= 0)]

    def frames_shared_with(self, other: "Labels") -> np.ndarray:
        """(our phones, their states, the other's phones, their states)."""
        both = (self.phones >= 0) & (other.phones >= 0)
        counts = np.zeros((len(self.names), self.states.max() + 1, len(other.names), other.states.max() + 1))
        np.add.at(counts, (self.phones[both], self.states[both], other.phones[both], other.states[both]), 1)
        return counts
