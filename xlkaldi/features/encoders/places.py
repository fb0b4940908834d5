"""Where this machine keeps its local encoders. The cache remembers that, so that a shared model names no path."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from xlkaldi.runtime.files import atomic_file, cache_folder


def remember(digest: str, folder: str) -> None:
    # With a cache that can't be written, the user gives the folder each time.
    with suppress(OSError):
        if recall(digest) != folder:
            with atomic_file(_note(digest)) as partial:
                partial.write_bytes(os.fsencode(folder))


def recall(digest: str) -> str | None:
    """The folder in which these weights were last seen."""
    try:
        return os.fsdecode(_note(digest).read_bytes()) or None
    except OSError:
        return None


def _note(digest: str) -> Path:
    # The digest comes from a model's file, so it may not be fit for a file's name.
    return cache_folder() / "encoder-places" / hashlib.sha256(digest.encode()).hexdigest()[:32]
