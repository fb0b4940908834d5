import subprocess
import sys

import pytest

from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import atomic_file
from xlkaldi.runtime.folders import FolderFormat

MODEL = FolderFormat("model", 1, "xlkaldi port")
KILLED_WRITER = """
import os, pathlib, signal, sys
from xlkaldi.runtime.folders import FolderFormat

with FolderFormat("model", 1, "xlkaldi port").writing(pathlib.Path(sys.argv[1])) as partial:
    (partial / "tree").write_text("half")
    os.kill(os.getpid(), signal.SIGKILL)
"""


def write(folder, kind=MODEL, **files):
    with kind.writing(folder) as partial:
        for name, text in files.items():
            (partial / name).write_text(text)
    return folder


def test_rewriting_drops_our_old_files_and_keeps_the_users(tmp_path):
    folder = write(tmp_path / "model", tree="old", stale="old")
    (folder / "notes").write_text("mine")
    MODEL.open(write(folder, tree="new"))
    assert {path.name for path in tmp_path.rglob("*")} == {"model", "manifest.json", "tree", "notes"}
    assert [(folder / name).read_text() for name in ("tree", "notes")] == ["new", "mine"]


@pytest.mark.parametrize(
    "files", [{"thesis": "mine"}, {"manifest.json": '{"files": {"a": "b"}, "version": 1}'}, {"manifest.json": "[]"}]
)
def test_someone_elses_folder_is_never_replaced(tmp_path, contents, files):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="not an xlkaldi model"):
        write(tmp_path, tree="new")
    assert contents(tmp_path) == before


def test_a_file_or_another_kind_of_folder_is_never_replaced(tmp_path):
    source = write(tmp_path / "source", FolderFormat("source", 1, "xlkaldi source build"), tree="old")
    for taken in (source, source / "tree", source / "tree" / "below"):
        with pytest.raises(InputError, match="Choose another"):
            write(taken, tree="new")
    assert (source / "tree").read_text() == "old"


@pytest.mark.parametrize("name", ["tree", "added"])
def test_the_users_edits_are_never_lost(tmp_path, name):
    folder = write(tmp_path / "model", tree="old")
    (folder / name).write_text("mine")
    with pytest.raises(InputError, match="would be lost"):
        write(folder, tree="new", added="new")
    assert (folder / name).read_text() == "mine"


def test_the_current_folder_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="current folder"):
        MODEL.check_writable(tmp_path)


def test_a_link_to_the_folder_stays_a_link(tmp_path):
    (tmp_path / "link").symlink_to(write(tmp_path / "model", tree="old"))
    assert write(tmp_path / "link", tree="new").is_symlink()
    assert (tmp_path / "model" / "tree").read_text() == "new"


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    with pytest.raises(InputError, match="Upgrade"):
        MODEL.open(write(tmp_path, FolderFormat("model", 2, "xlkaldi port"), tree="new"))


def test_a_killed_writer_leaves_the_old_folder_or_none(tmp_path, contents):
    before = contents(write(tmp_path / "old", tree="whole"))
    for name in ("old", "new"):
        assert subprocess.run([sys.executable, "-c", KILLED_WRITER, tmp_path / name]).returncode == -9
    assert contents(tmp_path / "old") == before
    assert not (tmp_path / "new").exists()


def test_interrupted_writers_leave_nothing(tmp_path):
    with pytest.raises(KeyboardInterrupt), MODEL.writing(tmp_path / "model"), atomic_file(tmp_path / "file") as partial:
        partial.write_text("half")
        raise KeyboardInterrupt
    assert not any(tmp_path.iterdir())
