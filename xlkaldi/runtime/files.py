"""The cache folder, and writing that is never seen half done."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs


def cache_folder() -> Path:
    """Where Kaldi, encoders and features are kept: `$XLKALDI_CACHE`, or the user's cache."""
    return Path(os.environ.get("XLKALDI_CACHE") or platformdirs.user_cache_dir("xlkaldi")).absolute()


def hidden_sibling(path: Path, purpose: str) -> Path:
    """A fresh name on the same file system as `path`, so that a rename between them is atomic."""
    return path.with_name(f".{path.name}.{purpose}-{uuid.uuid4().hex[:8]}")


@contextmanager
def atomic_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, which becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = hidden_sibling(path, "partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
