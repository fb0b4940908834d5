"""Recognised words and their times."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.lang.inventory import Inventory


@dataclass(frozen=True)
class Word:
    """Times are in seconds from the start of the utterance."""

    text: str
    start: float
    end: float


@dataclass(frozen=True)
class Transcript:
    id: str
    words: tuple[Word, ...]

    @property
    def text(self) -> str:
        return " ".join(word.text for word in self.words)


def timed_words(words: Sequence[str], alignment: Alignment, inventory: Inventory, frame_rate: int) -> tuple[Word, ...]:
    """Pair `words` with the word edges that the units' positions mark in one utterance's alignment."""
    edges = np.append(np.flatnonzero(alignment.starts), len(alignment.units))
    times = (edges / frame_rate).tolist()
    positions = [inventory.unit(unit).position if unit else "" for unit in alignment.units[edges[:-1]].tolist()]
    starts = [times[n] for n, position in enumerate(positions) if position in ("B", "S")]
    ends = [times[n + 1] for n, position in enumerate(positions) if position in ("E", "S")]
    # Audio that is cut off can end inside a word.
    padding = [times[-1]] * len(words)
    return tuple(map(Word, words, starts + padding, ends + padding))
