"""Kaldi and PyTorch come from conda-forge, each in a prefix of its own in the cache. This finds and imports them."""

import importlib
import os
import platform
import subprocess
import sys
import sysconfig
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from xlkaldi.runtime.errors import SetupError
from xlkaldi.runtime.files import atomic_file, cache_folder
from xlkaldi.runtime.folders import JSON_DAMAGE, checksum, read_sealed, write_sealed

KALPY_VERSION = "0.9.0"
# 2.13 calls a function that GCC 12's C++ library lacks, and so can't be imported after numpy on Debian 12.
PYTORCH_VERSION = "2.10.0"
PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
TESTED_PYTHONS = "3.10, 3.11 or 3.13"
FIRST_PYTHON_WITHOUT_KALPY = 3, 15
LIBRARY_RECORD = "libraries.json"

CONDA_PLATFORMS = {
    ("Linux", "x86_64"): "linux-64",
    ("Darwin", "x86_64"): "osx-64",
    ("Darwin", "arm64"): "osx-arm64",
}


@dataclass(frozen=True)
class Software:
    """Conda packages that are installed together."""

    name: str
    release: str  # names the prefix, so another release is installed beside this one
    packages: tuple[str, ...]  # in conda's notation, "NAME VERSION BUILD"
    left_out: tuple[str, ...]  # dependencies that xlkaldi never uses
    unused_files: tuple[str, ...]  # patterns
    unshared_libraries: tuple[str, ...] = ()  # which another prefix has too, in another build

    @property
    def home(self) -> Path:
        """The folder of its prefixes."""
        return cache_folder() / self.name.lower()

    @property
    def prefix(self) -> Path:
        """xlkaldi's own copy. The folder exists only once it is complete."""
        return self.home / f"{self.release}-py{PYTHON_VERSION}-{conda_platform()}"

    @property
    def is_installed(self) -> bool:
        return os.path.isdir(self.prefix)  # noqa: PTH112  (Path.is_dir raises on a cache that cannot be read)

    def install(self) -> Path:
        """The prefix, which the first call on a machine makes."""
        if not self.is_installed:
            _run_installer(self)
        return self.prefix

    def import_module(self, module: str, *, shadow: bool) -> ModuleType:
        """With `shadow`, the prefix's Python packages come before the environment's, and otherwise after them."""
        prefix, remedy = self.install(), "Delete that folder, and xlkaldi installs it again"
        if (packages := str(site_packages(prefix))) not in sys.path:
            if damaged := damaged_library(prefix):
                raise SetupError(f"{self.name} in {prefix} is damaged: {damaged.name} is not as installed. {remedy}.")
            sys.path.insert(0 if shadow else len(sys.path), packages)
        return self.import_from(prefix, module, remedy)

    def import_from(self, prefix: Path, module: str, remedy: str) -> ModuleType:
        """Import a module of a copy that is on the path already."""
        try:
            return importlib.import_module(module)
        except (ImportError, OSError) as error:
            library = prefix / "lib/libstdc++.so.6"
            if library.exists() and ("GLIBCXX_" in str(error) or "CXXABI_" in str(error)):
                remedy = f"This system's C++ library is too old for it; run `export LD_PRELOAD={library}`"
            raise SetupError(f"{self.name} in {prefix} does not load: {error}. {remedy}.") from error


KALDI = Software(
    "Kaldi",
    f"kalpy-{KALPY_VERSION}",
    packages=("kaldi ==5.5.1172 cpu*", f"kalpy =={KALPY_VERSION}", "pynini ==2.1.7"),
    left_out=("librosa", "praatio", "pyyaml", "graphviz"),
    # Neural networks, speaker recognition and keyword search: a third of the programs' size.
    unused_files=("bin/*nnet*", "bin/chain-*", "bin/rnnlm-*", "bin/online*", "bin/ivector-*", "bin/kws-*"),
)
PYTORCH = Software(
    "PyTorch",
    f"pytorch-{PYTORCH_VERSION}",
    packages=(f"pytorch =={PYTORCH_VERSION} cpu_generic*", "libblas * *openblas"),
    left_out=("gmpy2", "optree", "pybind11", "setuptools"),
    unused_files=("lib/*.a", "lib/libarcher*", "lib/libompd.so", "lib/**/tests/**/*.py"),
    # Its OpenBLAS runs on OpenMP, and so obeys `torch.set_num_threads`. Kaldi's has threads of its own.
    unshared_libraries=("libblas.so.3", "libcblas.so.3", "liblapack.so.3", "libgomp.so.1"),
)
SOFTWARE = {each.name: each for each in (KALDI, PYTORCH)}


