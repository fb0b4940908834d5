"""A decision tree for each letter, which asks about the letters around it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from xlkaldi.g2p.graphones import Graphones
from xlkaldi.g2p.search import Paths, Reader

_REACH = 3
# Nearest first, as the first of equally good questions wins.
_OFFSETS = np.array(sorted((offset for offset in range(-_REACH, _REACH + 1) if offset), key=abs))
_LEAST_OCCUPANCY = 5  # of a node that may be split
_HELD_OUT = 0.15
_EDGE = 0  # in a window, which has letter ids plus one
_LEAF = -1


@dataclass
class _Node:
    probabilities: np.ndarray  # of each graphone of the tree's letter
    place: int = 0  # in the window
    letter: int = 0
    yes: int = _LEAF
    no: int = _LEAF


class Trees:
    """All the trees' nodes are in one list, which starts with each letter's root."""

    def __init__(self, graphones: Graphones, arrays: Mapping[str, np.ndarray]) -> None:
        self._graphones, self._arrays = graphones, dict(arrays)

    @classmethod
    def train(cls, graphones: Graphones, words: Sequence[Sequence[int]], random: np.random.Generator) -> "Trees":
        """Grow the trees too far on most of the words, then prune them on the rest."""
        chosen = np.concatenate([np.array(word) for word in words])
        letters = graphones.letter_of[chosen]
        windows = np.concatenate([_windows(graphones.letter_of[list(word)]) for word in words])
        held = np.repeat(random.permutation(len(words)) < int(_HELD_OUT * len(words)), list(map(len, words)))
        outcomes = chosen - graphones.firsts[letters]
        nodes = [_Node(np.full(count, 1 / count)) for count in graphones.counts]
        for letter in range(len(nodes)):
            rows = letters == letter
            # A letter that only held-out words have must be learned from them.
            _grow(nodes, letter, windows[rows], outcomes[rows], held[rows] & ~held[rows].all())
        sizes = np.array([len(node.probabilities) for node in nodes])
        arrays = {
            "questions": np.array([[node.place, node.letter, node.yes, node.no] for node in nodes]),
            "starts": np.cumsum(sizes) - sizes,
            "log_probabilities": np.log(np.concatenate([node.probabilities for node in nodes])),
        }
        return cls(graphones, arrays)

    def arrays(self) -> dict[str, np.ndarray]:
        return self._arrays

    def readers(self, letters: np.ndarray) -> list[Reader]:
        windows, nodes = _windows(letters), letters
        while True:
            place, letter, yes, no = np.moveaxis(self._arrays["questions"][nodes], -1, 0)
            if (yes == _LEAF).all():
                break
            answers = np.take_along_axis(windows, place[..., None], -1)[..., 0] == letter
            nodes = np.where(yes == _LEAF, nodes, np.where(answers, yes, no))
        starts = self._arrays["starts"][nodes] - self._graphones.firsts[letters]

        def read(paths: Paths, rows: np.ndarray, additions: np.ndarray) -> np.ndarray:
            return self._arrays["log_probabilities"][starts[paths.words[rows], paths.graphones.shape[1]] + additions]

        return [read]


def _windows(letters: np.ndarray) -> np.ndarray:
    length = letters.shape[-1]
    padded = np.full((*letters.shape[:-1], length + 2 * _REACH), _EDGE)
    padded[..., _REACH:-_REACH] = letters + 1
    return padded[..., np.arange(length)[:, None] + _REACH + _OFFSETS]


def _grow(nodes: list[_Node], root: int, windows: np.ndarray, outcomes: np.ndarray, held: np.ndarray) -> None:
    errors: dict[int, int] = {}  # on held-out letters; parents come before their children
    waiting = [(root, np.arange(len(outcomes)))]
    while waiting:
        index, rows = waiting.pop()
        node, seen = nodes[index], rows[~held[rows]]
        # A node starts with its parent's probabilities, which count as one more letter. The floor is for deep trees.
        counts = np.bincount(outcomes[seen], minlength=len(node.probabilities))
        node.probabilities = np.maximum((counts + node.probabilities) / (len(seen) + 1), 1e-12)
        errors[index] = int((outcomes[rows[held[rows]]] != node.probabilities.argmax()).sum())
        if len(seen) >= _LEAST_OCCUPANCY and (question := _best_question(windows[seen], outcomes[seen])):
            node.place, node.letter = question
            node.yes, node.no = len(nodes), len(nodes) + 1
            nodes += [_Node(node.probabilities), _Node(node.probabilities)]
            answers = windows[rows, node.place] == node.letter
            waiting += [(node.yes, rows[answers]), (node.no, rows[~answers])]
    for index in reversed(errors):
        node = nodes[index]
        if node.yes != _LEAF:
            # A tie keeps the split: in a small lexicon most rules meet no held-out word at all.
            if (below := errors[node.yes] + errors[node.no]) > errors[index]:
                node.yes = node.no = _LEAF
            else:
                errors[index] = below


def _best_question(windows: np.ndarray, outcomes: np.ndarray) -> tuple[int, int] | None:
    """The place in the window and the letter there that most lower the outcomes' entropy, if any do."""
    kinds, letters = outcomes.max() + 1, windows.max() + 1
    cells = (np.arange(len(_OFFSETS)) * letters + windows) * kinds + outcomes[:, None]
    yes = np.bincount(cells.ravel(), minlength=len(_OFFSETS) * letters * kinds).reshape(-1, kinds)
    total = np.bincount(outcomes)
    gains = _entropy(total) - _entropy(yes) - _entropy(total - yes)
    return divmod(int(gains.argmax()), int(letters)) if gains.max() > 1e-6 else None


def _entropy(counts: np.ndarray) -> np.ndarray:
    """The entropy times the number of letters."""
    totals = counts.sum(-1)
    return totals * np.log(np.maximum(totals, 1)) - (counts * np.log(np.maximum(counts, 1))).sum(-1)
