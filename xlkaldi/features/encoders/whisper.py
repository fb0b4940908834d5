"""Whisper's encoder: its log mel input and its layers, cut to those used and run by ONNX Runtime."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
import scipy.fft

from xlkaldi.features.encoders.checkpoint import CONFIG, Checkpoint, Shapes, digest_of, with_biases
from xlkaldi.features.encoders.graph import INPUT, RUNTIME_OPS, SAMPLE_RATE, GraphBuilder, open_session

WINDOW, HOP = 400, 160
RANGE_BELS = 8
FRAME_RATE = 50
POSITIONS = 30 * FRAME_RATE
USUAL_HEAD_WIDTH = 64
_TENSOR = re.compile(r"(?:model\.)?encoder\.(?P<name>(?:conv\d|embed_positions|layers\.(?P<layer>\d+))\..*)")


def log_mel(samples: np.ndarray, bins: int) -> np.ndarray:
    """Whisper's input, (len(samples) // HOP, bins)."""
    padded = np.pad(samples.astype(np.float32), WINDOW // 2, "reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, WINDOW)[::HOP][:-1]
    spectrum = scipy.fft.rfft(frames * np.hanning(WINDOW + 1)[:-1].astype(np.float32))
    levels = np.log10(np.maximum((spectrum.real**2 + spectrum.imag**2) @ _filters(bins), 1e-10))
    return (np.maximum(levels, levels.max() - RANGE_BELS) + 4) / 4


@cache
def _filters(bins: int) -> np.ndarray:
    """Triangles of equal area on Slaney's mel scale, which is linear up to 15 mels at 1 kHz."""
    log_step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(SAMPLE_RATE / 2000) / log_step, bins + 2)
    corners = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * log_step))
    hertz = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)
    triangles = [np.interp(hertz, corners[n : n + 3], [0, 2 / (corners[n + 2] - corners[n]), 0]) for n in range(bins)]
    return np.array(triangles, np.float32).T


def is_supported(config: Mapping[str, Any]) -> bool:
    return config.get("model_type") == "whisper"


def read_weights(checkpoint: Checkpoint, layers: int) -> dict[str, np.ndarray]:
    return checkpoint.first_layers(_TENSOR, layers)


def compile_encoder(checkpoint: Checkpoint, config: dict[str, Any], layers: int) -> tuple[bytes, str]:
    """The ONNX graph, and the digest of the weights in it."""
    keys = "d_model", "encoder_attention_heads", "encoder_ffn_dim", "num_mel_bins"
    width, heads, hidden, bins = checkpoint.sizes(config, *keys)
    if width % heads or config.get("activation_function", "gelu") != "gelu":
        raise checkpoint.fault(CONFIG, "its attention heads or its activation function are not Whisper's")
    weights = read_weights(checkpoint, layers)
    checkpoint.check(weights, _shapes(layers, width, hidden, bins))
    # The same weights give other frames when split among other heads.
    unusual = {} if width == heads * USUAL_HEAD_WIDTH else {"heads": np.array([heads])}
    return build_graph(weights, layers, heads), digest_of(weights | unusual)


def _shapes(layers: int, width: int, hidden: int, bins: int) -> Shapes:
    in_layer = {f"self_attn.{part}_proj": (width, width) for part in ("q", "k", "v", "out")}
    norms = {"self_attn_layer_norm": (width,), "final_layer_norm": (width,)}
    modules: Shapes = {"conv1": (width, bins, 3), "conv2": (width, width, 3)}
    for name, shape in {**in_layer, **norms, "fc1": (hidden, width), "fc2": (width, hidden)}.items():
        modules |= {f"layers.{number}.{name}": shape for number in range(layers)}
    shapes = {name: shape for name, shape in with_biases(modules).items() if not name.endswith("k_proj.bias")}
    return shapes | {"embed_positions.weight": (POSITIONS, width)}


def runner(graph: bytes) -> Callable[[np.ndarray], np.ndarray]:
    """From up to 30 s of samples to (frames, width)."""
    session = open_session(graph)
    bins = session.get_inputs()[0].shape[-1]

    def run(samples: np.ndarray) -> np.ndarray:
        return session.run(None, {INPUT: log_mel(np.pad(samples, (0, -len(samples) % HOP)), bins)[None]})[0][0]

    return run


class _Builder(GraphBuilder):
    def convolution(self, x: str, name: str, stride: int) -> str:
        """Of width 3, as a matrix product over each frame joined with its neighbours."""
        padded = self.op("Pad", x, [0, 1, 0, 0, 1, 0])
        taps = [self.op("Slice", padded, [n], [end], [1], [stride]) for n, end in enumerate([-2, -1, 1 << 30])]
        weight = self.weights[f"{name}.weight"].transpose(0, 2, 1)
        joined = self.op("Concat", *taps, axis=2)
        return self.gelu(self.dense(joined, weight.reshape(len(weight), -1), self.weights[f"{name}.bias"], stride == 1))

    def gelu(self, x: str) -> str:
        return self.op("Gelu", x, domain=RUNTIME_OPS)

    def layer(self, x: str, name: str, heads: int) -> str:
        normed = self.norm(x, f"{name}.self_attn_layer_norm")
        projections = [self.linear(normed, f"{name}.self_attn.{part}_proj") for part in "qkv"]
        attended = self.op("MultiHeadAttention", *projections, num_heads=heads, domain=RUNTIME_OPS)
        x = self.op("Add", x, self.linear(attended, f"{name}.self_attn.out_proj"))
        hidden = self.gelu(self.linear(self.norm(x, f"{name}.final_layer_norm"), f"{name}.fc1"))
        return self.op("Add", x, self.linear(hidden, f"{name}.fc2"))


def build_graph(weights: Mapping[str, np.ndarray], layers: int, heads: int, quantize: bool = True) -> bytes:
    """From `log_mel`, (1, frames, bins), to the output of layer `layers`, (1, frames / 2, width)."""
    builder = _Builder(weights, quantize)
    x = builder.convolution(builder.convolution(INPUT, "conv1", 1), "conv2", 2)
    length = builder.op("Shape", x, start=1, end=2)
    x = builder.op("Add", x, builder.op("Slice", weights["embed_positions.weight"], [0], length, [0]))
    for number in range(layers):
        x = builder.layer(x, f"layers.{number}", heads)
    return builder.finish("whisper", weights["conv1.weight"].shape[1], x)
