"""Downloaded encoders, kept in the cache so that they work offline. A damaged copy is fetched again."""

import hashlib
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from xlkaldi.features.encoders import hub
from xlkaldi.runtime.cache import warn_not_cached
from xlkaldi.runtime.files import atomic_file, cache_folder
from xlkaldi.runtime.folders import JSON_DAMAGE, checksum, read_json, read_sealed, write_json, write_sealed
from xlkaldi.runtime.progress import log

_VERSION = 1
_REVISION = "_commit_hash"
_ENTRY = re.compile(rf"(?P<name>[^.].*)\.v{_VERSION}\.(?:(?P<layer>\d+)\.onnx|files)")


def encoder_folder() -> Path:
    return cache_folder() / "encoders"


def _path(name: str, ending: str) -> Path:
    return encoder_folder() / f"{name.replace('/', '--')}.v{_VERSION}.{ending}"


def kept_config(name: str) -> dict[str, Any]:
    """Empty if there is none. Later downloads of `name` are of the revision that this came from."""
    config = _stored_config(name)
    hub.pin(name, config.pop(_REVISION, None))
    return config


def _stored_config(name: str) -> dict[str, Any]:
    with suppress(*JSON_DAMAGE):
        return read_sealed(_path(name, "json"))
    return {}


def keep_config(name: str, config: dict[str, Any]) -> None:
    if (config := config | {_REVISION: hub.pinned(name)}) != {_REVISION: None} | _stored_config(name):
        with suppress(OSError), atomic_file(_path(name, "json")) as partial:
            write_sealed(partial, config)


def kept_graph(name: str, layer: int, prepare: Callable[[], tuple[bytes, str]]) -> tuple[bytes, str]:
    """A graph and the digest of its weights, from the cache or else from `prepare`."""
    path, record_path = _path(name, f"{layer}.onnx"), _path(name, f"{layer}.json")
    with suppress(*JSON_DAMAGE):
        graph, record = path.read_bytes(), read_sealed(record_path)
        if hashlib.sha256(graph).hexdigest() == record["file"]:
            return graph, record["weights"]
    log.info("Downloading the layers of %s that are needed, once, to %s", name, path.parent)
    graph, digest = prepare()
    try:
        with atomic_file(record_path) as partial_record, atomic_file(path) as partial:
            partial.write_bytes(graph)
            write_sealed(partial_record, {"weights": digest, "file": hashlib.sha256(graph).hexdigest()})
    except OSError as error:
        warn_not_cached(error.strerror)
    return graph, digest


def kept_files(name: str, files: Sequence[str]) -> Path:
    """A folder that holds the whole of each of `files`."""
    folder = _path(name, "files")
    with suppress(*JSON_DAMAGE):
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
