"""A pretrained model's files, in a local folder or on Hugging Face."""

import hashlib
import json
import re
import struct
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from xlkaldi.features.encoders import hub
from xlkaldi.runtime.errors import InputError, XlkaldiError, parameter

Shapes = dict[str, tuple[int, ...]]

CONFIG, WEIGHTS, SHARD_INDEX = "config.json", "model.safetensors", "model.safetensors.index.json"
LONGEST_HEADER_BYTES = 1 << 24
_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?:@\w[\w./-]*)?", re.ASCII)
_SHARD_NAME = re.compile(r"\w[\w.-]*\.safetensors", re.ASCII)
_DAMAGE = ValueError, KeyError, TypeError, RecursionError
_FOLDER_FIX = f"Give a folder with {CONFIG}, and {WEIGHTS} or its shards"


def locate(given: str | Path) -> str | None:
    """The absolute path of the folder `given`, or else `given` if it could be a Hugging Face name."""
    if Path(given).is_dir():
        return str(Path(given).resolve())
    return str(given) if _HUB_NAME.fullmatch(str(given)) else None


class _Tensor(NamedTuple):
    name: str
    file: str
    span: range
    kind: str
    shape: list[int]


@dataclass(frozen=True)
class Checkpoint:
    """`name` is a folder's absolute path or a Hugging Face name, so it means the same in any working directory.

    All files of a Hugging Face model are read at `commit`, so that they are of one model.
    """

    name: str
    commit: str | None = None

    @property
    def is_local(self) -> bool:
        return Path(self.name).is_absolute()

    @property
    def address(self) -> str:
        return hub.at_commit(self.name, self.commit)

    def fault(self, file: str, problem: str) -> XlkaldiError:
        if self.is_local:
            return InputError(Path(self.name, file), problem, f"Download it again, {hub.WAYS_ON}")
        return hub.download_failure(self.name, f"{file}: {problem}")

    def settled(self) -> tuple["Checkpoint", dict[str, Any]]:
        """This at the commit that the hub names for it, and its configuration."""
        content, commit = (self._read(CONFIG), None) if self.is_local else hub.read(self.address, CONFIG)
        try:
            return replace(self, commit=commit), {**json.loads(content)}
        except _DAMAGE:
            raise self.fault(CONFIG, "this is not a model's JSON") from None

    def config(self) -> dict[str, Any]:
        return self.settled()[1]

    def shards(self) -> dict[str, str]:
        """The file of each tensor. Empty if they are all in one."""
        if self._has(WEIGHTS):
            return {}
        if not self._has(SHARD_INDEX):
            raise self._no_weights()
        with suppress(*_DAMAGE):
            shards = {**json.loads(self._read(SHARD_INDEX))["weight_map"]}
            if shards and all(map(_SHARD_NAME.fullmatch, shards.values())):
                return shards
        raise self.fault(SHARD_INDEX, "this is not a list of safetensors files")

    def tensors(self, wanted: Callable[[str], bool]) -> dict[str, np.ndarray]:
        """Only the bytes of the `wanted` tensors are read, which spares most of a download."""
        shards = self.shards()
        files = sorted({file for name, file in shards.items() if wanted(name)}) if shards else [WEIGHTS]
        runs: list[list[_Tensor]] = []  # neighbours in a file take one request
        for tensor in (tensor for file in files for tensor in self._contents(file, wanted)):
            if runs and (runs[-1][-1].file, runs[-1][-1].span.stop) == (tensor.file, tensor.span.start):
                runs[-1].append(tensor)
            else:
                runs.append([tensor])
        parts = [(run[0].file, range(run[0].span.start, run[-1].span.stop)) for run in runs]
        if self.is_local:
            return {each.name: _values(each, self._read(each.file, each.span)) for run in runs for each in run}
        with hub.fetched(self.address, parts) as contents:
            pairs = zip(runs, contents, strict=True)
            return {each.name: _values(each, content.read(len(each.span))) for run, content in pairs for each in run}

    def first_layers(self, pattern: re.Pattern[str], layers: int) -> dict[str, np.ndarray]:
        """The tensors that `pattern` matches, by its group `name`, unless its group `layer` is `layers` or more."""

        def wanted(name: str) -> bool:
            return bool((match := pattern.fullmatch(name)) and int(match["layer"] or 0) < layers)

        return {pattern.sub(r"\g<name>", name): tensor for name, tensor in self.tensors(wanted).items()}

    def sizes(self, config: Mapping[str, Any], *keys: str) -> list[int]:
        for key in keys:
            if type(config.get(key)) is not int or config[key] < 1:
                raise self.fault(CONFIG, f"{key} is not a positive whole number")
        return [config[key] for key in keys]

    def check(self, weights: Mapping[str, np.ndarray], shapes: Shapes) -> None:
        """ONNX Runtime would find a wrong shape only in running, and report it in its own terms."""
        for name in sorted(weights.keys() | shapes.keys()):
            if name not in weights:
                raise self.fault(WEIGHTS, f"this lacks {name}")
            if weights[name].shape != shapes.get(name):
                raise self.fault(WEIGHTS, f"{name}, of shape {weights[name].shape}, doesn't fit {CONFIG}")
            if not np.isfinite(weights[name]).all():
                raise self.fault(WEIGHTS, f"{name} has numbers that are not finite")

    def _contents(self, file: str, wanted: Callable[[str], bool]) -> list[_Tensor]:
        """The `wanted` tensors of a safetensors file, in the order of their bytes."""
        try:
            (size,) = struct.unpack("<Q", self._read(file, range(8)))
            if not 0 < size <= LONGEST_HEADER_BYTES:
                raise ValueError
            header, found = json.loads(self._read(file, range(8, 8 + size))), []
            for name in filter(wanted, header):
                kind, shape, (start, end) = (header[name][key] for key in ("dtype", "shape", "data_offsets"))
                if kind not in _TYPES:
                    fix = "Give F32, F16 or BF16 weights"
                    raise InputError(f"{self.name}/{file}", f"this holds {kind} numbers", fix)
                # A view of one number checks the shape as numpy will, and takes no memory.
                if start < 0 or not 0 < end - start == np.broadcast_to(np.zeros((), _TYPES[kind]), shape).nbytes:
                    raise ValueError
                found.append(_Tensor(name, file, range(8 + size + start, 8 + size + end), kind, shape))
        except (struct.error, OverflowError, *_DAMAGE):
            raise self.fault(file, "this file is damaged") from None
        return sorted(found, key=lambda tensor: tensor.span.start)

    def _has(self, file: str) -> bool:
        if self.is_local:
            return Path(self.name, file).is_file()
        with suppress(hub.NotOnHubError):
            return bool(self._read(file, range(1)))
        return False

    def _no_weights(self) -> XlkaldiError:
        pickle = "pytorch_model.bin is not read, as it is a pickle"
        if self.is_local:
            return InputError(Path(self.name, WEIGHTS), f"this file is missing ({pickle})", _FOLDER_FIX)
        option = f"{parameter('features')} {hub.repository(self.name)}"
        fix = f"If another revision has them, such as refs/pr/1, give {option}@REVISION"
        if revision := hub.revision_with(self.name, (WEIGHTS, SHARD_INDEX)):
            fix = f"Another revision has them: if you trust it, give {option}@{revision}"
        return hub.NotOnHubError(f"{self.name} has no safetensors weights, and {pickle}. {fix}, {hub.WAYS_ON}.")

    def _read(self, file: str, span: range | None = None) -> bytes:
        if not self.is_local:
            return hub.read(self.address, file, span)[0]
        if not (path := Path(self.name, file)).is_file():
            raise InputError(path, "this file is missing", _FOLDER_FIX)
        if span is None:
            return path.read_bytes()
        if span.stop > path.stat().st_size:
            raise self.fault(file, "this file is cut short")
        with path.open("rb") as opened:
            opened.seek(span.start)
            return opened.read(len(span))


def _values(tensor: _Tensor, content: bytes) -> np.ndarray:
    stored = np.frombuffer(content, _TYPES[tensor.kind])
    values = (stored.astype(np.uint32) << 16).view(np.float32) if tensor.kind == "BF16" else stored.astype(np.float32)
    return values.reshape(tensor.shape)


def with_biases(modules: Shapes) -> Shapes:
    """The shapes of each module's weight and bias, from that of its weight."""
    weights = {f"{name}.weight": shape for name, shape in modules.items()}
    return weights | {f"{name}.bias": shape[:1] for name, shape in modules.items()}


def digest_of(tensors: Mapping[str, np.ndarray]) -> str:
    """A hash of the values, whatever file or precision they were stored in."""
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(np.ascontiguousarray(tensors[name], "<f4").data)
    return digest.hexdigest()
