"""Folders in the cache that outlast a stopped job, so that it can go on."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from xlkaldi.runtime.cache import remove_abandoned, remove_job_folder, scratch_root
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import cache_folder

KEPT_DAYS = 14


@contextmanager
def unfinished_folder(out: Path, fallback: Path) -> Iterator[Path]:
    """The same folder for every job that makes `out`, until one succeeds; `fallback` if the cache has no room."""
    root = cache_folder() / "unfinished"
    with suppress(OSError):
        root.mkdir(parents=True, exist_ok=True)
    if not os.access(root, os.W_OK) or scratch_root().parent != cache_folder():
        yield fallback
        return
    folder = root / hashlib.sha256(bytes(out.resolve())).hexdigest()[:32]
    with ExitStack() as stack:
        try:
            stack.enter_context(_lock(folder))
        except Timeout:
            raise InputError(out, "another command is building this", "Wait for it, or choose another --out") from None
        folder.mkdir(exist_ok=True)
        remove_unfinished(KEPT_DAYS)
        yield folder
        remove_job_folder(folder)


def remove_unfinished(days: float = 0) -> None:
    """Those that no job is using, and that have not changed for `days`."""
    remove_abandoned(cache_folder() / "unfinished", days)


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"), timeout=0)
