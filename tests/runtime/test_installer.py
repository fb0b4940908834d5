"""The installer, against a local channel of tiny stand-ins for the real packages."""

import functools
import hashlib
import http.server
import io
import json
import os
import signal
import subprocess
import sys
import tarfile
import threading

import pytest

from xlkaldi.kaldi import loader
from xlkaldi.runtime import prefixes
from xlkaldi.runtime.errors import SetupError
from xlkaldi.runtime.prefixes import KALDI, PYTHON_VERSION, PYTORCH, PYTORCH_VERSION, conda_platform, installed_versions

SITE = f"lib/python{PYTHON_VERSION}/site-packages"
USE_KALDI = [sys.executable, "-c", "from xlkaldi.kaldi.native import *; print(kalpy.NAME, pywrapfst.NAME)"]
USE_TORCH = [sys.executable, "-c", "from xlkaldi.runtime.pytorch import *; print(torch.NAME)"]


def publish(channel, python=PYTHON_VERSION):
    subdir = channel / conda_platform()
    subdir.mkdir(parents=True, exist_ok=True)
    records = {}
    for name, version, build, depends, path in [
        ("kaldi", "5.5.1172", "cpu_0", ["openfst 1.8.4"], "bin/cpu-program"),
        ("kaldi", "5.5.1172", "cuda_0", [], "bin/cuda-program"),
        ("kalpy", "0.9.0", "0", ["kaldi", "librosa", f"python_abi {python}.*"], f"{SITE}/_kalpy.py"),
        ("pynini", "2.1.7", "0", ["openfst"], f"{SITE}/pywrapfst.py"),
        ("openfst", "1.8.4", "0", [], "lib/libfst.so"),
        ("librosa", "1", "0", ["numba"], "librosa"),
        ("numba", "1", "0", [], "numba"),
        ("pytorch", PYTORCH_VERSION, "cpu_generic_0", ["sympy", "pybind11", "python"], f"{SITE}/torch/__init__.py"),
        ("pytorch", PYTORCH_VERSION, "cuda_0", [], "lib/libcuda.so"),
        ("libblas", "3", "0_openblas", [], "lib/libblas.so.3"),
        ("libblas", "3", "1_blis", [], "lib/libblis.so"),
        ("sympy", "1", "0", ["python"], "site-packages/sympy.py"),
        ("pybind11", "1", "0", [], "pybind11"),
        ("python", f"{python}.0", "0", [], "bin/python"),
        ("python_abi", python, f"0_cp{python.replace('.', '')}", [], "abi"),
    ]:
        index = {"name": name, "version": version, "build": build, "build_number": 0, "depends": depends}
        index |= {"noarch": "python"} if path.startswith("site-packages") else {}
        paths = {"paths_version": 1, "paths": [{"_path": path, "path_type": "hardlink"}]}
        files = {
            path: f"NAME = {name!r}; __version__ = {version!r}",
            "info/index.json": json.dumps(index),
            "info/paths.json": json.dumps(paths),
        }
        archive = subdir / f"{name}-{version}-{build}.tar.bz2"
        with tarfile.open(archive, "w:bz2") as tar:
            for file, text in files.items():
                member = tarfile.TarInfo(file)
                member.size = len(text)
                tar.addfile(member, io.BytesIO(text.encode()))
        digest = hashlib.sha256(archive.read_bytes()).hexdigest()
        records[archive.name] = {**index, "subdir": subdir.name, "sha256": digest, "size": archive.stat().st_size}
    (subdir / "repodata.json").write_text(json.dumps({"packages": records}))
    (channel / "noarch").mkdir(exist_ok=True)
    (channel / "noarch" / "repodata.json").write_text('{"packages": {}}')


@pytest.fixture
def channel(tmp_path, monkeypatch):
    """An empty cache, and a channel to publish to."""
    if prefixes.conda_prefix():
        pytest.skip("this conda environment has Kaldi, so nothing is installed")
    monkeypatch.setenv("XLKALDI_CACHE", str(tmp_path / "my cache"))
    monkeypatch.setenv("XLKALDI_CHANNEL", str(tmp_path / "channel"))
    return tmp_path / "channel"


