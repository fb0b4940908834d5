"""The joint-sequence model: n-grams of graphones, read from the left and from the right."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import partial

import numpy as np

from xlkaldi import lm
from xlkaldi.g2p.graphones import Graphones
from xlkaldi.g2p.search import Paths, Reader
from xlkaldi.lm.counting import END_ID, START_ID
from xlkaldi.lm.ngrams import NgramTable, conditional

_ORDER = 6
_SIDES = {"forward": 1, "backward": -1}
_COLUMNS = [field.name for field in fields(NgramTable)]


class JointSequence:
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
