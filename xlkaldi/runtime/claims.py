"""Reserving an output for as long as the work on it lasts, so that no run replaces what a rival has just made."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from itertools import takewhile
from pathlib import Path

from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import hidden_sibling
from xlkaldi.runtime.locks import lock_file

_held: ContextVar[tuple[Path, ...]] = ContextVar("claims", default=())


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
