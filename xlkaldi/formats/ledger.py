"""Which files in an output folder are ours, and still as we wrote them."""

import json
import os
from collections import defaultdict
from enum import Enum, auto
from pathlib import Path

from xlkaldi.corpus.outputs import LEDGER, listed_outputs
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import atomic_file
from xlkaldi.runtime.folders import checksum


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
            key, digest = _key(path, recording), checksum(partial)
            # Listed before it appears, so that a killed run leaves no file that seems to be somebody else's.
            if digest not in (known := self._entries(path.parent)[key]):
                with (path.parent / LEDGER).open("a", encoding="ascii") as listing:
                    listing.write("\n" + json.dumps([*key, digest]))
                known.add(digest)

    def _entries(self, folder: Path) -> dict[tuple[str, str], set[str]]:
        if folder not in self._folders:
            self._sizes[folder] = _size(folder)
            entries = self._folders[folder] = defaultdict(set)
            for name, recording, digest in listed_outputs(folder):
                entries[name, recording].add(digest)
        return self._folders[folder]


def _size(folder: Path) -> int:
    return (folder / LEDGER).stat().st_size if (folder / LEDGER).is_file() else 0


def _key(path: Path, recording: Path | None) -> tuple[str, str]:
    return path.name, os.path.relpath(recording, path.parent) if recording else ""
