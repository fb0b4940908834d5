"""The files of someone else's model, in a folder or a zip."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from xlkaldi.runtime.errors import InputError
from xlkaldi.text.files import Limits

MODEL = "final.mdl"
LARGEST_FILE, LARGEST_TEXT = 500 * 10**6, 20 * 10**6
RESTORE = "Restore it from a copy"
_GIVE_A_MODEL = "Give a Kaldi exp folder such as exp/tri3, or an acoustic model of the Montreal Forced Aligner"
# zipfile unpacks the others without bound, whatever size a member declares.
_BOUNDED_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
_ZIP_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError


@dataclass(frozen=True)
class ModelFiles:
    """The files beside `final.mdl`. A zip's members are read into memory, so their names never become paths."""

    path: Path
    members: Mapping[str, str] | None = None  # of a zip, by their last names

    @classmethod
    def open(cls, path: Path) -> "ModelFiles":
        if not path.exists():
            raise InputError(path, "there is no such file or folder", _GIVE_A_MODEL)
        if path.is_file() and path.name == MODEL:
            return cls(path.parent)
        if path.is_dir():
            found = [path / MODEL] if (path / MODEL).exists() else sorted(path.glob(f"*/{MODEL}"))
            return cls(path / _only_model(path, [each.relative_to(path).as_posix() for each in found]))
        try:
            with zipfile.ZipFile(path) as archive:
                names = {PurePosixPath(name): name for name in archive.namelist()}
        except _ZIP_DAMAGE:
            raise InputError(path, "this is neither a folder nor a whole zip", _GIVE_A_MODEL) from None
        folder = _only_model(path, [name for member, name in names.items() if member.name == MODEL])
        return cls(path, {member.name: name for member, name in names.items() if member.parent == folder})

    def __contains__(self, name: str) -> bool:
        return (self.path / name).is_file() if self.members is None else name in self.members

    def place(self, name: str) -> str:
        """How messages name a file."""
        return f"{self.path}/{(self.members or {}).get(name, name)}"

    def read(self, name: str, most_bytes: int = LARGEST_FILE) -> bytes:
        if name not in self:
            raise InputError(self.place(name), "this file is missing", "Copy it from where the model was trained")
        if self.members is None:
            Limits(most_bytes).check_bytes((self.path / name).stat().st_size, self.place(name))
            return (self.path / name).read_bytes()
        try:
            with zipfile.ZipFile(self.path) as archive, archive.open(self.members[name]) as file:
                member = archive.getinfo(self.members[name])
                Limits(most_bytes).check_bytes(member.file_size, self.place(name))
                if member.compress_type not in _BOUNDED_METHODS:
                    fix = "Unpack the zip, and give its folder"
                    raise InputError(self.place(name), "this is packed with bzip2 or LZMA, not with deflate", fix)
                return file.read(member.file_size + 1)
        except _ZIP_DAMAGE:
            raise InputError(self.place(name), "this file is damaged or encrypted", RESTORE) from None

    def text(self, name: str) -> str:
        try:
            return self.read(name, LARGEST_TEXT).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(self.place(name), "the text is not UTF-8", "Save it as UTF-8") from None

    def json(self, name: str) -> dict[str, Any]:
        try:
            content = json.loads(self.text(name))
        except (ValueError, RecursionError):
            content = None
        if not isinstance(content, dict):
            raise InputError(self.place(name), "this is not a JSON object", RESTORE)
        return content


def _only_model(path: Path, models: list[str]) -> PurePosixPath:
    if not models:
        raise InputError(path, f"there is no {MODEL} here", _GIVE_A_MODEL)
    if len(models) > 1:
        raise InputError(path, f"this holds {len(models)} models, such as {models[-1]}", "Give the folder of one")
    return PurePosixPath(models[0]).parent
