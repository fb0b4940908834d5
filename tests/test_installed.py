"""The package works as users install it: in a fresh environment, away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import xlkaldi as xk

pytestmark = pytest.mark.slow
CHECKOUT = Path(__file__).parents[1]


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def copy_of_checkout(folder):
    """Uncommitted work is tested too, and building leaves nothing in the checkout."""
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=CHECKOUT).split("\0"):
        if (CHECKOUT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(CHECKOUT / name, folder / name)
    return folder


def wheel(project):
    run(sys.executable, "-m", "build", cwd=project)
    return next((project / "dist").glob("*.whl"))


def git_url(project):
    identity = "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        run("git", *identity, *arguments, cwd=project)
    return f"git+{project.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_the_installed_command_ports_a_language(package, toy, toy_source_languages, tmp_path):
    project, programs = copy_of_checkout(tmp_path / "project"), tmp_path / "venv" / "bin"
    run(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    run(programs / "pip", "install", package(project), cwd=tmp_path)
    shutil.rmtree(project)

    def xlkaldi(*arguments):
        return run(programs / "xlkaldi", *arguments, cwd=tmp_path)

    splits, mfcc = toy.folder / "splits", ("--features", "mfcc")
    xlkaldi("source", "build", *(language.folder for language in toy_source_languages), "--out", "source", *mfcc)
    assert "WER" in xlkaldi("port", splits / "train.txt", "--source", "source", "--out", "model", *mfcc)
    lines = xlkaldi("transcribe", "model", splits / "test.txt").splitlines()
    heard = {key: words for key, *words in map(str.split, lines)}
    assert xk.score({each.id: each.words for each in toy.corpus("test")}, heard).wer < 15
