"""A pretrained model's files, in a local folder or on Hugging Face."""

import hashlib
import json
import math
import re
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from xlkaldi.features.encoders import hub
from xlkaldi.runtime.errors import InputError, XlkaldiError
from xlkaldi.runtime.progress import track

CONFIG, WEIGHTS = "config.json", "model.safetensors"
LONGEST_HEADER_BYTES = 1 << 24
_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def locate(given: str | Path) -> str | None:
    """The absolute path of the folder `given`, or else `given` if it could be a Hugging Face name."""
    if Path(given).is_dir():
        return str(Path(given).resolve())
    return str(given) if _HUB_NAME.fullmatch(str(given)) else None


@dataclass(frozen=True)
class Checkpoint:
    """`name` is a folder's absolute path or a Hugging Face name, so it means the same in any working directory."""

    name: str

    @property
    def is_local(self) -> bool:
        return Path(self.name).is_absolute()

    def fault(self, file: str, problem: str) -> XlkaldiError:
        if self.is_local:
            return InputError(Path(self.name, file), problem, f"Download it again, {hub.WAYS_ON}")
        return hub.download_failure(self.name, f"{file}: {problem}")

    def config(self) -> dict[str, Any]:
        try:
            return {**json.loads(self._read(CONFIG))}
        except (ValueError, TypeError, RecursionError):
            raise self.fault(CONFIG, "this is not a model's JSON") from None

    def tensors(self, wanted: Callable[[str], bool]) -> dict[str, np.ndarray]:
        """Only the bytes of the `wanted` tensors are read, which spares most of a download."""
        try:
            (size,) = struct.unpack("<Q", self._read(WEIGHTS, range(8)))
            if not 0 < size <= LONGEST_HEADER_BYTES:
                raise ValueError
            header = json.loads(self._read(WEIGHTS, range(8, 8 + size)))
            names = list(filter(wanted, header))
            title = f"{'Reading' if self.is_local else 'Downloading'} {self.name}"
            return {name: self._tensor(header[name], 8 + size) for name in track(names, title, len(names))}
        except (struct.error, ValueError, KeyError, TypeError, OverflowError, RecursionError):
            raise self.fault(WEIGHTS, "this file is damaged") from None

    def _tensor(self, entry: dict[str, Any], data_start: int) -> np.ndarray:
        kind, (start, end) = entry["dtype"], entry["data_offsets"]
        if kind not in _TYPES:
            raise InputError(f"{self.name}/{WEIGHTS}", f"this holds {kind} numbers", "Give F32, F16 or BF16 weights")
        if not 0 <= start < end or end - start != math.prod(entry["shape"]) * np.dtype(_TYPES[kind]).itemsize:
            raise ValueError
        stored = np.frombuffer(self._read(WEIGHTS, range(data_start + start, data_start + end)), _TYPES[kind])
        values = (stored.astype(np.uint32) << 16).view(np.float32) if kind == "BF16" else stored.astype(np.float32)
        return values.reshape(entry["shape"])

    def _read(self, file: str, span: range | None = None) -> bytes:
        if not self.is_local:
            return hub.read(self.name, file, span)
        if not (path := Path(self.name, file)).is_file():
            raise InputError(path, "this file is missing", f"Give a folder with {CONFIG} and {WEIGHTS}")
        if span is None:
            return path.read_bytes()
        if span.stop > path.stat().st_size:
            raise self.fault(file, "this file is cut short")
        with path.open("rb") as opened:
            opened.seek(span.start)
            return opened.read(len(span))


def digest_of(tensors: Mapping[str, np.ndarray]) -> str:
    """A hash of the values, whatever file or precision they were stored in."""
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(np.ascontiguousarray(tensors[name], "<f4").data)
    return digest.hexdigest()
