"""Graphones, the pairs of a letter and its phones that a lexicon shows, and the beam search over them."""

import unicodedata
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np

from xlkaldi.g2p.letter_alignment import Entry, Sound, align
from xlkaldi.phonology import Phone

_BEAM = 9.0  # nats; widened when more guesses are wanted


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


def sound_traits(graphones: Graphones) -> np.ndarray:
    """A row for each sound, with a column for each character and articulatory feature."""
    traits = [_traits(sound) for sound in graphones.sounds]
    names = sorted(set().union(*traits))
    table = np.array([[name in own for name in names] for own in traits], np.float32)
    return table / np.sqrt(table.sum(1, keepdims=True))


def letter_traits(graphones: Graphones, words: Sequence[Sequence[int]], of_sounds: np.ndarray) -> np.ndarray:
    """A row for each letter: the average of its sounds' rows."""
    counts = np.zeros(graphones.allowed.shape, np.float32)
    counts[graphones.letter_of, graphones.sound_of] = np.bincount(list(chain.from_iterable(words)))
    return counts / counts.sum(1, keepdims=True) @ of_sounds


def _traits(sound: Sound) -> set[str]:
    traits = set(unicodedata.normalize("NFD", "".join(sound))) or {"silent"}
    for segment in (segment for name in " ".join(sound).split() for segment in Phone.parse(name).features):
        traits.add(segment.manner)
        if segment.is_vowel:
            traits |= {"front" if segment.backness < 0.4 else "back", "close" if segment.height > 0.7 else "open"}
        else:
            voicing = "voiced" if segment.voiced else "voiceless"
            traits |= {"consonant", segment.place, "sonorant" if segment.is_sonorant else voicing}
    return traits


class Paths(NamedTuple):
    """Partial guesses, a row each."""

    words: np.ndarray  # rows of the batch
    graphones: np.ndarray  # those chosen so far, in the order of reading
    parents: np.ndarray  # the rows that these had one letter ago


# Called once for each letter in turn, with paths, some of their rows and a graphone to add to each of those.
# It gives the additions' log probabilities. A call with paths of no letters starts afresh.
Reader = Callable[[Paths, np.ndarray, np.ndarray], np.ndarray]


class Model(Protocol):
    def readers(self, letters: np.ndarray) -> Sequence[Reader]:
        """For letter ids of shape (words, length): a reader from the left, and perhaps one from the right."""

    def arrays(self) -> dict[str, np.ndarray]:
        """All that the constructor needs besides the graphones."""


def search(
    models: Sequence[tuple[float, Model]], graphones: Graphones, letters: np.ndarray, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Candidates from each direction, scored by the weighted models in both: their words, graphones and scores."""
    weighted = [(weight, model.readers(letters)) for weight, model in models]
    directions = [_summed(weighted, side) for side in range(len(weighted[0][1]))]
    steps = (1, -1)
    found = []
    for reader, step in zip(directions, steps, strict=False):
        paths = _best_paths(reader, graphones, letters[:, ::step], width)
        found.append(np.column_stack([paths.words, paths.graphones[:, ::step]]))
    candidates = np.array(sorted(set(map(tuple, np.concatenate(found).tolist()))))
    words, chosen = candidates[:, 0], candidates[:, 1:]
    scores = [_scores(reader, words, chosen[:, ::step]) for reader, step in zip(directions, steps, strict=False)]
    return words, chosen, np.mean(scores, axis=0)


def _summed(weighted: Sequence[tuple[float, Sequence[Reader]]], side: int) -> Reader:
    return lambda *asked: np.sum([weight * readers[side](*asked) for weight, readers in weighted], axis=0)


def _best_paths(reader: Reader, graphones: Graphones, letters: np.ndarray, width: int) -> Paths:
    everyone = np.arange(len(letters))
    paths, scores = Paths(everyone, np.zeros((len(letters), 0), np.int64), everyone), np.zeros(len(letters))
    for column in letters.T:
        rows, additions = graphones.choices(column[paths.words])
        words, scores = paths.words[rows], scores[rows] + reader(paths, rows, additions)
        best = np.maximum.reduceat(scores, np.searchsorted(words, everyone))
        near = np.flatnonzero(scores >= best[words] - _BEAM - width / 2)
        near = near[np.lexsort((-scores[near], words[near]))]
        kept = near[np.arange(len(near)) - np.searchsorted(words[near], words[near]) < width]
        paths = Paths(words[kept], np.column_stack([paths.graphones[rows[kept]], additions[kept]]), rows[kept])
        scores = scores[kept]
    return paths


def _scores(reader: Reader, words: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    rows = np.arange(len(words))
    return np.sum([reader(Paths(words, chosen[:, :at], rows), rows, column) for at, column in enumerate(chosen.T)], 0)
