"""Encoders made ready to run, once in each process."""

import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from xlkaldi.features.encoders import downloads, other_models, whisper
from xlkaldi.features.encoders.checkpoint import CONFIG, WEIGHTS, Checkpoint
from xlkaldi.features.encoders.hub import WAYS_ON
from xlkaldi.features.encoders.log_mel import SAMPLE_RATE
from xlkaldi.runtime.errors import InputError, SetupError

# Later layers specialise in the languages that the encoder was trained on. On dev, 7 of 12 and 12 of 24 did best.
SHALLOW_DEPTH, MOST_SHALLOW_LAYERS, DEEP_DEPTH = 0.6, 12, 0.5
WHERE_TO_GIVE = "with --encoder (--features, in training)"
_loading = threading.Lock()


class Loaded(NamedTuple):
    run: Callable[[np.ndarray], np.ndarray]
    layer: int
    digest: str
    frame_rate: int


def load(name: str, layer: int | None) -> Loaded:
    """The encoder `name` up to `layer`, counted from 1. Only the first use of a Hugging Face name needs a network."""
    checkpoint = Checkpoint(name)
    if checkpoint.is_local and not Path(name).is_dir():
        raise SetupError(f"The encoder's folder, {name}, is missing. Put it back, or give its place {WHERE_TO_GIVE}.")
    with _loading:
        state = _state_on_disk(checkpoint)
        depth = _depth(_config(checkpoint, state))
        share = SHALLOW_DEPTH if depth <= MOST_SHALLOW_LAYERS else DEEP_DEPTH
        layer = max(round(share * depth), 1) if layer is None else layer
        if not 1 <= layer <= depth:
            raise InputError("--layer", f"{name} has no layer {layer}", f"Give one from 1 to {depth}")
        return _load(checkpoint, layer, state)


def _state_on_disk(checkpoint: Checkpoint) -> tuple:
    """It changes when what this process has loaded may be out of date."""
    if not checkpoint.is_local:
        return (downloads.encoder_folder(),)
    files = [path.stat() for file in (CONFIG, WEIGHTS) if (path := Path(checkpoint.name, file)).exists()]
    return tuple((file.st_mtime_ns, file.st_ctime_ns, file.st_size) for file in files)


def _depth(config: dict[str, Any]) -> int:
    """0 if `config` doesn't tell."""
    depth = config.get("encoder_layers" if config.get("model_type") == "whisper" else "num_hidden_layers")
    return max(depth, 0) if isinstance(depth, int) else 0


@lru_cache(2)
def _config(checkpoint: Checkpoint, _state: tuple) -> dict[str, Any]:
    if not checkpoint.is_local and _depth(kept := downloads.kept_config(checkpoint.name)):
        return kept
    if not _depth(config := checkpoint.config()):
        fix = f"Give Whisper or a model like wav2vec 2.0, {WAYS_ON}"
        raise InputError(checkpoint.name, f"by its {CONFIG}, this is not a speech encoder", fix)
    return config


@lru_cache(2)
def _load(checkpoint: Checkpoint, layer: int, state: tuple) -> Loaded:
    config = _config(checkpoint, state)
    if config.get("model_type") == "whisper":
        loaded = _load_whisper(checkpoint, config, layer)
    else:
        run, digest = other_models.load(checkpoint, layer)
        second = np.zeros(SAMPLE_RATE, np.float32)
        loaded = Loaded(run, layer, digest, len(run(np.tile(second, 2))) - len(run(second)))
    if not checkpoint.is_local:
        downloads.keep_config(checkpoint.name, config)  # only now is it known to be sound
    return loaded


def _load_whisper(checkpoint: Checkpoint, config: dict[str, Any], layer: int) -> Loaded:
    if checkpoint.is_local:
        graph, digest = whisper.compile_encoder(checkpoint, config, layer)
    else:
        graph, digest = downloads.kept_graph(
            checkpoint.name, layer, lambda: whisper.compile_encoder(checkpoint, checkpoint.config(), layer)
        )
    return Loaded(whisper.runner(graph), layer, digest, whisper.FRAME_RATE)
