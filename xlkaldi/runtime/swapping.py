"""Replacing a folder that also holds the user's files, so that a kill at any moment loses nothing."""

import ctypes
import os
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from xlkaldi.runtime.files import hidden_sibling, keep_mode, sync
from xlkaldi.runtime.locks import lock_folder

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


def leftovers(folder: Path) -> list[Path]:
    """The hidden folders of an unfinished swap."""
    return [path for purpose in ("previous", "spare") if os.path.lexists(path := hidden_sibling(folder, purpose))]


def swap(folder: Path, new: Path, added: Collection[str]) -> None:
    """`new` takes the place of `folder`, with links to the `added` files. The old one is then among the `leftovers`."""
    for name in added:
        with suppress(OSError):  # what can't be linked is moved by `retire`
            _link(folder / name, new / name)
    keep_mode(folder, new)
    with lock_folder(folder, shared=False):
        spare = new.rename(hidden_sibling(folder, "spare"))
        if not _exchange(spare, folder):
            folder.rename(hidden_sibling(folder, "previous"))
            spare.rename(folder)
    sync(folder.parent)


def _link(old: Path, new: Path) -> None:
    if _is_real_folder(old):
        new.mkdir()
        for path in old.iterdir():
            _link(path, new / path.name)
        shutil.copystat(old, new)
    else:
        os.link(old, new, follow_symlinks=False)


def _exchange(one: Path, other: Path) -> bool:
    """In one step. Linux can on local disks, but not on NFS."""
    rename = getattr(ctypes.CDLL(None), "renameat2", None) if os.name == "posix" else None
    return bool(rename and rename(_AT_FDCWD, bytes(one), _AT_FDCWD, bytes(other), _RENAME_EXCHANGE) == 0)


def restore(folder: Path) -> None:
    """Undo a swap that stopped between its two renames."""
    if (previous := hidden_sibling(folder, "previous")).exists() and not folder.exists():
        previous.rename(folder)


def retire(leftover: Path, folder: Path, ours: Sequence[str]) -> None:
    """Remove `leftover`, deleting `ours` last and in order. All else goes to `folder`, unless it is there already."""
    for path in list(leftover.iterdir()):
        if path.name not in ours:
            _move(path, folder / path.name)
    for name in ours:
        (leftover / name).unlink(missing_ok=True)
    leftover.rmdir()


def _move(old: Path, new: Path) -> None:
    if not os.path.lexists(new):
        new.parent.mkdir(exist_ok=True)
        old.rename(new)
    elif _is_real_folder(old) and _is_real_folder(new):
        if not os.access(old, os.W_OK):
            old.chmod(0o700)
        retire(old, new, ())
    elif os.path.samestat(old.lstat(), new.lstat()):
        old.unlink()
    else:
        _move(old, new.with_name(f"{new.name}.recovered"))


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()