def test_only_the_cpu_build_and_what_it_needs_are_installed(channel):
    publish(channel)
    assert [path.name for path in loader.programs_folder().iterdir()] == ["cpu-program"]
    assert set(installed_versions(KALDI.prefix)) == {"kaldi", "kalpy", "pynini", "openfst"}
    assert not list(KALDI.prefix.parent.glob("*.partial"))


def test_simultaneous_first_uses_install_once(channel):
    publish(channel)
    users = [subprocess.Popen(USE_KALDI, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) for _ in range(3)]
    outputs, notices = zip(*(user.communicate() for user in users), strict=True)
    assert outputs == ("kalpy pynini\n",) * 3
    assert "".join(notices).count("Installing Kaldi") == 1


@pytest.mark.parametrize("interruption", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_installation_is_not_used_and_the_next_succeeds(channel, monkeypatch, interruption):
    publish(channel)
    downloading, interrupted = threading.Event(), threading.Event()

    class Stalling(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if "kalpy-" in self.path and not interrupted.is_set():
                downloading.set()
                interrupted.wait()
            else:
                super().do_GET()

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Stalling, directory=channel))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setenv("XLKALDI_CHANNEL", f"http://127.0.0.1:{server.server_port}")
    try:
        user = subprocess.Popen(USE_KALDI, start_new_session=True)
        assert downloading.wait(60)
        os.killpg(user.pid, interruption)
        user.wait()
        interrupted.set()
        assert not KALDI.prefix.exists()
        assert subprocess.check_output(USE_KALDI, text=True) == "kalpy pynini\n"
    finally:
        interrupted.set()
        server.shutdown()
        server.server_close()


def test_a_copied_installation_works_without_a_channel(channel, tmp_path, monkeypatch):
    publish(channel)
    loader.kaldi_prefix()
    (tmp_path / "my cache").rename(tmp_path / "carried")
    monkeypatch.setenv("XLKALDI_CACHE", str(tmp_path / "carried"))
    channel.rename(tmp_path / "gone")
    assert subprocess.check_output(USE_KALDI, text=True) == "kalpy pynini\n"


def test_an_unreachable_channel_names_the_ways_round(channel):
    with pytest.raises(SetupError, match=r"Cannot fetch Kaldi from .*XLKALDI_CHANNEL.*copy its folder"):
        loader.kaldi_prefix()


def test_a_damaged_download_installs_nothing(channel):
    publish(channel)
    next(channel.glob("*/kalpy-*")).write_bytes(b"damaged")
    with pytest.raises(SetupError, match="Cannot fetch Kaldi"):
        loader.kaldi_prefix()
    assert not KALDI.prefix.exists()


def test_a_python_without_bindings_is_told_which_to_use(channel):
    publish(channel, python="3.1")
    with pytest.raises(SetupError, match=rf"no Kaldi for Python {PYTHON_VERSION} .*Use Python 3\.10"):
        loader.kaldi_prefix()


def test_a_cache_that_cannot_be_written_is_named(channel, tmp_path):
    (tmp_path / "my cache").write_text("a file")
    with pytest.raises(SetupError, match=r"my cache.*Set XLKALDI_CACHE"):
        loader.kaldi_prefix()


def test_a_broken_installation_says_how_to_replace_it(channel):
    KALDI.prefix.mkdir(parents=True)
    assert "Delete that folder" in subprocess.run(USE_KALDI, capture_output=True, text=True).stderr


def test_a_damaged_library_is_not_loaded_and_a_redated_one_is(channel):
    publish(channel)
    library = loader.kaldi_prefix() / "lib/libfst.so"
    whole = library.read_bytes()
    for content in (whole[:4], whole.swapcase()):
        library.write_bytes(content)
        with pytest.raises(SetupError, match=r"libfst\.so is not as installed\. Delete that folder"):
            loader.load_modules()
    library.write_bytes(whole)
    assert subprocess.check_output(USE_KALDI, text=True) == "kalpy pynini\n"


