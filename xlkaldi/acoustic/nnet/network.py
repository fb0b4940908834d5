"""The networks that score frames. They run in numpy, so transcribing never loads PyTorch."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import log_softmax

from xlkaldi.features.speech import Frames
from xlkaldi.runtime.arrays import read_array, write_array

NORM_FLOOR = 1e-5  # of a layer norm's variance, as in PyTorch


@dataclass(frozen=True, eq=False)
class Network:
    """Members whose outputs are averaged. Each is a projection, residual convolutions and several softmaxes.

    The softmaxes, or heads, each tell one thing about a frame, such as its tied state or its tone. Their outputs lie
    side by side, and a pdf's score is the sum of its own output in each head.
    """

    FILE = "nnet.bin"

    dilations: np.ndarray  # (blocks,)
    projection: np.ndarray  # (members, inputs, width)
    projection_bias: np.ndarray  # (members, width)
    convolutions: np.ndarray  # (members, blocks, 3 * width, width)
    convolution_bias: np.ndarray  # (members, blocks, width)
    output: np.ndarray  # (members, width, outputs)
    output_bias: np.ndarray  # (members, outputs)
    head_sizes: np.ndarray  # (heads,)
    head_weights: np.ndarray  # (heads,)
    log_priors: np.ndarray  # (outputs,): subtracting them turns posteriors into likelihoods
    outputs_of_pdf: np.ndarray  # (heads, pdfs)
    mix: np.ndarray  # the weights of its own scores and of the Gaussians'
    reads_front_end: bool

    def scores(self, frames: Frames) -> np.ndarray:
        inputs = frames.read_front_end() if self.reads_front_end else frames.transformed
        by_output = np.ascontiguousarray((self.log_posteriors(inputs) - self.log_priors).T)
        parts = zip(self.head_weights, self.outputs_of_pdf, strict=True)
        return np.ascontiguousarray(np.sum([weight * by_output[own] for weight, own in parts if weight], 0).T)

    def log_posteriors(self, inputs: np.ndarray) -> np.ndarray:
        """(frames, outputs) of one utterance: the mean over the members."""
        hidden = inputs @ self.projection + self.projection_bias[:, None]
        for block, gap in enumerate(self.dilations.tolist()):
            padded = np.pad(_layer_norm(hidden), ((0, 0), (gap, gap), (0, 0)))
            seen = np.concatenate([padded[:, : -2 * gap], padded[:, gap:-gap], padded[:, 2 * gap :]], -1)
            hidden += _gelu(seen @ self.convolutions[:, block] + self.convolution_bias[:, block, None])
        logits = _layer_norm(hidden) @ self.output + self.output_bias[:, None]
        heads = np.split(logits, np.cumsum(self.head_sizes)[:-1], -1)
        return np.concatenate([log_softmax(head, -1) for head in heads], -1).mean(0)


@dataclass(frozen=True, eq=False)
class ShallowNetwork:
    """What models of version 1 have: a layer of rectifiers over the frames at `offsets`, and an output for each pdf."""

    FILE = "network.bin"

    offsets: np.ndarray
    hidden_weights: np.ndarray  # (offsets, inputs, hidden)
    hidden_bias: np.ndarray
    output_weights: np.ndarray  # (hidden, pdfs)
    output_bias: np.ndarray
    mix: np.ndarray
    reads_front_end: bool

    def scores(self, frames: Frames) -> np.ndarray:
        inputs = frames.read_front_end() if self.reads_front_end else frames.transformed
        hidden = np.tile(self.hidden_bias, (len(inputs), 1))
        for offset, weights in zip(self.offsets, self.hidden_weights, strict=True):
            hidden += (inputs @ weights)[(np.arange(len(inputs)) + offset).clip(0, len(inputs) - 1)]
        return np.maximum(hidden, 0) @ self.output_weights + self.output_bias


NETWORK_FILES = Network.FILE, ShallowNetwork.FILE


def write_network(network: Network | ShallowNetwork, folder: Path) -> None:
    with (folder / network.FILE).open("wb") as file:
        for name in _arrays(network):
            write_array(file, getattr(network, name))


def read_network(folder: Path, reads_front_end: bool) -> Network | ShallowNetwork | None:
    for kind in (Network, ShallowNetwork):
        if (folder / kind.FILE).exists():
            with (folder / kind.FILE).open("rb") as file:
                return kind(**{name: read_array(file) for name in _arrays(kind)}, reads_front_end=reads_front_end)
    return None


def _arrays(network: Any) -> Sequence[str]:
    return [field.name for field in fields(network) if field.type is np.ndarray]


def _layer_norm(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(-1, keepdims=True)
    return centred / np.sqrt(np.square(centred).mean(-1, keepdims=True) + NORM_FLOOR)


def _gelu(values: np.ndarray) -> np.ndarray:
    return 0.5 * values * (1 + np.tanh((2 / np.pi) ** 0.5 * values * (1 + 0.044715 * values * values)))
