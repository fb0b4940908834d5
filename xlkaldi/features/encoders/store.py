"""Encoders made ready to run, and kept in the cache so that they work offline."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from xlkaldi.features.encoders import other_models, whisper
from xlkaldi.features.encoders.checkpoint import WEIGHTS, Checkpoint, digest_of
from xlkaldi.features.encoders.log_mel import SAMPLE_RATE
from xlkaldi.runtime.errors import InputError, SetupError
from xlkaldi.runtime.files import atomic_file, cache_folder
from xlkaldi.runtime.folders import read_json, write_json
from xlkaldi.runtime.progress import log

DEFAULT_DEPTH = 0.6  # later layers specialise in the languages that the encoder was trained on
_VERSION = 1
_loading = threading.Lock()


class Loaded(NamedTuple):
    run: Callable[[np.ndarray], np.ndarray]
    layer: int
    digest: str
    frame_rate: int


def load(name: str, layer: int | None) -> Loaded:
    """The encoder `name` up to `layer`, counted from 1. Only the first use of a Hugging Face name needs a network."""
    weights = Path(name) / WEIGHTS
    if Path(name).is_absolute() and not Path(name).is_dir():
        raise SetupError(
            f"The encoder's folder, {name}, is missing. Put it back, or give its new place with --encoder."
        )
    with _loading:
        return _load(name, layer, _folder(), weights.stat().st_mtime_ns if weights.exists() else 0)


def _folder() -> Path:
    return cache_folder() / "encoders"


@lru_cache(2)
def _load(name: str, layer: int | None, folder: Path, _modified: int) -> Loaded:
    checkpoint, stem = Checkpoint(name), f"{name.replace('/', '--')}.v{_VERSION}"
    config = checkpoint.config() if checkpoint.is_local else _kept_config(checkpoint, folder / f"{stem}.json")
    is_whisper = config.get("model_type") == "whisper"
    depth = config.get("encoder_layers" if is_whisper else "num_hidden_layers")
    if not isinstance(depth, int):
        raise InputError(name, "this is not a speech encoder", "Give Whisper or a model like wav2vec 2.0")
    layer = max(round(DEFAULT_DEPTH * depth), 1) if layer is None else layer
    if not 1 <= layer <= depth:
        raise InputError("--layer", f"{name} has no layer {layer}", f"Give one from 1 to {depth}")
    if not is_whisper:
        run, digest = other_models.load(name, layer)
        second = np.zeros(SAMPLE_RATE, np.float32)
        return Loaded(run, layer, digest, len(run(np.tile(second, 2))) - len(run(second)))

    def prepare() -> tuple[bytes, str]:
        weights = whisper.read_weights(checkpoint, layer)
        heads = config.get("encoder_attention_heads", 1)
        return whisper.compile_encoder(checkpoint, weights, layer, heads), digest_of(weights)

    graph, digest = prepare() if checkpoint.is_local else _kept_graph(folder / f"{stem}.{layer}.onnx", name, prepare)
    return Loaded(whisper.runner(graph), layer, digest, whisper.FRAME_RATE)


def _kept_config(checkpoint: Checkpoint, path: Path) -> dict:
    with suppress(OSError, ValueError):
        return read_json(path)
    config = checkpoint.config()
    with atomic_file(path) as partial:
        write_json(partial, config)
    return config


def _kept_graph(path: Path, name: str, prepare: Callable[[], tuple[bytes, str]]) -> tuple[bytes, str]:
    """A damaged copy fails its checksum, and is fetched again."""
    record_path = path.with_suffix(".json")
    with suppress(OSError, ValueError, KeyError):
        graph, record = path.read_bytes(), read_json(record_path)
        if hashlib.sha256(graph).hexdigest() == record["file"]:
            return graph, record["weights"]
    log.info("Downloading the layers of %s that are needed, once, to %s", name, path.parent)
    graph, digest = prepare()
    with atomic_file(record_path) as partial_record, atomic_file(path) as partial:
        partial.write_bytes(graph)
        write_json(partial_record, {"weights": digest, "file": hashlib.sha256(graph).hexdigest()})
    return graph, digest
