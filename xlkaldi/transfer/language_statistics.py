"""What a source keeps of each of its languages apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from xlkaldi.acoustic.alignment import Alignment
from xlkaldi.acoustic.statistics import Moments
from xlkaldi.lang.inventory import Inventory


@dataclass(frozen=True, eq=False)
class LanguageStatistics:
    """Languages count from 0. Phones count from 1 in the order of `Inventory.by_phone`; 0 is an utterance's edge."""

    triphone_states: np.ndarray  # rows of (language, left, centre, right, state)
    triphone_frames: np.ndarray
    monophone_states: np.ndarray  # rows of (language, phone, state)
    monophones: Moments  # a Gaussian for each, in the model's space

    @classmethod
    def of_shard(
        cls, frames: np.ndarray, alignment: Alignment, languages: np.ndarray, inventory: Inventory
    ) -> "LanguageStatistics":
        """`languages` has the language of each utterance."""
        events, rows = alignment.events
        by_frame = np.column_stack([inventory.phone_numbers[events[:, :3]], events[:, 3]])[rows]
        states = np.column_stack([np.repeat(languages, np.diff(alignment.offsets)), by_frame])[alignment.aligned]
        moments = Moments.of_frames(frames[alignment.aligned])
        return cls.merge([cls(states, np.ones(len(states)), states[:, [0, 2, 4]], moments)])

    @classmethod
    def merge(cls, parts: Sequence["LanguageStatistics"]) -> "LanguageStatistics":
        triphones, rows = _distinct([part.triphone_states for part in parts])
        frames = np.bincount(rows, np.concatenate([part.triphone_frames for part in parts]))
        monophones, rows = _distinct([part.monophone_states for part in parts])
        moments = Moments(np.vstack([part.monophones.rows for part in parts])).grouped(rows, len(monophones))
        return cls(triphones, frames, monophones, moments)

    def of_languages(self, languages: Sequence[int]) -> "LanguageStatistics":
        """Those languages alone, numbered in the order given."""
        triphones, triphone_rows = _renumbered(self.triphone_states, languages)
        monophones, monophone_rows = _renumbered(self.monophone_states, languages)
        moments = Moments(self.monophones.rows[monophone_rows])
        return LanguageStatistics(triphones, self.triphone_frames[triphone_rows], monophones, moments)

    def phone_frames(self, language_count: int, phone_count: int) -> np.ndarray:
        """(languages, phones), with the first phone in column 0."""
        frames = np.zeros((language_count, phone_count + 1))
        np.add.at(frames, tuple(self.monophone_states[:, :2].T), self.monophones.occupancy)
        return frames[:, 1:]


def _renumbered(table: np.ndarray, languages: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of `languages`, each with its language's place among them, and where in `table` they were."""
    rows, places = np.nonzero(table[:, :1] == np.array(languages))
    return np.column_stack([places.astype(table.dtype), table[rows, 1:]]), rows


def _distinct(tables: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """As `np.unique` over rows, which is slow."""
    table = np.vstack(tables).astype(np.int16)
    codes = np.ravel_multi_index(tuple(table.T), table.max(0, initial=0).astype(int) + 1)
    _, first, rows = np.unique(codes, return_index=True, return_inverse=True)
    return table[first], rows
