"""Keeping the cached features within bounds."""

import shutil
from contextlib import suppress
from pathlib import Path

from xlkaldi.runtime.files import cache_folder

LIMIT_BYTES = 5 << 30


def feature_folder() -> Path:
    return cache_folder() / "features"


def trim_features(limit: int = LIMIT_BYTES) -> None:
    """Remove the entries used longest ago until the rest fit in `limit` bytes."""
    with suppress(FileNotFoundError):  # another process is trimming too
        entries = [(path.stat(), path) for path in feature_folder().glob("*.npz")]
        for status, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
            limit -= status.st_size
            if limit < 0:
                path.unlink()


def clear_features() -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(feature_folder())
