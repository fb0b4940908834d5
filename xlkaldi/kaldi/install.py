"""Installs conda-forge's Kaldi into a private prefix. The loader runs this as a program."""

import asyncio
import shutil
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

import rattler
from rattler import exceptions

from xlkaldi.kaldi.cxx_abi import relax_cxx_requirement
from xlkaldi.kaldi.integrity import record_libraries
from xlkaldi.kaldi.prefix import KALPY_VERSION, PYTHON_VERSION, TESTED_PYTHONS, channel, conda_platform
from xlkaldi.runtime.errors import SetupError
from xlkaldi.runtime.files import sync_tree
from xlkaldi.runtime.locks import lock_file

WANTED = {"kaldi": "==5.5.1172 cpu*", "kalpy": f"=={KALPY_VERSION}", "pynini": "==2.1.7"}

# The running environment supplies Python and numpy; the others serve wrappers that xlkaldi never imports.
LEFT_OUT = {"python", "python_abi", "numpy", "librosa", "praatio", "pyyaml", "graphviz"}

FETCH_ERRORS = (
    exceptions.GatewayError,
    exceptions.InstallerError,
    exceptions.InvalidChannelError,
    exceptions.IoError,
    exceptions.TransactionError,
)

# Neural networks, speaker recognition and keyword search: a third of the programs' size, and of no use with GMMs.
UNUSED_PROGRAMS = ("*nnet*", "chain-*", "rnnlm-*", "online*", "ivector-*", "kws-*")


def install(prefix: Path) -> None:
    """Make `prefix`, which appears whole or not at all. A second caller waits for the first."""
    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        lock = Path(f"{prefix}.lock")
        with ExitStack() as stack:
            try:
                stack.enter_context(lock_file(lock, wait=False))
            except BlockingIOError:
                _tell("Waiting for another process to install Kaldi")
                stack.enter_context(lock_file(lock))
            if not prefix.is_dir():
                _build(prefix)
    except OSError as error:
        raise SetupError(
            f"Cannot install Kaldi in {prefix.parent}: {error.strerror or error}. "
            "Set XLKALDI_CACHE to a folder that you can write to, with 1 GB free."
        ) from error


def _build(prefix: Path) -> None:
    _tell(f"Installing Kaldi, once, in {prefix}")
    # Downloads stay here after an interruption, so the next attempt goes on from them.
    workspace = Path(f"{prefix}.partial")
    staged = workspace / "prefix"
    shutil.rmtree(staged, ignore_errors=True)
    try:
        asyncio.run(_fetch(staged, workspace))
    except exceptions.SolverError as error:
        raise SetupError(
            f"{channel()} offers no Kaldi for Python {PYTHON_VERSION} on {conda_platform()}. "
            f"Use Python {TESTED_PYTHONS} on Linux x86_64, where xlkaldi is tested."
        ) from error
    except FETCH_ERRORS as error:
        raise SetupError(
            f"Cannot fetch Kaldi from {channel()}: {_gist(error)}. Check the network and the free disk space, "
            "or set XLKALDI_CHANNEL to a mirror of conda-forge. With no network, run "
            f"`python -m xlkaldi.kaldi.native` on a machine like this one, and copy its folder to {prefix}."
        ) from error
    shutil.rmtree(staged / "include", ignore_errors=True)
    for pattern in UNUSED_PROGRAMS:
        for program in staged.glob(f"bin/{pattern}"):
            program.unlink()
    for library in staged.glob("lib/**/*.so*"):
        if not library.is_symlink() and library.is_file():
            relax_cxx_requirement(library)
    record_libraries(staged)
    sync_tree(staged)
    staged.rename(prefix)
    shutil.rmtree(workspace, ignore_errors=True)
    _tell("Kaldi is installed")


async def _fetch(staged: Path, workspace: Path) -> None:
    client = rattler.Client.default_client()
    solution = await rattler.solve(
        [channel()],
        [f"{name} {version}" for name, version in WANTED.items()],
        constraints=[f"python_abi {PYTHON_VERSION}.* *_cp{PYTHON_VERSION.replace('.', '')}"],
        gateway=rattler.Gateway(cache_dir=workspace / "index", client=client),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    records = needed_records(solution)
    _tell(f"Downloading {len(records)} packages, {sum(record.size or 0 for record in records) / 1e6:.0f} MB")
    await rattler.install(records, staged, cache_dir=workspace / "packages", client=client, execute_link_scripts=False)


def needed_records(solution: list[rattler.RepoDataRecord]) -> list[rattler.RepoDataRecord]:
    """The wanted packages and what they depend on, without what only `LEFT_OUT` needs."""
    unvisited = {record.name.normalized: record for record in solution if record.name.normalized not in LEFT_OUT}
    needed = []
    names = list(WANTED)
    while names:
        if record := unvisited.pop(names.pop(), None):
            needed.append(record)
            names += [dependency.split()[0] for dependency in record.depends]
    return needed


def _gist(error: Exception) -> str:
    return " ".join(str(error).split())[:300].rstrip(".")


def _tell(news: str) -> None:
    print(news, file=sys.stderr, flush=True)


def main() -> None:
    """Install into the prefix given as the argument. Standard output carries the reason for a failure."""
    # Dying at once is safe: the system frees the lock, and the prefix is not in place yet.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        install(Path(sys.argv[1]))
    except SetupError as error:
        print(error)
        sys.exit(1)


if __name__ == "__main__":
    main()
