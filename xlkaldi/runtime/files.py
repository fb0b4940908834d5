"""The cache folder, atomic writing, and reserving an output while a command makes it."""

import errno
import os
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import takewhile
from pathlib import Path

import platformdirs

from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.locks import lock_file

_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG

_held: ContextVar[tuple[Path, ...]] = ContextVar("claims", default=())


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


@contextmanager
def claim(out: Path) -> Iterator[None]:
    """Until the block ends, refuse the file or folder `out` to other processes and threads. Claims may nest."""
    path = _real(out)
    if _is_ours(path):
        yield
        return
    missing = list(takewhile(lambda folder: not os.path.lexists(folder), path.parents))
    with ExitStack() as stack:
        stack.callback(_remove_if_empty, missing)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(lock_file(hidden_sibling(path, "claim"), wait=False))
        except BlockingIOError:
            raise InputError(out, "another command is making this", "Wait for it, or choose another name") from None
        except OSError as error:
            problem = f"{(missing or [path])[-1].parent} is not a folder that you can write in ({error.strerror})"
            raise InputError(out, problem, "Choose another output folder") from None
        stack.callback(_held.reset, _held.set((*_held.get(), path)))
        yield


def check_unclaimed(out: Path) -> None:
    """Raise if a rival has claimed `out`. The claim of one that was killed is cleared away."""
    if os.path.lexists(hidden_sibling(_real(out), "claim")):
        with claim(out):
            pass


def _real(out: Path) -> Path:
    if not (path := Path(os.path.realpath(out))).name:
        raise InputError(out, "the output can't replace the root folder", "Choose another output folder")
    return path


def _is_ours(path: Path) -> bool:
    return any(path.is_relative_to(held) for held in _held.get())


def _remove_if_empty(folders: list[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
