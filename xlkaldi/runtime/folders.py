"""Stored folders (models, sources): a versioned manifest, checksums, and replacement all at once."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import hidden_sibling

MANIFEST = "manifest.json"


def checksum(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


@dataclass(frozen=True)
class FolderFormat:
    """One kind of stored folder. `made_by` is the command that messages name."""

    kind: str
    version: int
    made_by: str

    def open(self, folder: Path) -> None:
        """Raise unless `folder` is of this kind and whole. Kaldi crashes on a damaged file, so this comes first."""
        manifest = self._manifest(folder)
        if manifest is None:
            raise InputError(folder, f"this is not an xlkaldi {self.kind}", f"Give a folder made by `{self.made_by}`")
        if manifest["version"] != self.version:
            problem = f"this {self.kind} has format {manifest['version']}, and this xlkaldi reads {self.version}"
            raise InputError(folder, problem, "Upgrade xlkaldi")
        for name, expected in manifest["files"].items():
            if not (folder / name).is_file() or checksum(folder / name) != expected:
                fix = f"Restore it from a copy, or run `{self.made_by}` again with a new --out"
                raise InputError(folder / name, "this file is missing, damaged or edited", fix)

    def check_writable(self, folder: Path) -> None:
        """Raise unless `folder` is free or holds only our own earlier output, unedited, under our names."""
        elsewhere = "Choose another output folder"
        if folder.resolve() == Path.cwd():
            raise InputError(folder, "the output can't replace the current folder", elsewhere)
        parent = next((path for path in folder.resolve().parents if path.exists()), folder)
        if not parent.is_dir() or not os.access(parent, os.W_OK):
            raise InputError(folder, f"{parent} is not a folder that you can write in", elsewhere)
        if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
            return
        manifest = self._manifest(folder)
        if manifest is None:
            raise InputError(folder, f"this exists and is not an xlkaldi {self.kind}", elsewhere)
        for name, expected in manifest["files"].items():
            if (folder / name).is_file() and checksum(folder / name) != expected:
                raise InputError(folder / name, "this file has been edited and would be lost", elsewhere)

    @contextmanager
    def writing(self, folder: Path) -> Iterator[Path]:
        """Yield an empty folder to fill, which then replaces `folder`. Files that the user added there stay."""
        self.check_writable(folder)
        folder = folder.resolve()
        partial = hidden_sibling(folder, "partial")
        partial.mkdir(parents=True)
        try:
            yield partial
            files = {path.name: checksum(path) for path in sorted(partial.iterdir())}
            write_json(partial / MANIFEST, {"format": f"xlkaldi {self.kind}", "version": self.version, "files": files})
            self._replace(folder, partial)
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def _replace(self, folder: Path, new: Path) -> None:
        self.check_writable(folder)
        manifest = self._manifest(folder)
        if manifest is None:
            new.replace(folder)
            return
        added = [path.name for path in folder.iterdir() if path.name not in {MANIFEST, *manifest["files"]}]
        for name in added:
            if (new / name).exists():
                raise InputError(folder / name, "this file is not ours and would be lost", "Move it away")
        previous = folder.rename(hidden_sibling(folder, "previous"))
        new.rename(folder)
        for name in added:
            (previous / name).rename(folder / name)
        shutil.rmtree(previous)

    def _manifest(self, folder: Path) -> dict[str, Any] | None:
        try:
            manifest = read_json(folder / MANIFEST)
            whole = isinstance(manifest["files"], dict) and manifest["files"] and "version" in manifest
            return manifest if whole and manifest["format"] == f"xlkaldi {self.kind}" else None
        except (OSError, ValueError, KeyError, TypeError):
            return None


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, ensure_ascii=False, indent=1) + "\n", "utf-8")


def read_json(path: Path) -> Any:
    return json.loads(path.read_text("utf-8"))
