"""Time on one core, error and size of each runtime for Whisper. Run as `python -m benchmarks.encoder_runtimes`.

Use a quiet machine, with `ctranslate2` installed. Times leave out the spectrogram, which all runtimes share.
"""

import os
import tempfile
import time
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import distribution
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import erf, softmax
from threadpoolctl import threadpool_limits

import xlkaldi as xk
from benchmarks.markdown import table
from xlkaldi.features.encoders import whisper
from xlkaldi.features.encoders.checkpoint import Checkpoint
from xlkaldi.features.encoders.encoder import WINDOW_SECONDS, Encoder
from xlkaldi.features.encoders.graph import SAMPLE_RATE, open_session
from xlkaldi.features.encoders.whisper import build_graph, log_mel
from xlkaldi.runtime.progress import log
from xlkaldi.runtime.running import run

Weights = Mapping[str, np.ndarray]
Forward = Callable[[np.ndarray], np.ndarray]  # from (frames, bins) to (frames / 2, width)

HEADINGS = ("runtime", "CPU seconds per second of audio", "relative error", "installed beyond numpy and scipy (MB)")
ONNX_PACKAGES = "onnxruntime", "onnx", "protobuf", "flatbuffers", "ml_dtypes"


def standardized(frames: np.ndarray) -> np.ndarray:
    return (frames - frames.mean(1, keepdims=True)) / np.sqrt(frames.var(1, keepdims=True) + 1e-5)


def with_numpy(weights: Weights, layers: int, heads: int) -> Forward:
    def gelu(x: np.ndarray) -> np.ndarray:
        return x * (1 + erf(x * 0.5**0.5)) / 2

    def linear(x: np.ndarray, name: str) -> np.ndarray:
        return x @ weights[f"{name}.weight"].T + weights.get(f"{name}.bias", 0)

    def norm(x: np.ndarray, name: str) -> np.ndarray:
        return standardized(x) * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def convolution(x: np.ndarray, name: str, stride: int) -> np.ndarray:
        windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, ((1, 1), (0, 0))), 3, axis=0)[::stride]
        return gelu(np.tensordot(windows, weights[f"{name}.weight"], ((1, 2), (1, 2))) + weights[f"{name}.bias"])

    def attention(x: np.ndarray, name: str) -> np.ndarray:
        q, k, v = (linear(x, f"{name}.{part}_proj").reshape(len(x), heads, -1).swapaxes(0, 1) for part in "qkv")
        shares = softmax(q * q.shape[2] ** -0.5 @ k.swapaxes(1, 2), axis=2)
        return linear((shares @ v).swapaxes(0, 1).reshape(x.shape), f"{name}.out_proj")

    def forward(mel: np.ndarray) -> np.ndarray:
        x = convolution(convolution(mel, "conv1", 1), "conv2", 2)
        x = x + weights["embed_positions.weight"][: len(x)]
        for name in (f"layers.{number}" for number in range(layers)):
            x = x + attention(norm(x, f"{name}.self_attn_layer_norm"), f"{name}.self_attn")
            x = x + linear(gelu(linear(norm(x, f"{name}.final_layer_norm"), f"{name}.fc1")), f"{name}.fc2")
        return x

    return forward


def with_onnx_runtime(weights: Weights, layers: int, heads: int, quantize: bool) -> Forward:
    session = open_session(build_graph(weights, layers, heads, quantize))
    return lambda mel: session.run(None, {"mel": mel[None]})[0][0]


def with_ctranslate2(weights: Weights, layers: int, heads: int, precision: str) -> Forward:
    """Its encoder always ends in a layer norm, so its output is `standardized`."""
    import ctranslate2

    spec = _ctranslate2_spec(weights, layers, heads)
    spec.validate()
    spec.optimize(quantization=precision)
    with tempfile.TemporaryDirectory() as folder:
        spec.save(folder)
        model = ctranslate2.models.Whisper(folder, compute_type=precision, intra_threads=1)
    return lambda mel: np.array(model.encode(ctranslate2.StorageView.from_array(mel.T[None].copy())))[0]


