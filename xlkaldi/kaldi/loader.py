"""Finds Kaldi, in the running conda environment or in xlkaldi's own prefix, and imports it."""

from pathlib import Path
from typing import Any

from xlkaldi.runtime.prefixes import KALDI, conda_prefix


def kaldi_prefix() -> Path:
    """The folder above Kaldi's `bin` and `lib`. The first call on a machine installs Kaldi."""
    return conda_prefix() or KALDI.install()


def programs_folder() -> Path:
    """The folder of Kaldi's and OpenFst's programs, such as `gmm-latgen-faster` and `fstinfo`."""
    return kaldi_prefix() / "bin"


def load_modules() -> tuple[Any, Any]:
    """Import `_kalpy` and `pywrapfst`. Afterwards `import pynini` gives the build that matches them."""
    return _load("_kalpy"), _load("pywrapfst")


def _load(module: str) -> Any:
    if prefix := conda_prefix():
        return KALDI.import_from(prefix, module, "Reinstall kaldi, kalpy and pynini there from conda-forge")
    return KALDI.import_module(module, shadow=True)  # PyPI's pynini is built on another OpenFst