def conda_platform() -> str:
    """conda's name for this machine. Raises `SetupError` if its packages cannot load into this Python."""
    system, machine = platform.system(), platform.machine()
    if system == "Windows":
        raise SetupError("xlkaldi cannot install Kaldi on Windows. Run `wsl --install`, and use xlkaldi inside WSL.")
    if (system, machine) not in CONDA_PLATFORMS:
        raise SetupError(f"{system} {machine} is not supported: Kaldi's bindings lack a build. Use Linux on x86_64.")
    if sys.version_info[:2] >= FIRST_PYTHON_WITHOUT_KALPY:
        python = f"Python {sys.version_info[0]}.{sys.version_info[1]}"
        raise SetupError(f"{python} is not supported: Kaldi's bindings lack a build. Use Python {TESTED_PYTHONS}.")
    if system == "Linux" and platform.libc_ver()[0] != "glibc":
        raise SetupError("Kaldi's packages need glibc, which this Linux lacks. Use Debian, Ubuntu or the like.")
    if sys.implementation.name != "cpython" or sysconfig.get_config_var("Py_GIL_DISABLED"):
        raise SetupError(f"Kaldi's bindings need the standard build of CPython. Use CPython {TESTED_PYTHONS}.")
    return CONDA_PLATFORMS[system, machine]


def conda_prefix() -> Path | None:
    """The running conda environment, if it holds the bindings that xlkaldi is written for."""
    prefix = Path(sys.prefix)
    return prefix if installed_versions(prefix).get("kalpy") == KALPY_VERSION else None


def own_pytorch() -> Path | None:
    """The folder of the `torch` that the user installed, if there is one."""
    found = find_spec("torch")
    if not found or not found.origin:  # any folder named torch is found, with no origin
        return None
    folder = Path(found.origin).parent
    return None if folder.resolve().is_relative_to(PYTORCH.home.resolve()) else folder


def load_pytorch() -> ModuleType:
    """The user's `torch`, or else xlkaldi's, which the first call on a machine installs."""
    if folder := own_pytorch():
        return PYTORCH.import_from(folder, "torch", "Repair it, or uninstall it so that xlkaldi installs its own")
    return PYTORCH.import_module("torch", shadow=False)


def site_packages(prefix: Path) -> Path:
    return prefix / "lib" / f"python{PYTHON_VERSION}" / "site-packages"


def installed_versions(prefix: Path) -> dict[str, str]:
    """The version of each conda package in `prefix`, from records named NAME-VERSION-BUILD.json."""
    records = (path.stem.rsplit("-", 2) for path in prefix.glob("conda-meta/*-*-*.json"))
    return {name: version for name, version, _build in records}


def channel() -> str:
    """Where the packages come from: conda-forge, or the mirror of it in `$XLKALDI_CHANNEL`."""
    return os.environ.get("XLKALDI_CHANNEL") or "conda-forge"


def _run_installer(software: Software) -> None:
    # A process of its own keeps rattler's threads and event loop out of the caller, which may fork or be a notebook.
    installer = subprocess.run(
        [sys.executable, "-m", "xlkaldi.runtime.installer", software.name],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        stdout=subprocess.PIPE,
        text=True,
    )
    if not software.is_installed:
        stopped = f"The installation of {software.name} in {software.prefix} stopped with status {installer.returncode}"
        raise SetupError(installer.stdout.strip() or f"{stopped}. Check the free disk space, and try again.")


def record_libraries(prefix: Path) -> None:
    """Note what is installed, since loading a library that is cut short or damaged would crash the process."""
    files = [path for path in prefix.glob("lib/**/*") if path.is_file() and not path.is_symlink()]
    loaded = [path for path in files if {".so", ".dylib", ".py"} & set(path.suffixes)]
    entries = {str(path.relative_to(prefix)): [_stamp(path), checksum(path)] for path in loaded}
    write_sealed(prefix / LIBRARY_RECORD, entries)


def damaged_library(prefix: Path) -> Path | None:
    """Reading all would slow every command, so a file is read only if its size or date has changed."""
    try:
        entries = read_sealed(prefix / LIBRARY_RECORD)
    except JSON_DAMAGE:
        return None  # nothing is known against them
    current = {}
    for name, (stamp, digest) in entries.items():
        path = prefix / name
        if not path.is_file() or (_stamp(path) != stamp and checksum(path) != digest):
            return path
        current[name] = [_stamp(path), digest]
    if current != entries:  # as after copying
        with suppress(OSError), atomic_file(prefix / LIBRARY_RECORD) as partial:
            write_sealed(partial, current)
    return None


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]
