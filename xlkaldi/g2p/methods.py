"""The G2P methods: a joint-sequence n-gram model, decision trees, and their mixtures with the tagger."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial

import numpy as np

from xlkaldi import lm
from xlkaldi.g2p.graphones import Graphones, Model, Paths, Reader
from xlkaldi.g2p.tagger import Tagger
from xlkaldi.g2p.tagger_training import TaggerSettings, train_tagger
from xlkaldi.lm.ngrams import NgramTable, conditional
from xlkaldi.lm.training import END_ID, START_ID

_ORDER = 6
_SIDES = {"forward": 1, "backward": -1}
_COLUMNS = [field.name for field in fields(NgramTable)]

_REACH = 3
# Nearest first, as the first of equally good questions wins.
_OFFSETS = np.array(sorted((offset for offset in range(-_REACH, _REACH + 1) if offset), key=abs))
_LEAST_OCCUPANCY = 5  # of a node that may be split
_HELD_OUT = 0.15
_EDGE = 0  # in a window, which has letter ids plus one
_LEAF = -1

Words = Sequence[Sequence[int]]
Models = list[tuple[float, Model]]

_JOINT_SEQUENCE_WEIGHT = 0.3  # beside 1 for the taggers together
_EPOCHS = 20
_FEWEST_STEPS = 150
_SMALL, _MIDDLING = 1500, 3000  # words


class JointSequence:
    """N-gram models of graphones, one read from the left and one from the right."""

    def __init__(self, graphones: Graphones, arrays: Mapping[str, np.ndarray]) -> None:
        self._arrays = dict(arrays)

    @classmethod
    def train(cls, graphones: Graphones, words: Sequence[Sequence[int]]) -> "JointSequence":
        names = [str(graphone) for graphone in range(len(graphones))]
        arrays = {}
        for side, step in _SIDES.items():
            model = lm.train(([names[graphone] for graphone in word[::step]] for word in words), _ORDER, names)
            arrays[f"{side}.symbols"] = np.array([model.ids[name] for name in names])
            for order, table in enumerate(model.tables):
                arrays |= {f"{side}.{order}.{column}": getattr(table, column) for column in _COLUMNS}
        return cls(graphones, arrays)

    def arrays(self) -> dict[str, np.ndarray]:
        return self._arrays

    def readers(self, letters: np.ndarray) -> list[Reader]:
        return [partial(self._read, side, letters.shape[1]) for side in _SIDES]

    def _read(self, side: str, length: int, paths: Paths, rows: np.ndarray, additions: np.ndarray) -> np.ndarray:
        tables = [NgramTable(*(self._arrays[f"{side}.{n}.{column}"] for column in _COLUMNS)) for n in range(_ORDER)]
        symbols = self._arrays[f"{side}.symbols"]
        histories = np.column_stack([np.full(len(paths.words), START_ID), symbols[paths.graphones[:, -_ORDER:]]])
        ngrams = np.column_stack([histories[rows, 1 - _ORDER :], symbols[additions]])
        scores = conditional(tables, ngrams)
        if paths.graphones.shape[1] == length - 1:
            scores += conditional(tables, np.column_stack([ngrams, np.full(len(rows), END_ID)]))
        return scores * np.log(10)


@dataclass
class _Node:
    probabilities: np.ndarray  # of each graphone of the tree's letter
    place: int = 0  # in the window
    letter: int = 0
    yes: int = _LEAF
    no: int = _LEAF


class Trees:
    """A decision tree for each letter, which asks about the letters around it.

    All the trees' nodes are in one list, which starts with each letter's root.
    """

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


def _best(graphones: Graphones, words: Words, random: np.random.Generator) -> Models:
    """A small lexicon does better with several small taggers, and a large one with a single large one."""
    if len(words) > _MIDDLING:
        return _combined(graphones, words, [_settings(words, units=80, batch=32, most_steps=5000, rate=0.01)], random)
    small = _settings(words, units=48, batch=16, most_steps=2500, rate=0.02)
    return _combined(graphones, words, [small] * (3 if len(words) <= _SMALL else 2), random)


def _quick(graphones: Graphones, words: Words, random: np.random.Generator) -> Models:
    batch = 16 if len(words) <= _SMALL else 32
    return _combined(graphones, words, [_settings(words, units=48, batch=batch, most_steps=700, rate=0.02)], random)


def _settings(words: Words, units: int, batch: int, most_steps: int, rate: float) -> TaggerSettings:
    steps = min(max(_EPOCHS * len(words) // batch, _FEWEST_STEPS), most_steps)
    # A tagger that sees each word only a few times has no chance to learn it by heart.
    dropout, decay = (0.3, 0.25) if steps * batch > 6 * len(words) else (0.1, 0.1)
    return TaggerSettings(units, batch, steps, rate, dropout, decay)


def _combined(graphones: Graphones, words: Words, each: list[TaggerSettings], random: np.random.Generator) -> Models:
    taggers: Models = [(1 / len(each), train_tagger(graphones, words, settings, random)) for settings in each]
    return [*taggers, (_JOINT_SEQUENCE_WEIGHT, JointSequence.train(graphones, words))]


METHODS: Mapping[str, Callable[[Graphones, Words, np.random.Generator], Models]] = {
    "best": _best,
    "quick": _quick,
    "joint-sequence": lambda graphones, words, _: [(1.0, JointSequence.train(graphones, words))],
    "trees": lambda graphones, words, random: [(1.0, Trees.train(graphones, words, random))],
}
MODELS: Mapping[str, Callable[[Graphones, Mapping[str, np.ndarray]], Model]] = {
    "JointSequence": JointSequence,
    "Tagger": Tagger,
    "Trees": Trees,
}