def _ctranslate2_spec(weights: Weights, layers: int, heads: int) -> Any:
    from ctranslate2.specs import WhisperSpec

    def fill(part: Any, *names: str) -> None:
        matrices = [weights[f"{name}.weight"] for name in names]
        biases = [weights.get(f"{name}.bias", np.zeros(len(matrices[0]), np.float32)) for name in names]
        if matrices[0].ndim == 1:
            part.gamma, part.beta = matrices[0], biases[0]
        else:
            part.weight, part.bias = np.concatenate(matrices), np.concatenate(biases)

    spec, width = WhisperSpec(layers, heads, 1, heads), len(weights["conv1.bias"])
    fill(spec.encoder.conv1, "conv1")
    fill(spec.encoder.conv2, "conv2")
    spec.encoder.position_encodings.encodings = weights["embed_positions.weight"]
    # The format needs a decoder with a layer. It never runs, so it borrows the encoder's first.
    for number, layer in [*enumerate(spec.encoder.layer), (0, spec.decoder.layer[0])]:
        name = f"layers.{number}"
        fill(layer.self_attention.layer_norm, f"{name}.self_attn_layer_norm")
        fill(layer.self_attention.linear[0], *(f"{name}.self_attn.{part}_proj" for part in "qkv"))
        fill(layer.self_attention.linear[1], f"{name}.self_attn.out_proj")
        fill(layer.ffn.layer_norm, f"{name}.final_layer_norm")
        fill(layer.ffn.linear_0, f"{name}.fc1")
        fill(layer.ffn.linear_1, f"{name}.fc2")
    for part in layer.attention.linear:
        fill(part, "layers.0.self_attn.q_proj")
    for norm in (spec.encoder.layer_norm, spec.decoder.layer_norm, layer.attention.layer_norm):
        norm.gamma, norm.beta = np.ones(width, np.float32), np.zeros(width, np.float32)
    tokens = ["<|endoftext|>", "<|startoftranscript|>", "<|notimestamps|>", "<|nospeech|>"]
    spec.register_vocabulary(tokens)
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = np.ones((len(tokens), width), np.float32)
    return spec


def runtimes(weights: Weights, layers: int, heads: int) -> Iterator[tuple[str, Forward, tuple[str, ...]]]:
    """Each with the packages that it needs. The first is the reference."""
    yield "numpy, float32", with_numpy(weights, layers, heads), ()
    if find_spec("ctranslate2"):
        for kind in ("float32", "int8"):
            yield f"CTranslate2, {kind}", with_ctranslate2(weights, layers, heads, kind), ("ctranslate2",)
    else:
        log.warning("Left out CTranslate2, which is not installed.")
    for kind in ("float32", "int8"):
        yield f"ONNX Runtime, {kind}", with_onnx_runtime(weights, layers, heads, kind == "int8"), ONNX_PACKAGES


def installed_megabytes(packages: tuple[str, ...]) -> float:
    paths = [Path(file.locate()) for package in packages for file in distribution(package).files or ()]
    return sum(path.stat().st_size for path in paths if path.is_file()) / 1e6


def measure(folder: Path, layer: int | None, recordings: list[np.ndarray]) -> Iterator[list[str]]:
    """The error is the root mean square difference from numpy's frames, with all frames standardized."""
    checkpoint = Checkpoint(str(folder.resolve()))
    layer, config = Encoder.open(checkpoint.name, layer).layer, checkpoint.config()
    mels = [log_mel(samples, config["num_mel_bins"]) for samples in recordings]
    seconds, reference = sum(map(len, recordings)) / SAMPLE_RATE, None
    log.info("%s, layer %d: %d utterances, %.0f s", folder, layer, len(mels), seconds)
    weights = whisper.read_weights(checkpoint, layer)
    for name, forward, packages in runtimes(weights, layer, config["encoder_attention_heads"]):
        with threadpool_limits(1):
            forward(mels[0])  # the first run allocates
            start = time.process_time()
            outputs = [forward(mel) for mel in mels]
            spent = time.process_time() - start
        frames = standardized(np.concatenate(outputs))
        reference = frames if reference is None else reference
        error = np.sqrt(np.mean((frames - reference) ** 2))
        yield [name, f"{spent / seconds:.4f}", f"{error:.1e}", f"{installed_megabytes(packages):.0f}"]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("whisper", type=Path, help="a folder with config.json and model.safetensors")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--layer", type=int, help="default: as in training")
    parser.add_argument("--utterances", type=int, default=50, help=f"the first so many, each cut to {WINDOW_SECONDS} s")
    arguments = parser.parse_args()
    if arguments.utterances < 1:
        parser.error("--utterances must be at least 1")
    os.environ["OMP_NUM_THREADS"] = "1"
    utterances = xk.Corpus.read(arguments.corpus).utterances[: arguments.utterances]
    recordings = [each.audio.read(SAMPLE_RATE)[: WINDOW_SECONDS * SAMPLE_RATE] for each in utterances]
    print(table(HEADINGS, measure(arguments.whisper, arguments.layer, recordings)))


if __name__ == "__main__":
    run(main)
