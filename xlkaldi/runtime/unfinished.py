"""Folders in the cache that outlast a stopped job, so that it can go on."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import cache_folder

KEPT_DAYS = 14


@contextmanager
def unfinished_folder(out: Path, fallback: Path) -> Iterator[Path]:
    """The same folder for every job that makes `out`, until one succeeds; `fallback` if the cache is read-only."""
    root = cache_folder() / "unfinished"
    with suppress(OSError):
        root.mkdir(parents=True, exist_ok=True)
    if not os.access(root, os.W_OK):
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
        _remove(folder)


def remove_unfinished(days: float = 0) -> None:
    """Those that no job is using, and that have not changed for `days`."""
    for folder in (cache_folder() / "unfinished").glob("*"):
        with suppress(Timeout, OSError):
            if folder.is_dir() and time.time() - folder.stat().st_mtime >= days * 86400:
                with _lock(folder):
                    _remove(folder)


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"), timeout=0)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.with_suffix(".lock").unlink(missing_ok=True)
