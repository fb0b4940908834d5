"""Graphones: the pairs of a letter and a sound that a lexicon shows. A guess is one graphone for each letter."""

from collections.abc import Sequence

import numpy as np

from xlkaldi.g2p.alignment import Entry, Sound, align


class Graphones:
    """A graphone's id is its place in `pairs`, which are sorted, so each letter's graphones lie together."""

    def __init__(self, pairs: Sequence[tuple[str, Sound]]) -> None:
        self.pairs = list(pairs)
        self.letter_ids = {letter: index for index, letter in enumerate(sorted({letter for letter, _ in pairs}))}
        self.sounds = sorted({sound for _, sound in pairs})
        sound_ids = {sound: index for index, sound in enumerate(self.sounds)}
        self.letter_of = np.array([self.letter_ids[letter] for letter, _ in pairs])
        self.sound_of = np.array([sound_ids[sound] for _, sound in pairs])
        self.allowed = np.zeros((len(self.letter_ids), len(self.sounds)), bool)
        self.allowed[self.letter_of, self.sound_of] = True
        self.counts = np.bincount(self.letter_of)  # of each letter's graphones
        self.firsts = np.cumsum(self.counts) - self.counts

    @classmethod
    def learn(cls, entries: Sequence[Entry]) -> tuple["Graphones", list[list[int]]]:
        """The graphones of `entries`, and each entry as their ids."""
        words = [
            list(zip(entry[0], sounds, strict=True)) for entry, sounds in zip(entries, align(entries), strict=True)
        ]
        ids = {pair: index for index, pair in enumerate(sorted({pair for word in words for pair in word}))}
        return cls(list(ids)), [[ids[pair] for pair in word] for word in words]

    def __len__(self) -> int:
        return len(self.pairs)

    def choices(self, letters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every graphone of each of `letters`: the index of its letter there, and its id."""
        counts = self.counts[letters]
        rows = np.repeat(np.arange(len(letters)), counts)
        return rows, np.arange(len(rows)) + (self.firsts[letters] - np.cumsum(counts) + counts)[rows]
