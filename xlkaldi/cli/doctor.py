"""The `doctor` command."""

from typing import Annotated

from typer import Option

Install = Annotated[bool, Option("--install", help="First install Kaldi and PyTorch, if they are missing.")]


def doctor(install: Install = False) -> None:
    """Show what xlkaldi finds on this machine, and whether Kaldi and PyTorch load."""
    import os
    import platform
    import sys
    from importlib.metadata import version

    from xlkaldi.features.encoders.hub import describe_downloads
    from xlkaldi.kaldi import loader
    from xlkaldi.runtime.files import cache_folder
    from xlkaldi.runtime.prefixes import (
        KALDI,
        PYTORCH,
        channel,
        conda_prefix,
        installed_versions,
        load_pytorch,
        own_pytorch,
    )

    def show(name: str, finding: object) -> None:
        print(f"{name:<10}{finding}", flush=True)

    show("xlkaldi", version("xlkaldi"))
    show("Python", f"{platform.python_version()} ({sys.executable})")
    show("system", f"{platform.platform()}, {os.cpu_count()} cores")
    libraries = "numpy", "scipy", "pandas", "soundfile", "av", "onnxruntime"
    show("libraries", ", ".join(f"{name} {version(name)}" for name in libraries))
    show("cache", cache_folder())
    for encoder in describe_downloads() or ["none downloaded; the first use of one downloads it"]:
        show("encoder", encoder)
    # Real work imports numpy first, which settles the C++ library that the others must run on.
    import numpy  # noqa: F401

    missing = f"not installed; its first use installs it from {channel()} in"
    if install or conda_prefix() or KALDI.is_installed:
        prefix = loader.kaldi_prefix()
        show("Kaldi", f"{prefix} ({'this conda environment' if conda_prefix() else 'installed by xlkaldi'})")
        found, names = installed_versions(prefix), ("kaldi", "kalpy", "openfst", "pynini")
        show("packages", ", ".join(f"{name} {found.get(name, 'missing')}" for name in names))
        show("programs", loader.programs_folder())
        loader.load_modules()
        show("status", "Kaldi loads")
    else:
        show("Kaldi", f"{missing} {KALDI.prefix}")
    if (own := own_pytorch()) or install or PYTORCH.is_installed:
        place = f"{own} (your own)" if own else f"{PYTORCH.prefix} (installed by xlkaldi)"
        show("PyTorch", f"{load_pytorch().__version__} loads from {place}")
    else:
        show("PyTorch", f"{missing} {PYTORCH.prefix}")
