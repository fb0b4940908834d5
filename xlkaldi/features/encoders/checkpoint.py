"""A pretrained model's files, in a local folder or on Hugging Face."""

import hashlib
import json
import struct
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from xlkaldi.runtime.errors import InputError, SetupError
from xlkaldi.runtime.progress import track

WEIGHTS = "model.safetensors"
LONGEST_HEADER_BYTES = 1 << 24
WAYS_ON = "or use --features mfcc, which needs no download"
_TYPES = {"F32": "<f4", "F16": "<f2"}


@dataclass(frozen=True)
class Checkpoint:
    """`name` is a folder if one exists there, and else a name on Hugging Face."""

    name: str

    @property
    def is_local(self) -> bool:
        return Path(self.name).is_dir()

    def config(self) -> dict[str, Any]:
        try:
            return dict(json.loads(self._read("config.json")))
        except (ValueError, TypeError):
            raise InputError(f"{self.name}/config.json", "this is not a model's JSON", "Download it again") from None

    def tensors(self, wanted: Callable[[str], bool]) -> dict[str, np.ndarray]:
        """Only the bytes of the `wanted` tensors are read, which spares most of a download."""
        try:
            (size,) = struct.unpack("<Q", self._read(WEIGHTS, 0, 8))
            header = json.loads(self._read(WEIGHTS, 8, 8 + min(size, LONGEST_HEADER_BYTES)))
            tensors, names = {}, list(filter(wanted, header))
            for name in track(names, f"Fetching {self.name}", len(names)):
                entry = header[name]
                content = self._read(WEIGHTS, *(8 + size + offset for offset in entry["data_offsets"]))
                tensors[name] = _as_float32(content, entry["dtype"]).reshape(entry["shape"])
            return tensors
        except (struct.error, ValueError, KeyError, TypeError):
            raise InputError(f"{self.name}/{WEIGHTS}", "this file is damaged", "Download it again") from None

    def _read(self, file: str, start: int = 0, end: int | None = None) -> bytes:
        if not self.is_local:
            return self._download(file, start, end)
        if not (path := Path(self.name) / file).is_file():
            raise InputError(path, "this file is missing", f"Give a folder with config.json and {WEIGHTS}")
        with path.open("rb") as opened:
            opened.seek(start)
            return opened.read(None if end is None else end - start)

    def _download(self, file: str, start: int, end: int | None) -> bytes:
        from huggingface_hub import hf_hub_url
        from huggingface_hub.utils import build_hf_headers, get_session

        span = {} if end is None else {"Range": f"bytes={start}-{end - 1}"}
        try:
            response = get_session().get(hf_hub_url(self.name, file), headers=build_hf_headers() | span, timeout=60)
            response.raise_for_status()
            if end is not None and len(response.content) != end - start:
                raise OSError("the server sent other bytes than those asked for")
        except Exception as error:  # the client's errors differ between its versions, and share no base class
            raise download_failure(self.name, error) from None
        return response.content


def download_failure(name: str, error: Exception) -> SetupError:
    cause = (str(error).strip() or type(error).__name__).splitlines()[0]
    return SetupError(
        f"{name} is not a folder, and could not be downloaded ({cause}). Check the name and the network, "
        f"copy the encoder from another machine (docs/encoders.md), {WAYS_ON}."
    )


def _as_float32(content: bytes, kind: str) -> np.ndarray:
    if kind == "BF16":
        return (np.frombuffer(content, "<u2").astype(np.uint32) << 16).view(np.float32)
    return np.frombuffer(content, _TYPES[kind]).astype(np.float32)


def digest_of(tensors: Mapping[str, np.ndarray]) -> str:
    """A hash of the values, whatever file or precision they were stored in."""
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(np.ascontiguousarray(tensors[name], "<f4").data)
    return digest.hexdigest()
