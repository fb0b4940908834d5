"""Features of utterances, cached by the content of their audio."""

import hashlib
import json
import os
import zipfile
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from io import BytesIO

import numpy as np

from xlkaldi.corpus import Audio
from xlkaldi.features.activity import find_spoken
from xlkaldi.features.front_end import FrontEnd
from xlkaldi.runtime.arrays import read_array
from xlkaldi.runtime.cache import feature_folder, keep_features

CACHE_VERSION = 2
SHORTEST_SECONDS = 0.1


def compute_features(samples: np.ndarray, front_end: FrontEnd) -> tuple[np.ndarray, np.ndarray]:
    """Frames, and which of them sound like speech."""
    samples = np.pad(samples, (0, max(0, round(SHORTEST_SECONDS * front_end.sample_rate) - len(samples))))
    frames = front_end.compute(samples)
    return frames, find_spoken(samples, front_end.sample_rate, len(frames), front_end.frame_rate)


def fresh_features(audio: Audio, front_end: FrontEnd) -> tuple[np.ndarray, np.ndarray]:
    return compute_features(audio.read(front_end.sample_rate), front_end)


def cached_features(audio: Audio, front_end: FrontEnd) -> tuple[np.ndarray, np.ndarray]:
    frames, active = cached_arrays(audio, front_end, ("frames", "active"), lambda: fresh_features(audio, front_end))
    return frames, active


def cached_arrays(
    audio: Audio, front_end: FrontEnd, names: Sequence[str], compute: Callable[[], Sequence[np.ndarray]], *more: object
) -> Sequence[np.ndarray]:
    """What `compute` gives, one array for each of `names`. `more` is whatever else they depend on."""
    key = json.dumps([CACHE_VERSION, audio.fingerprint(), front_end.settings(), *more], sort_keys=True)
    path = feature_folder() / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.npz"
    # A missing or damaged entry is computed again. numpy alone skips the CRC if a damaged header understates a shape.
    damage = OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error
    with suppress(*damage), zipfile.ZipFile(path) as stored:
        with suppress(OSError):  # a read-only cache still serves
            os.utime(path)
        return [read_array(BytesIO(stored.read(f"{name}.npy"))) for name in names]
    arrays = compute()
    np.savez(content := BytesIO(), **dict(zip(names, arrays, strict=True)))  # type: ignore[arg-type]
    keep_features(path, content.getvalue())
    return arrays
