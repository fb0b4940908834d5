"""Downloaded encoders, kept in the cache so that they work offline. A damaged copy is fetched again."""

import hashlib
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from xlkaldi.features.encoders import hub
from xlkaldi.runtime.files import atomic_file, cache_folder
from xlkaldi.runtime.folders import checksum, read_json, write_json
from xlkaldi.runtime.progress import log

_VERSION = 1
_DAMAGE = OSError, ValueError, KeyError, TypeError
_ENTRY = re.compile(rf"(?P<name>[^.].*)\.v{_VERSION}\.(?:(?P<layer>\d+)\.onnx|files)")


def encoder_folder() -> Path:
    return cache_folder() / "encoders"


def _path(name: str, ending: str) -> Path:
    return encoder_folder() / f"{name.replace('/', '--')}.v{_VERSION}.{ending}"


def kept_config(name: str) -> dict[str, Any]:
    """Empty if there is none."""
    with suppress(*_DAMAGE):
        return {**read_json(_path(name, "json"))}
    return {}


def keep_config(name: str, config: dict[str, Any]) -> None:
    if config != kept_config(name):
        with atomic_file(_path(name, "json")) as partial:
            write_json(partial, config)


def kept_graph(name: str, layer: int, prepare: Callable[[], tuple[bytes, str]]) -> tuple[bytes, str]:
    """A graph and the digest of its weights, from the cache or else from `prepare`."""
    path, record_path = _path(name, f"{layer}.onnx"), _path(name, f"{layer}.json")
    with suppress(*_DAMAGE):
        graph, record = path.read_bytes(), read_json(record_path)
        if hashlib.sha256(graph).hexdigest() == record["file"]:
            return graph, record["weights"]
    log.info("Downloading the layers of %s that are needed, once, to %s", name, path.parent)
    graph, digest = prepare()
    with atomic_file(record_path) as partial_record, atomic_file(path) as partial:
        partial.write_bytes(graph)
        write_json(partial_record, {"weights": digest, "file": hashlib.sha256(graph).hexdigest()})
    return graph, digest


def kept_files(name: str, files: Sequence[str]) -> Path:
    """A folder that holds the whole of each of `files`."""
    folder = _path(name, "files")
    with suppress(*_DAMAGE):
        if read_json(folder / "checksums.json") == {file: checksum(folder / file) for file in files}:
            return folder
    log.info("Downloading %s, once, to %s", name, folder)
    for file in files:
        with atomic_file(folder / file) as partial, partial.open("wb") as opened:
            hub.download(name, file, opened)
    with atomic_file(folder / "checksums.json") as partial:
        write_json(partial, {file: checksum(folder / file) for file in files})
    return folder


def describe_downloads() -> list[str]:
    """A line for each encoder in the cache."""
    lines = []
    with suppress(OSError):
        for path in sorted(encoder_folder().iterdir()):
            if (entry := _ENTRY.fullmatch(path.name)) and (entry["layer"] or (path / "checksums.json").exists()):
                size = sum(file.stat().st_size for file in ([path] if entry["layer"] else path.iterdir()))
                layers = f"layer {entry['layer']}" if entry["layer"] else "all layers"
                lines.append(f"{entry['name'].replace('--', '/')}, {layers}, {size / 1e6:.0f} MB")
    return lines
