"""Whisper's encoder, cut to the layers used and run by ONNX Runtime."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from xlkaldi.features.encoders.checkpoint import WEIGHTS, Checkpoint
from xlkaldi.features.encoders.log_mel import HOP, log_mel
from xlkaldi.runtime.errors import InputError

FRAME_RATE = 50
_TENSOR = re.compile(r"(?:model\.)?encoder\.(?P<name>(?:conv\d|embed_positions|layers\.(?P<layer>\d+))\..*)")


def read_weights(checkpoint: Checkpoint, layers: int) -> dict[str, np.ndarray]:
    def wanted(name: str) -> bool:
        return bool((match := _TENSOR.fullmatch(name)) and int(match["layer"] or 0) < layers)

    return {_TENSOR.sub(r"\g<name>", name): tensor for name, tensor in checkpoint.tensors(wanted).items()}


def compile_encoder(checkpoint: Checkpoint, weights: dict[str, np.ndarray], layers: int, heads: int) -> bytes:
    from xlkaldi.features.encoders.whisper_graph import build_graph

    try:
        if not all(np.isfinite(tensor).all() for tensor in weights.values()):
            raise KeyError("finite numbers")
        return build_graph(weights, layers, heads)
    except KeyError as missing:
        raise InputError(f"{checkpoint.name}/{WEIGHTS}", f"this lacks {missing}", "Download it again") from None


def runner(graph: bytes) -> Callable[[np.ndarray], np.ndarray]:
    """From up to 30 s of samples to (frames, width). Threads may share it, and each uses one core."""
    import onnxruntime

    options: Any = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every length of audio
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    bins = session.get_inputs()[0].shape[-1]

    def run(samples: np.ndarray) -> np.ndarray:
        return session.run(None, {"mel": log_mel(np.pad(samples, (0, -len(samples) % HOP)), bins)[None]})[0][0]

    return run
