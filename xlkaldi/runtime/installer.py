"""Installs Kaldi or PyTorch from conda-forge into its prefix. `Software.install` runs this as a program."""

import asyncio
import compileall
import json
import shutil
import signal
import struct
import sys
from contextlib import ExitStack
from pathlib import Path

import rattler
from rattler import exceptions

from xlkaldi.runtime.errors import SetupError
from xlkaldi.runtime.files import atomic_file, sync_tree
from xlkaldi.runtime.locks import lock_file
from xlkaldi.runtime.prefixes import (
    PYTHON_VERSION,
    SOFTWARE,
    TESTED_PYTHONS,
    Software,
    channel,
    conda_platform,
    record_libraries,
    site_packages,
)

FROM_THE_ENVIRONMENT = ("python", "cpython", "python_abi", "numpy")

FETCH_ERRORS = (
    exceptions.GatewayError,
    exceptions.InstallerError,
    exceptions.InvalidChannelError,
    exceptions.IoError,
    exceptions.TransactionError,
)

NEW_VERSION, OLD_VERSION = b"CXXABI_1.3.15", b"GLIBCXX_3.4"
NEW_SYMBOL, OLD_SYMBOL = b"__cxa_call_terminate", b"_ZSt9terminatev"

ELF64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
SECTION_TABLE = struct.Struct("<40xQ10xHH")  # offset, entry size, entries
SECTION = struct.Struct("<4xI16xQQI")  # type, offset, size, linked section
VERSIONS_NEEDED = 0x6FFFFFFE


def install(software: Software) -> None:
    """Make the prefix, which appears whole or not at all. A second caller waits for the first."""
    prefix = software.prefix
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        lock = Path(f"{prefix}.lock")
        with ExitStack() as stack:
            try:
                stack.enter_context(lock_file(lock, wait=False))
            except BlockingIOError:
                _tell(f"Waiting for another process to install {software.name}")
                stack.enter_context(lock_file(lock))
            if not prefix.is_dir():
                _build(software)
    except OSError as error:
        raise SetupError(
            f"Cannot install {software.name} in {prefix.parent}: {error.strerror or error}. "
            "Set XLKALDI_CACHE to a folder that you can write to, with 2 GB free."
        ) from error


def _build(software: Software) -> None:
    name, prefix = software.name, software.prefix
    _tell(f"Installing {name}, once, in {prefix}")
    # Downloads stay here after an interruption, so the next attempt goes on from them.
    workspace = Path(f"{prefix}.partial")
    staged = workspace / "prefix"
    shutil.rmtree(staged, ignore_errors=True)
    try:
        asyncio.run(_fetch(software, staged, workspace))
    except exceptions.SolverError as error:
        raise SetupError(
            f"{channel()} offers no {name} for Python {PYTHON_VERSION} on {conda_platform()}. "
            f"Use Python {TESTED_PYTHONS} on Linux x86_64, where xlkaldi is tested."
        ) from error
    except FETCH_ERRORS as error:
        raise SetupError(
            f"Cannot fetch {name} from {channel()}: {_gist(error)}. Check the network and the free disk space, "
            "or set XLKALDI_CHANNEL to a mirror of conda-forge. With no network, run "
            f"`xlkaldi doctor --install` on a machine like this one, and copy its folder to {prefix}."
        ) from error
    shutil.rmtree(staged / "include", ignore_errors=True)
    for pattern in software.unused_files:
        for file in staged.glob(pattern):
            file.unlink()
    for library in staged.glob("lib/**/*.so*"):
        if not library.is_symlink() and library.is_file():
            patch_library(library, software.unshared_libraries)
    for shared in software.unshared_libraries:
        if (staged / "lib" / shared).exists():
            (staged / "lib" / _unshared_name(shared)).symlink_to(shared)
    # The packages' own bytecode is out of date, and the cache may be read-only later.
    compileall.compile_dir(site_packages(staged), quiet=2)
    record_libraries(staged)
    sync_tree(staged)
    staged.rename(prefix)
    shutil.rmtree(workspace, ignore_errors=True)
    _tell(f"{name} is installed")


