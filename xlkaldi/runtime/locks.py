"""Locks on files and folders, which end with their process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def lock_file(path: Path, wait: bool = True) -> Iterator[bool]:
    """Hold `path`, which exists only meanwhile. Yields False on a file system that has no locks.

    Without `wait`, raises `BlockingIOError` if it is held already.
    """
    with _locked(path, os.O_RDWR | os.O_CREAT, shared=False, wait=wait) as held:
        try:
            yield held
        finally:
            with suppress(OSError):
                path.unlink()


@contextmanager
def lock_folder(folder: Path, shared: bool) -> Iterator[None]:
    """Needs no right to write. On a network disk it may hold only within one machine."""
    with _locked(folder, os.O_RDONLY, shared):
        yield


@contextmanager
def _locked(path: Path, flags: int, shared: bool, wait: bool = True) -> Iterator[bool]:
    while True:
        descriptor = os.open(path, flags, 0o666)
        try:
            held = _take(descriptor, shared, wait)
            # The last holder may have removed or replaced what we opened.
            if not held or _is_at(path, descriptor):
                yield held
                return
        finally:
            os.close(descriptor)


def _take(descriptor: int, shared: bool, wait: bool) -> bool:
    try:
        import fcntl

        fcntl.flock(descriptor, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        raise
    except (ImportError, OSError):
        return False
    return True


def _is_at(path: Path, descriptor: int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except FileNotFoundError:
        return False
