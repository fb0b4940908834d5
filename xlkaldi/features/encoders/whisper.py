"""Whisper's encoder, cut to the layers used and run by ONNX Runtime."""

import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from xlkaldi.features.encoders.checkpoint import CONFIG, WEIGHTS, Checkpoint, digest_of
from xlkaldi.features.encoders.log_mel import HOP, log_mel

FRAME_RATE = 50
POSITIONS = 30 * FRAME_RATE
USUAL_HEAD_WIDTH = 64
_TENSOR = re.compile(r"(?:model\.)?encoder\.(?P<name>(?:conv\d|embed_positions|layers\.(?P<layer>\d+))\..*)")


def read_weights(checkpoint: Checkpoint, layers: int) -> dict[str, np.ndarray]:
    def wanted(name: str) -> bool:
        return bool((match := _TENSOR.fullmatch(name)) and int(match["layer"] or 0) < layers)

    return {_TENSOR.sub(r"\g<name>", name): tensor for name, tensor in checkpoint.tensors(wanted).items()}


def compile_encoder(checkpoint: Checkpoint, config: dict[str, Any], layers: int) -> tuple[bytes, str]:
    """The ONNX graph, and the digest of the weights in it."""
    from xlkaldi.features.encoders.whisper_graph import build_graph

    keys = "d_model", "encoder_attention_heads", "encoder_ffn_dim", "num_mel_bins"
    for key in keys:
        if type(config.get(key)) is not int or config[key] < 1:
            raise checkpoint.fault(CONFIG, f"{key} is not a positive whole number")
    width, heads, hidden, bins = (config[key] for key in keys)
    if width % heads or config.get("activation_function", "gelu") != "gelu":
        raise checkpoint.fault(CONFIG, "its attention heads or its activation function are not Whisper's")
    weights, shapes = read_weights(checkpoint, layers), _shapes(layers, width, hidden, bins)
    for name in sorted(weights.keys() | shapes.keys()):
        if name not in weights:
            raise checkpoint.fault(WEIGHTS, f"this lacks {name}")
        if weights[name].shape != shapes.get(name):
            raise checkpoint.fault(WEIGHTS, f"{name}, of shape {weights[name].shape}, doesn't fit {CONFIG}")
        if not np.isfinite(weights[name]).all():
            raise checkpoint.fault(WEIGHTS, f"{name} has numbers that are not finite")
    # The same weights give other frames when split among other heads.
    unusual = {} if width == heads * USUAL_HEAD_WIDTH else {"heads": np.array([heads])}
    return build_graph(weights, layers, heads), digest_of(weights | unusual)


def _shapes(layers: int, width: int, hidden: int, bins: int) -> dict[str, tuple[int, ...]]:
    """ONNX Runtime would find a wrong shape only in running, and report it in its own terms."""
    in_layer = {f"self_attn.{part}_proj": (width, width) for part in ("q", "k", "v", "out")}
    norms = {"self_attn_layer_norm": (width,), "final_layer_norm": (width,)}
    modules: dict[str, tuple[int, ...]] = {"conv1": (width, bins, 3), "conv2": (width, width, 3)}
    for name, shape in {**in_layer, **norms, "fc1": (hidden, width), "fc2": (width, hidden)}.items():
        modules |= {f"layers.{number}.{name}": shape for number in range(layers)}
    weights = {f"{name}.weight": shape for name, shape in modules.items()}
    biases = {f"{name}.bias": shape[:1] for name, shape in modules.items() if not name.endswith("k_proj")}
    return {**weights, **biases, "embed_positions.weight": (POSITIONS, width)}


def open_session(graph: bytes) -> Any:
    """Threads may share it, and each uses one core."""
    # Its published builds report to their maker and store a device identifier, unless told not to before loading.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    options: Any = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every length of audio
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


def runner(graph: bytes) -> Callable[[np.ndarray], np.ndarray]:
    """From up to 30 s of samples to (frames, width)."""
    session = open_session(graph)
    bins = session.get_inputs()[0].shape[-1]

    def run(samples: np.ndarray) -> np.ndarray:
        return session.run(None, {"mel": log_mel(np.pad(samples, (0, -len(samples) % HOP)), bins)[None]})[0][0]

    return run