async def _fetch(software: Software, staged: Path, workspace: Path) -> None:
    client = rattler.Client.default_client()
    solution = await rattler.solve(
        [channel()],
        software.packages,
        constraints=[f"python_abi {PYTHON_VERSION}.* *_cp{PYTHON_VERSION.replace('.', '')}"],
        gateway=rattler.Gateway(cache_dir=workspace / "index", client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    records = needed_records(software, solution)
    # rattler finds the place for packages of pure Python only by installing Python with them.
    if any(record.noarch.python for record in records):
        records += [record for record in solution if record.name.normalized == "python"]
    _tell(f"Downloading {len(records)} packages, {sum(record.size or 0 for record in records) / 1e6:.0f} MB")
    await rattler.install(records, staged, cache_dir=workspace / "packages", client=client, execute_link_scripts=False)
    for record in staged.glob(f"conda-meta/python-{PYTHON_VERSION}.*.json"):
        for file in json.loads(record.read_bytes())["files"]:
            (staged / file).unlink(missing_ok=True)
        record.unlink()


def needed_records(software: Software, solution: list[rattler.RepoDataRecord]) -> list[rattler.RepoDataRecord]:
    """The wanted packages and what they depend on, without what only those left out need."""
    left_out = (*FROM_THE_ENVIRONMENT, *software.left_out)
    unvisited = {record.name.normalized: record for record in solution if record.name.normalized not in left_out}
    needed = []
    names = [package.split()[0] for package in software.packages]
    while names:
        if record := unvisited.pop(names.pop(), None):
            needed.append(record)
            names += [dependency.split()[0] for dependency in record.depends]
    return needed


def patch_library(library: Path, unshared: tuple[str, ...]) -> None:
    """Rewrite what `library` imports, so that it works whatever the process loaded before it.

    A process holds one libstdc++, and importing PyPI's numpy picks the system's. The packages are built with GCC 14,
    yet use only one function that GCC 12's library lacks: `__cxa_call_terminate`, which aborts when an exception leaves
    a `noexcept` function. Older compilers call `std::terminate` there, so the import is pointed at that.

    A process also holds one library of each name, so those that are `unshared` are imported by other names.
    """
    original = library.read_bytes()
    if not original.startswith(ELF64_LITTLE_ENDIAN):
        return
    image = bytearray(original)
    table, entry_size, entries = SECTION_TABLE.unpack_from(image)
    sections = [SECTION.unpack_from(image, table + index * entry_size) for index in range(entries)]
    for kind, offset, size, link in sections:
        needs = slice(offset, offset + size)
        if kind != VERSIONS_NEEDED:
            continue
        renamed = [(name.encode(), _unshared_name(name).encode()) for name in unshared]
        if _version_hash(NEW_VERSION) in image[needs]:
            image[needs] = image[needs].replace(_version_hash(NEW_VERSION), _version_hash(OLD_VERSION))
            renamed += [(NEW_VERSION, OLD_VERSION), (NEW_SYMBOL, OLD_SYMBOL)]
        _, offset, size, _ = sections[link]
        names = slice(offset, offset + size)
        for before, after in renamed:
            image[names] = image[names].replace(before + b"\0", after.ljust(len(before) + 1, b"\0"))
    if image != original:
        # A new file, since the old one is a hard link into the downloaded package.
        with atomic_file(library) as partial:
            partial.write_bytes(image)
            shutil.copymode(library, partial)


def _unshared_name(library: str) -> str:
    """As long as the name that it overwrites."""
    return library.replace("lib", "xlk", 1)


def _version_hash(name: bytes) -> bytes:
    """The System V hash that ELF stores beside a version's name."""
    value = 0
    for byte in name:
        value = (value << 4) + byte
        value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF
    return struct.pack("<I", value)


def _gist(error: Exception) -> str:
    return " ".join(str(error).split())[:300].rstrip(".")


def _tell(news: str) -> None:
    print(news, file=sys.stderr, flush=True)


def main() -> None:
    """Install the software that the argument names. Standard output carries the reason for a failure."""
    # Dying at once is safe: the system frees the lock, and the prefix is not in place yet.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        install(SOFTWARE[sys.argv[1]])
    except SetupError as error:
        print(error)
        sys.exit(1)


if __name__ == "__main__":
    main()
