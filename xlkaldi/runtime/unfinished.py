"""Folders in the cache that outlast a stopped job, so that it can go on."""

import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xlkaldi.runtime.cache import lock_job_folder, remove_abandoned, scratch_root
from xlkaldi.runtime.claims import claim
from xlkaldi.runtime.files import cache_folder

KEPT_DAYS = 14


@contextmanager
def unfinished_folder(out: Path, fallback: Path) -> Iterator[Path]:
    """The same folder for every job that makes `out`, until one succeeds; `fallback` if the cache has no room."""
    root = cache_folder() / "unfinished"
    with suppress(OSError):
        root.mkdir(parents=True, exist_ok=True)
    if not os.access(root, os.W_OK) or scratch_root().parent != cache_folder():
        with claim(out):
            yield fallback
        return
    folder = root / hashlib.sha256(bytes(out.resolve())).hexdigest()[:32]
    with claim(out), lock_job_folder(folder):
        folder.mkdir(exist_ok=True)
        remove_unfinished(KEPT_DAYS)
        yield folder
        shutil.rmtree(folder, ignore_errors=True)


def remove_unfinished(days: float = 0) -> None:
    """Those that no job is using, and that have not changed for `days`."""
    remove_abandoned(cache_folder() / "unfinished", days)
