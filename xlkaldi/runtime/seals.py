"""Checksums beside working files, which tell a later run whether it may trust them."""

from pathlib import Path

from xlkaldi.runtime.files import atomic_file
from xlkaldi.runtime.folders import checksum


def seal(path: Path, purpose: str = "") -> None:
    """Vouch for `path` as it is now. `purpose` says what it was made from."""
    with atomic_file(path.with_suffix(".seal"), durable=False) as partial:
        partial.write_bytes(_mark(path, purpose))


def is_sealed(path: Path, purpose: str = "") -> bool:
    try:
        return path.with_suffix(".seal").read_bytes() == _mark(path, purpose)
    except OSError:
        return False


def _mark(path: Path, purpose: str) -> bytes:
    return f"{checksum(path)} {purpose}".encode()
