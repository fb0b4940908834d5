"""A small recurrent network that tags each letter with its sound.

An LSTM in each direction encodes the spelling. On that, two more choose the sounds, one from the left and one from
the right, each knowing its earlier choices: that is how a word gets exactly one stress.
"""

from collections.abc import Mapping

import numpy as np

from xlkaldi.g2p import lstm
from xlkaldi.g2p.graphones import Graphones, Paths, Reader


class Tagger:
    """In `weights`, a first axis of 2 is the side: reading from the left, or from the right."""

    def __init__(self, graphones: Graphones, weights: Mapping[str, np.ndarray]) -> None:
        self.graphones, self.weights = graphones, dict(weights)

    def arrays(self) -> dict[str, np.ndarray]:
        return self.weights

    def readers(self, letters: np.ndarray) -> list[Reader]:
        weights = self.weights
        embedded = both_ways(weights["letters"][letters.T])
        hidden, _ = lstm.forward(embedded @ weights["encoder_input"] + weights["encoder_bias"], weights["encoder"])
        encoded = both_ways(side_by_side(hidden))
        return [_Reading(self, side, both_ways(letters.T)[:, side], encoded[:, side]) for side in range(2)]


class _Reading:
    """One decoder, a letter at a time."""

    def __init__(self, tagger: Tagger, side: int, letters: np.ndarray, encoded: np.ndarray) -> None:
        weights, width = tagger.weights, encoded.shape[-1]
        inputs = weights["decoder_input"][side]
        self._graphones, self._letters, self._encoded = tagger.graphones, letters, encoded
        self._drives = encoded @ inputs[:width] + weights["decoder_bias"][side]
        self._sound_drives = weights["sounds"] @ inputs[width:]
        self._recurrent, self._outputs = weights["decoder"][side], weights["outputs"][side].T
        self._last: lstm.Step

    def __call__(self, paths: Paths, rows: np.ndarray, additions: np.ndarray) -> np.ndarray:
        time, graphones = paths.graphones.shape[1], self._graphones
        drive, cell = self._drives[time, paths.words], np.zeros((), np.float32)
        if time:
            drive += self._sound_drives[graphones.sound_of[paths.graphones[:, -1]]]
            drive += self._last.hidden[paths.parents] @ self._recurrent
            cell = self._last.cell[paths.parents]
        self._last = lstm.step(drive, cell)
        logits = np.concatenate([self._encoded[time, paths.words], self._last.hidden], 1) @ self._outputs
        return log_softmax(logits, graphones.allowed[self._letters[time, paths.words]])[
            rows, graphones.sound_of[additions]
        ]


def both_ways(values: np.ndarray) -> np.ndarray:
    """From (time, word, ...) to (time, side, word, ...)."""
    return np.stack([values, values[::-1]], 1)


def side_by_side(values: np.ndarray) -> np.ndarray:
    """Both sides' units for each letter, from left to right."""
    return np.concatenate([values[:, 0], values[::-1, 1]], -1)


def log_softmax(logits: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Log probabilities among the `allowed`. The rest get next to none, but not so little that it is slow to use."""
    logits = np.where(allowed, logits, -np.inf)
    logits = np.maximum(logits - logits.max(-1, keepdims=True), -30)
    return logits - np.log(np.exp(logits).sum(-1, keepdims=True))
