"""The `doctor` command."""


def doctor() -> None:
    """Show what xlkaldi finds on this machine, and whether Kaldi loads. Installs nothing."""
    import os
    import platform
    import sys
    from importlib.metadata import version

    from xlkaldi.features.encoders.hub import describe_downloads
    from xlkaldi.kaldi import loader
    from xlkaldi.kaldi.prefix import channel, conda_prefix, installed_versions, private_prefix
    from xlkaldi.runtime.files import cache_folder

    def show(name: str, finding: object) -> None:
        print(f"{name:<10}{finding}", flush=True)

    show("xlkaldi", version("xlkaldi"))
    show("Python", f"{platform.python_version()} ({sys.executable})")
    show("system", f"{platform.platform()}, {os.cpu_count()} cores")
    libraries = "numpy", "scipy", "soundfile", "av", "onnxruntime"
    show("libraries", ", ".join(f"{name} {version(name)}" for name in libraries))
    show("cache", cache_folder())
    for encoder in describe_downloads() or ["none downloaded; the first use of one downloads it"]:
        show("encoder", encoder)
    prefix = conda_prefix() or private_prefix()
    if not os.path.isdir(prefix):  # noqa: PTH112  (Path.is_dir raises on a cache that cannot be read)
        show("Kaldi", f"not installed; its first use installs it from {channel()} in {prefix}")
        return
    show("Kaldi", f"{prefix} ({'this conda environment' if conda_prefix() else 'installed by xlkaldi'})")
    found = installed_versions(prefix)
    show(
        "packages",
        ", ".join(f"{name} {found.get(name, 'missing')}" for name in ("kaldi", "kalpy", "openfst", "pynini")),
    )
    show("programs", loader.programs_folder())
    # Real work imports numpy first, which settles the C++ library that Kaldi must run on.
    import numpy  # noqa: F401

    loader.load_modules()
    show("status", "Kaldi loads")
