"""The cache folder, and writing that is never seen half done."""

import errno
import os
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.locks import lock_file

_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


def cache_folder() -> Path:
    """Where Kaldi, encoders and features are kept: `$XLKALDI_CACHE`, or the user's cache."""
    return Path(os.environ.get("XLKALDI_CACHE") or platformdirs.user_cache_dir("xlkaldi")).absolute()


def hidden_sibling(path: Path, purpose: str) -> Path:
    """On the same file system, so that a rename is atomic. Always the same, so that the next run finds it."""
    return path.with_name(f".{path.name[:40]}.{purpose}-{zlib.crc32(os.fsencode(path.name)):08x}")


@contextmanager
def staging(path: Path) -> Iterator[Path]:
    """Wait to be the only writer of `path`, and yield a free name beside it. What is left there is removed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock, partial = hidden_sibling(path, "lock"), hidden_sibling(path, "partial")
    try:
        with lock_file(lock) as alone:
            partial = partial if alone else hidden_sibling(path, uuid.uuid4().hex[:8])
            _discard(partial)
            try:
                yield partial
            finally:
                with suppress(OSError):
                    _discard(partial)
    except OSError as error:
        # The user knows the output, and not our hidden names.
        if error.errno in _NO_ROOM or str(error.filename).startswith((str(lock), str(partial))):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise


def _discard(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def atomic_file(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a path to write, which becomes `path` only if the block succeeds.

    A `durable` file is whole after a power cut too. Scratch files and checked entries of the cache needn't be.
    """
    if path.exists() and not path.is_file():
        raise InputError(path, "this exists, and is not an ordinary file", "Choose another name")
    with staging(path) as partial:
        yield partial
        if durable:
            sync(partial)
        keep_mode(path, partial)
        partial.replace(path)


def keep_mode(old: Path, new: Path) -> None:
    """What the user made private stays so."""
    with suppress(OSError):
        shutil.copymode(old, new)


def sync(path: Path) -> None:
    """Wait until the file, or the folder's list of names, is on the disk. Some disks only now report being full."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EACCES, errno.EBADF):  # it can't be done here
            raise


def sync_tree(folder: Path) -> None:
    for path in (*folder.rglob("*"), folder):
        if not path.is_symlink():
            sync(path)
