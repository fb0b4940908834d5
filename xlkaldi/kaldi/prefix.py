"""Where Kaldi is, or would be, for the running Python. Nothing here installs or loads it."""

import os
import platform
import sys
import sysconfig
from pathlib import Path

from xlkaldi.runtime.errors import SetupError
from xlkaldi.runtime.files import cache_folder

KALPY_VERSION = "0.9.0"
PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
TESTED_PYTHONS = "3.10, 3.11 or 3.13"
FIRST_PYTHON_WITHOUT_KALPY = 3, 15

CONDA_PLATFORMS = {
    ("Linux", "x86_64"): "linux-64",
    ("Darwin", "x86_64"): "osx-64",
    ("Darwin", "arm64"): "osx-arm64",
}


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


def private_prefix() -> Path:
    """xlkaldi's own copy of Kaldi. The folder exists only once it is complete."""
    return cache_folder() / "kaldi" / f"kalpy-{KALPY_VERSION}-py{PYTHON_VERSION}-{conda_platform()}"


def site_packages(prefix: Path) -> Path:
    return prefix / "lib" / f"python{PYTHON_VERSION}" / "site-packages"


def installed_versions(prefix: Path) -> dict[str, str]:
    """The version of each conda package in `prefix`, from records named NAME-VERSION-BUILD.json."""
    records = (path.stem.rsplit("-", 2) for path in prefix.glob("conda-meta/*-*-*.json"))
    return {name: version for name, version, _build in records}


def channel() -> str:
    """Where the packages come from: conda-forge, or the mirror of it in `$XLKALDI_CHANNEL`."""
    return os.environ.get("XLKALDI_CHANNEL") or "conda-forge"
