"""Back-propagation through the tagger."""

from collections.abc import Callable

import numpy as np

from xlkaldi.g2p import lstm
from xlkaldi.g2p.graphones import Graphones
from xlkaldi.g2p.tagger import both_ways, log_softmax, side_by_side


def gradients(
    graphones: Graphones,
    weights: dict[str, np.ndarray],
    batch: np.ndarray,
    mask: Callable[[tuple[int, ...]], np.ndarray],
    smoothing: float,
) -> tuple[float, dict[str, np.ndarray]]:
    """The cross-entropy of both decoders on `batch`, graphones of shape (word, time), and each weight's gradient.

    `mask` gives dropout's factors. `smoothing` is the share of the target that goes evenly to all a letter's sounds.
    """
    found = {}
    letters = graphones.letter_of[batch.T]
    sounds = both_ways(graphones.sound_of[batch.T])

    embedded = weights["letters"][letters]
    letter_mask = mask(embedded.shape)
    encoder = _Layer(weights, "encoder", both_ways(embedded * letter_mask))
    encoded = side_by_side(encoder.hidden)
    encoded_mask = mask(encoded.shape)
    encoded = both_ways(encoded * encoded_mask)
    earlier = np.zeros((*sounds.shape, weights["sounds"].shape[1]), encoded.dtype)
    earlier_mask = mask(earlier[1:].shape)
    earlier[1:] = weights["sounds"][sounds[:-1]] * earlier_mask
    decoder = _Layer(weights, "decoder", np.concatenate([encoded, earlier], -1))
    decoded_mask = mask(decoder.hidden.shape)
    top = np.concatenate([encoded, decoder.hidden * decoded_mask], -1)
    outputs = weights["outputs"]
    allowed = graphones.allowed[both_ways(letters)]
    scores = log_softmax(_times(top, outputs.transpose(0, 2, 1)), allowed)
    right = sounds[..., None] == np.arange(scores.shape[-1])
    targets = right * np.float32(1 - smoothing) + allowed * (smoothing / allowed.sum(-1, np.float32, keepdims=True))

    errors = np.exp(scores) * allowed - targets
    found["outputs"] = _outer(errors, top)
    errors, width = _times(errors, outputs), encoded.shape[-1]
    below = decoder.backward(errors[..., width:] * decoded_mask, found)
    found["sounds"] = _summed_by(sounds[:-1], below[1:, ..., width:] * earlier_mask, len(weights["sounds"]))
    errors = _joined(errors[..., :width] + below[..., :width]) * encoded_mask
    below = encoder.backward(np.stack([errors[..., : width // 2], errors[::-1, :, width // 2 :]], 1), found)
    found["letters"] = _summed_by(letters, _joined(below) * letter_mask, len(weights["letters"]))
    return -float(np.vdot(scores, targets)), found


class _Layer:
    """A forward pass through a pair of LSTMs, kept for the backward one."""

    def __init__(self, weights: dict[str, np.ndarray], name: str, inputs: np.ndarray) -> None:
        self._weights, self._name, self._inputs = weights, name, inputs
        drives = _times(inputs, weights[f"{name}_input"])
        drives += weights[f"{name}_bias"]
        self.hidden, self._steps = lstm.forward(drives, weights[name])

    def backward(self, errors: np.ndarray, found: dict[str, np.ndarray]) -> np.ndarray:
        """Put the weights' gradients in `found`, and return that of the inputs."""
        name = self._name
        drives = lstm.backward(errors, self._steps, self._weights[name])
        found[name] = _outer(self.hidden[:-1], drives[1:])
        found[f"{name}_input"] = _outer(self._inputs, drives)
        found[f"{name}_bias"] = drives.sum((0, 2))[:, None]
        return _times(drives, self._weights[f"{name}_input"].transpose(0, 2, 1))


def _by_side(values: np.ndarray) -> np.ndarray:
    return values.swapaxes(0, 1).reshape(2, -1, values.shape[-1])


def _times(values: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """`values @ matrices`, as one large product for each side."""
    return (_by_side(values) @ matrices).reshape(2, len(values), -1, matrices.shape[-1]).swapaxes(0, 1)


def _outer(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return _by_side(left).transpose(0, 2, 1) @ _by_side(right)


def _joined(errors: np.ndarray) -> np.ndarray:
    """The gradient through `both_ways`."""
    return errors[:, 0] + errors[::-1, 1]


def _summed_by(ids: np.ndarray, errors: np.ndarray, count: int) -> np.ndarray:
    return (np.arange(count)[:, None] == ids.ravel()).astype(errors.dtype) @ errors.reshape(-1, errors.shape[-1])
