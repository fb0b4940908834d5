"""Finds Kaldi, has it installed if it is missing, and imports it."""

import importlib
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from xlkaldi.kaldi.integrity import damaged_library
from xlkaldi.kaldi.prefix import conda_prefix, private_prefix, site_packages
from xlkaldi.runtime.errors import SetupError


def kaldi_prefix() -> Path:
    """The folder above Kaldi's `bin` and `lib`. The first call on a machine installs Kaldi."""
    prefix = conda_prefix() or private_prefix()
    if not os.path.isdir(prefix):  # noqa: PTH112  (Path.is_dir raises on a cache that cannot be read)
        _run_installer(prefix)
    return prefix


def programs_folder() -> Path:
    """The folder of Kaldi's and OpenFst's programs, such as `gmm-latgen-faster` and `fstinfo`."""
    return kaldi_prefix() / "bin"


def load_modules() -> tuple[Any, Any]:
    """Import `_kalpy` and `pywrapfst`. Afterwards `import pynini` gives the build that matches them."""
    prefix = kaldi_prefix()
    if damaged := damaged_library(prefix):
        raise SetupError(f"Kaldi in {prefix} is damaged: {damaged.name} is not as installed. {_remedy(prefix, '')}.")
    packages = str(site_packages(prefix))
    if not conda_prefix() and packages not in sys.path:
        # First, because PyPI's pynini is built on another OpenFst.
        sys.path.insert(0, packages)
    try:
        return importlib.import_module("_kalpy"), importlib.import_module("pywrapfst")
    except ImportError as error:
        raise SetupError(f"Kaldi in {prefix} does not load: {error}. {_remedy(prefix, str(error))}.") from error


def _remedy(prefix: Path, failure: str) -> str:
    if "GLIBCXX_" in failure or "CXXABI_" in failure:
        return f"This system's C++ library is too old for it; run `export LD_PRELOAD={prefix}/lib/libstdc++.so.6`"
    if conda_prefix():
        return "Reinstall kaldi, kalpy and pynini there from conda-forge"
    return "Delete that folder, and xlkaldi installs it again"


def _run_installer(prefix: Path) -> None:
    # A process of its own keeps rattler's threads and event loop out of the caller, which may fork or be a notebook.
    installer = subprocess.run(
        [sys.executable, "-m", "xlkaldi.kaldi.install", str(prefix)],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        stdout=subprocess.PIPE,
        text=True,
    )
    if not os.path.isdir(prefix):  # noqa: PTH112
        stopped = f"The installation of Kaldi in {prefix} stopped with status {installer.returncode}"
        raise SetupError(installer.stdout.strip() or f"{stopped}. Check the free disk space, and try again.")