@pytest.mark.parametrize(("system", "advice"), [("Windows", "WSL"), ("FreeBSD", "Use Linux")])
def test_an_unsupported_system_is_told_what_to_use(channel, monkeypatch, system, advice):
    monkeypatch.setattr("platform.system", lambda: system)
    with pytest.raises(SetupError, match=advice):
        loader.kaldi_prefix()


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("platform.machine", lambda: "aarch64", "Linux aarch64 is not supported"),
        ("sys.version_info", (3, 15, 0), "Python 3.15 is not supported"),
        ("sys.version_info", (3, 16, 1), "Python 3.16 is not supported"),
    ],
)
def test_where_kalpy_has_no_build_no_installation_is_tried(channel, monkeypatch, name, value, message):
    with monkeypatch.context() as patch, pytest.raises(SetupError, match=message):
        patch.setattr(prefixes, "_run_installer", pytest.fail)
        patch.setattr(name, value)
        loader.kaldi_prefix()


def test_a_conda_environment_is_used_only_with_the_right_bindings(channel, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.prefix", str(tmp_path))
    (tmp_path / "conda-meta").mkdir()
    record = tmp_path / "conda-meta" / "kalpy-0.6.0-py_0.json"
    record.touch()
    assert prefixes.conda_prefix() is None
    record.rename(record.with_name("kalpy-0.9.0-py_0.json"))
    assert loader.programs_folder() == tmp_path / "bin"


def test_doctor_installs_nothing(channel, tmp_path, run_xlkaldi):
    publish(channel)
    assert "Kaldi     not installed" in run_xlkaldi("doctor").stdout
    assert not (tmp_path / "my cache").exists()


@pytest.fixture
def torchless(channel):
    if subprocess.run([sys.executable, "-c", "import torch"], capture_output=True).returncode == 0:
        pytest.skip("this environment has PyTorch, so none is installed")
    publish(channel)


def test_pytorch_comes_with_no_cuda_and_no_python_and_then_needs_no_channel(torchless, channel, tmp_path):
    (tmp_path / "torch").mkdir()  # a folder of that name is no PyTorch
    assert subprocess.check_output(USE_TORCH, text=True, cwd=tmp_path) == "pytorch\n"
    assert set(installed_versions(PYTORCH.prefix)) == {"pytorch", "libblas", "sympy"}
    assert (PYTORCH.prefix / SITE / "sympy.py").exists() and (PYTORCH.prefix / "lib/libblas.so.3").exists()
    assert not (PYTORCH.prefix / "bin/python").exists() and not KALDI.is_installed
    channel.rename(tmp_path / "gone")
    assert subprocess.check_output(USE_TORCH, text=True) == "pytorch\n"


def test_the_users_packages_come_before_those_that_pytorch_brings(torchless, tmp_path):
    (tmp_path / "sympy.py").write_text("NAME = 'mine'")
    command = [sys.executable, "-c", "import xlkaldi.runtime.pytorch, sympy; print(sympy.NAME)"]
    assert subprocess.check_output(command, text=True, cwd=tmp_path) == "mine\n"


def test_the_users_pytorch_is_used_and_a_broken_one_is_named(channel, tmp_path):
    (tmp_path / "torch").mkdir()
    (tmp_path / "torch/__init__.py").write_text("NAME = 'mine'")
    assert subprocess.check_output(USE_TORCH, text=True, cwd=tmp_path) == "mine\n"
    (tmp_path / "torch/__init__.py").write_text("raise OSError('no libcudnn')")
    failure = subprocess.run(USE_TORCH, capture_output=True, text=True, cwd=tmp_path).stderr
    assert f"PyTorch in {tmp_path}/torch does not load: no libcudnn. Repair it" in failure
    assert not PYTORCH.is_installed


def test_doctor_installs_both_when_asked(torchless, run_xlkaldi):
    result = run_xlkaldi("doctor", "--install")
    assert "Kaldi loads" in result.stdout, result.stderr
    assert f"{PYTORCH_VERSION} loads from {PYTORCH.prefix} (installed by xlkaldi)" in result.stdout
