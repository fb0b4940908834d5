"""The matrices that `feats.scp` and `cmvn.scp` point to."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from xlkaldi.kaldi.archives import read_listed_matrix
from xlkaldi.recipe.tables import read_table
from xlkaldi.runtime.errors import InputError, KaldiError

# A file, an offset and a range of rows and columns. Kaldi would run a location with a bar in it.
_LOCATION = re.compile(r"(?P<file>[^|]+?)(:(?P<offset>[0-9]{1,18}))?(\[[0-9:,]+\])?")
# The rows and columns of a binary matrix, plain or compressed.
_SIZE = re.compile(rb"\0B(?:[FD]M \x04(.{4})\x04(.{4})|CM[23]? .{8}(.{4})(.{4}))", re.DOTALL)
_HEADER_BYTES = 22


@dataclass(frozen=True)
class ListedMatrix:
    """One line of the file `listing`, which the stage `made_by` writes."""

    listing: Path
    key: str
    location: str
    made_by: str

    def read(self) -> np.ndarray:
        if not _has_sound_size(self.location):
            raise self.fault("is cut short or damaged")
        try:
            matrix = read_listed_matrix(self.location)
        except KaldiError:
            raise self.fault("is cut short or damaged") from None
        if not matrix.size or not np.isfinite(matrix).all():
            raise self.fault("is empty or not finite")
        return matrix

    def fault(self, problem: str) -> InputError:
        described = f"the matrix of {self.key}, at {self.location}, {problem}"
        return InputError(self.listing, described, f"Run {self.made_by} again")


def _has_sound_size(location: str) -> bool:
    """Kaldi allocates whatever a header asks for, and crashes on a negative size."""
    if not (parts := _LOCATION.fullmatch(location)):
        return False
    with Path(parts["file"]).open("rb") as file:
        offset = int(parts["offset"] or 0)
        if (left := os.fstat(file.fileno()).st_size - offset) <= 0:
            return False
        file.seek(offset)
        header = file.read(_HEADER_BYTES)
    if not (size := _SIZE.match(header)):
        return not header.startswith(b"\0")
    rows, columns = (int.from_bytes(field, "little") for field in size.groups() if field)
    return max(rows, columns, rows * columns) <= left


def read_listing(path: Path, made_by: str) -> dict[str, ListedMatrix]:
    locations = read_table(path, made_by)
    if not locations:
        raise InputError(path, "this file is empty", f"Run {made_by} again")
    files = {}
    for key, location in locations.items():
        if not (match := _LOCATION.fullmatch(location)):
            raise InputError(path, f"{key} has a command or nothing in place of an archive", f"Make it with {made_by}")
        files[match["file"]] = key
    for file, key in files.items():
        if file == "-" or not os.path.isfile(file):  # noqa: PTH113 (never raises)
            fix = f"Work from the recipe's folder, or run {made_by} again"
            raise InputError(path, f"{key} is in {file}, which is missing", fix)
    return {key: ListedMatrix(path, key, location, made_by) for key, location in locations.items()}
