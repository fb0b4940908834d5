"""Downloaded encoders, kept in the cache so that they work offline. A damaged copy is fetched again."""

import hashlib
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import repeat
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from xlkaldi.features.encoders import hub
from xlkaldi.runtime.cache import scratch_root, warn_not_cached
from xlkaldi.runtime.files import atomic_file, cache_folder
from xlkaldi.runtime.folders import JSON_DAMAGE, checksum, read_json, read_sealed, write_json, write_sealed
from xlkaldi.runtime.locks import lock_file
from xlkaldi.runtime.progress import log, track

_VERSION = 1
_REVISION = "_commit_hash"
_CHECKSUMS = "checksums.json"
_ENTRY = re.compile(rf"(?P<name>[^.].*)\.v{_VERSION}\.(?:(?P<layer>\d+)\.onnx|files)")


def encoder_folder() -> Path:
    return cache_folder() / "encoders"


def _path(name: str, ending: str) -> Path:
    return encoder_folder() / f"{name.replace('/', '--')}.v{_VERSION}.{ending}"


def is_kept(name: str, layer: int) -> bool:
    return any(map(os.path.exists, (_path(name, f"{layer}.onnx"), _path(name, "files") / _CHECKSUMS)))


def kept_config(name: str) -> tuple[dict[str, Any], str | None]:
    """Empty if there is none, and the commit that it came from. Later downloads of `name` are of that commit."""
    config: dict[str, Any] = {}
    with suppress(*JSON_DAMAGE):
        config = read_sealed(_path(name, "json"))
    return config, hub.as_commit(config.pop(_REVISION, None))


def keep_config(name: str, config: dict[str, Any], commit: str | None) -> None:
    config = {key: value for key, value in config.items() if key != _REVISION}
    if (config, commit) != kept_config(name):
        with suppress(OSError), atomic_file(_path(name, "json")) as partial:
            write_sealed(partial, config | {_REVISION: commit})


@contextmanager
def fetched(address: str, parts: Sequence[tuple[str, range | None]]) -> Iterator[list[BinaryIO]]:
    """Each of `parts`, a file and the bytes wanted of it, open for reading. A download that stops leaves what came."""
    with ExitStack() as held:
        folder = held.enter_context(_unfinished(address))
        paths = [folder / hashlib.sha256(repr(part).encode()).hexdigest()[:32] for part in parts]
        contents: list[BinaryIO] = [held.enter_context(path.open("a+b")) for path in paths]

        def megabytes() -> Iterator[None]:
            shown = 0
            for (file, span), content in zip(parts, contents, strict=True):
                before = sum(each.tell() for each in contents if each is not content)
                for _ in hub.download(address, file, content, span):
                    yield from repeat(None, (now := (before + content.tell()) // 10**6) - shown)
                    shown = now

        total = sum(len(span) for _, span in parts if span) // 10**6
        for _ in track(megabytes(), f"Downloading {hub.repository(address)}", total or None):
            pass
        for content in contents:
            content.seek(0)
        yield contents


@contextmanager
def _unfinished(address: str) -> Iterator[Path]:
    """A folder for this process alone, which outlasts a failure if what it holds is of a known commit."""
    folder = None
    with ExitStack() as held:
        with suppress(OSError):
            if hub.as_commit(address.partition("@")[2]):
                encoder_folder().mkdir(parents=True, exist_ok=True)
                held.enter_context(lock_file(encoder_folder() / ".lock"))
                _path(address, "unfinished").mkdir(exist_ok=True)
                folder = _path(address, "unfinished")
        folder = folder or Path(held.enter_context(TemporaryDirectory(dir=scratch_root())))
        yield folder
        shutil.rmtree(folder, ignore_errors=True)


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


def kept_files(name: str, address: str, list_files: Callable[[], Sequence[str]]) -> Path:
    """A folder that holds the whole of each file of the model `name`, which is fetched from `address`."""
    folder = _path(name, "files")
    with suppress(*JSON_DAMAGE):
        checksums = read_json(folder / _CHECKSUMS)
        if checksums and checksums == {file: checksum(folder / file) for file in checksums}:
            return folder
    files = list_files()
    log.info("Downloading %s, once, to %s", name, folder)
    with fetched(address, [(file, None) for file in files]) as contents:
        for file, content in zip(files, contents, strict=True):
            with atomic_file(folder / file) as partial:
                shutil.move(content.name, partial)
    with atomic_file(folder / _CHECKSUMS) as partial:
        write_json(partial, {file: checksum(folder / file) for file in files})
    return folder


def describe_downloads() -> list[str]:
    """A line for each encoder in the cache."""
    lines = []
    with suppress(OSError):
        for path in sorted(encoder_folder().iterdir()):
            if (entry := _ENTRY.fullmatch(path.name)) and (entry["layer"] or (path / _CHECKSUMS).exists()):
                size = sum(file.stat().st_size for file in ([path] if entry["layer"] else path.iterdir()))
                layers = f"layer {entry['layer']}" if entry["layer"] else "all layers"
                lines.append(f"{entry['name'].replace('--', '/')}, {layers}, {size / 1e6:.0f} MB")
    return lines
