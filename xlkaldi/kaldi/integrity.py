"""A record of the installed libraries. Loading one that is cut short or damaged would crash the process."""

from contextlib import suppress
from pathlib import Path

from xlkaldi.runtime.files import atomic_file
from xlkaldi.runtime.folders import JSON_DAMAGE, checksum, read_sealed, write_sealed

RECORD = "libraries.json"


def record_libraries(prefix: Path) -> None:
    files = [path for path in prefix.glob("lib/**/*") if path.is_file() and not path.is_symlink()]
    loaded = [path for path in files if {".so", ".dylib", ".py"} & set(path.suffixes)]
    entries = {str(path.relative_to(prefix)): [_stamp(path), checksum(path)] for path in loaded}
    write_sealed(prefix / RECORD, entries)


def damaged_library(prefix: Path) -> Path | None:
    """Reading all would slow every command, so a file is read only if its size or date has changed."""
    try:
        entries = read_sealed(prefix / RECORD)
    except JSON_DAMAGE:
        return None  # nothing is known against them
    current = {}
    for name, (stamp, digest) in entries.items():
        path = prefix / name
        if not path.is_file() or (_stamp(path) != stamp and checksum(path) != digest):
            return path
        current[name] = [_stamp(path), digest]
    if current != entries:  # as after copying
        with suppress(OSError), atomic_file(prefix / RECORD) as partial:
            write_sealed(partial, current)
    return None


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]
