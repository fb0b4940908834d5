"""One beam search for all the models, over a batch of words of one length."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from xlkaldi.g2p.graphones import Graphones

_BEAM = 9.0  # nats; widened when more guesses are wanted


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
