"""Which files in an output folder are ours, and still as we wrote them."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum, auto
from pathlib import Path

from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import atomic_file, check_unclaimed
from xlkaldi.runtime.folders import LEDGER, check_no_part, checksum


class Standing(Enum):
    FREE = auto()  # absent, or as we wrote it
    EDITED = auto()
    FOREIGN = auto()  # not ours, or of another recording


class Ledger:
    """Each folder has a hidden list with a line for each file written there: its name, recording and checksum."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[tuple[str, str], set[str]]] = {}
        self._sizes: dict[Path, int] = {}

    def standing(self, path: Path, recording: Path | None) -> Standing:
        if not os.path.lexists(path):
            return Standing.FREE
        if self._listed_standing(path, recording) is Standing.FREE:
            return Standing.FREE
        # Another command may have written it since the list was read.
        if self._sizes.get(path.parent) != _size(path.parent):
            del self._folders[path.parent]
        return self._listed_standing(path, recording)

    def _listed_standing(self, path: Path, recording: Path | None) -> Standing:
        checksums = self._entries(path.parent).get(_key(path, recording))
        if not checksums or path.is_symlink() or not path.is_file():
            return Standing.FOREIGN
        return Standing.FREE if checksum(path) in checksums else Standing.EDITED

    def write(self, path: Path, recording: Path | None, text: str) -> None:
        with atomic_file(path) as partial:
            if self.standing(path, recording) is not Standing.FREE:
                raise InputError(path, "something else has just written this file, so it stays", "Choose another --out")
            partial.write_bytes(text.encode())
            self.record(path, recording, partial)

    def record(self, path: Path, recording: Path | None, partial: Path) -> None:
        """Before `partial` becomes `path`, so that a killed run leaves no file that seems to be somebody else's."""
        key, digest = _key(path, recording), checksum(partial)
        if digest not in (known := self._entries(path.parent)[key]):
            # In a shared folder the list may be another user's. The file then seems foreign, which is safe.
            with suppress(PermissionError), (path.parent / LEDGER).open("a", encoding="ascii") as listing:
                listing.write("\n" + json.dumps([*key, digest]))
            known.add(digest)

    def _entries(self, folder: Path) -> dict[tuple[str, str], set[str]]:
        if folder not in self._folders:
            self._sizes[folder] = _size(folder)
            entries = self._folders[folder] = defaultdict(set)
            with suppress(PermissionError):
                for name, recording, digest in listed_outputs(folder):
                    entries[name, recording].add(digest)
        return self._folders[folder]


def check_output(path: Path) -> None:
    """Raise unless writing the file `path` loses nothing: it is absent, empty, or as we wrote it."""
    check_unclaimed(path)
    check_no_part(path)
    standing = Ledger().standing(path, None)
    if standing is Standing.FREE or (path.is_file() and not path.is_symlink() and not path.stat().st_size):
        return
    problem = (
        "has been edited and would be lost" if standing is Standing.EDITED else "exists, and is not an earlier result"
    )
    raise InputError(path, f"this {problem}", "Delete it, or choose another name")


def check_new(path: Path) -> None:
    """As `check_output`, for a file that never replaces another."""
    if os.path.lexists(path):
        raise InputError(path, "this exists already", "Delete it, or choose another name")
    check_output(path)


@contextmanager
def output_file(path: Path) -> Iterator[Path]:
    """As `atomic_file`, for a name that the user chose. `check_output` must pass, before and after the block."""
    check_output(path)
    with atomic_file(path) as partial:
        yield partial
        check_output(path)
        Ledger().record(path, None, partial)


def listed_outputs(folder: Path) -> Iterator[tuple[str, str, str]]:
    """Each file's name, its recording's path from `folder`, and its checksum; the oldest first."""
    for line in (folder / LEDGER).read_bytes().splitlines() if (folder / LEDGER).is_file() else ():
        try:
            name, recording, digest = map(str, json.loads(line))
        except (ValueError, TypeError):
            continue  # a damaged line only makes its file seem foreign, which is safe
        yield name, recording, digest


def _size(folder: Path) -> int:
    return (folder / LEDGER).stat().st_size if (folder / LEDGER).is_file() else 0


def _key(path: Path, recording: Path | None) -> tuple[str, str]:
    return path.name, os.path.relpath(recording, path.parent) if recording else ""
