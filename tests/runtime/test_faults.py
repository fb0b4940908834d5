"""Kills, full disks, rivals and damage, at each step of the writers."""

import itertools
import json
import os
import resource
import shutil
import threading
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest

from tests.runtime.file_steps import FAULTS, FINISHED, finish, is_struck, start
from xlkaldi.runtime import folders, locks
from xlkaldi.runtime.arrays import save_array
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import atomic_file
from xlkaldi.runtime.folders import MANIFEST, FolderFormat
from xlkaldi.runtime.ledger import Ledger, Standing

MODEL = FolderFormat("model", 1, "xlkaldi port", optional=("network",))
OLD, NEW = {"tree": "old", "graph": "old", "network": "old"}, {"tree": "new", "graph": "new"}
MINE = {"notes": "mine", "decode/log": "mine too"}


@pytest.fixture(autouse=True)
def synced(monkeypatch):
    """The inodes that were sent to the disk. Waiting for it would take most of these tests' time."""
    inodes = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: inodes.append(os.fstat(descriptor).st_ino))
    return inodes


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


def write(folder, files):
    with MODEL.writing(folder) as partial:
        put(partial, files)
    return folder


def texts(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def write_file(path, text):
    with atomic_file(path) as partial:
        partial.write_text(text)


@contextmanager
def files_up_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.fixture
def plain_disk(monkeypatch):
    """One that can neither exchange two folders nor link files."""

    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr(folders, "_exchange", lambda *_: False)
    monkeypatch.setattr(os, "link", refuse)


@pytest.mark.parametrize("fault", FAULTS)
def test_after_a_fault_at_any_step_the_folder_is_old_or_new_with_the_users_files(tmp_path, fault):
    (tmp_path / "a").mkdir(), (tmp_path / "b").mkdir()
    if not folders._exchange(tmp_path / "a", tmp_path / "b"):
        pytest.skip("this disk can't exchange two folders")
    seen = set()
    for step in itertools.count():
        folder = put(write(tmp_path / str(step) / "model", OLD), MINE)
        if not is_struck(partial(write, folder, NEW), step, fault):
            break
        assert texts(folder) in (OLD | MINE, NEW | MINE), step
        MODEL.open(folder)
        assert texts(folder) in (OLD | MINE, NEW | MINE), step
        seen.add(texts(folder)["tree"])
        assert texts(write(folder, NEW)) == NEW | MINE
        assert list(folder.parent.iterdir()) == [folder]
    assert seen == {"old", "new"}


@pytest.mark.parametrize("kills", [0, pytest.param(100, marks=pytest.mark.slow)])
def test_on_a_plain_disk_the_next_command_finishes_a_killed_swap(tmp_path, plain_disk, kills):
    hidden = 0
    for step in itertools.count():
        folder = put(write(tmp_path / str(step) / "model", OLD), MINE)
        if not is_struck(partial(write, folder, NEW), step):
            break
        hidden += not folder.exists()
        for again in range(kills):  # of that next command
            if not folders.leftovers(folder) or not is_struck(partial(MODEL.open, folder), again):
                break
        MODEL.open(folder)
        assert texts(folder) in (OLD | MINE, NEW | MINE), step
        assert list(write(folder, NEW).parent.iterdir()) == [folder]
    assert hidden


def test_two_versions_of_a_users_file_both_survive_a_killed_swap(tmp_path, plain_disk):
    folder = put(write(tmp_path / "model", OLD), MINE)
    folders.swap(folder, write(tmp_path / "new", NEW), MINE)
    MODEL.open(put(folder, {"notes": "later"}))
    assert texts(folder) == NEW | MINE | {"notes": "later", "notes.recovered": "mine"}


def test_a_killed_first_run_leaves_a_whole_folder_or_none(tmp_path):
    for step in itertools.count():
        folder = tmp_path / str(step) / "model"
        if not is_struck(partial(write, folder, NEW), step):
            break
        assert not folder.exists() or texts(folder) == NEW
        assert list(write(folder, NEW).parent.iterdir()) == [folder]
    assert step > 5


@pytest.mark.parametrize("fault", FAULTS)
def test_after_a_fault_at_any_step_a_transcript_is_old_or_new_and_still_ours(tmp_path, fault):
    for step in itertools.count():
        path = tmp_path / str(step) / "a.srt"
        Ledger().write(path, None, "old")
        if not is_struck(partial(Ledger().write, path, None, "new"), step, fault):
            break
        assert path.read_text() in ("old", "new")
        Ledger().write(path, None, "newer")
        assert {each.name for each in path.parent.iterdir()} == {"a.srt", ".xlkaldi-outputs"}
    assert step > 5


def test_a_rivals_transcript_is_ours_only_if_it_is_of_the_same_recording(tmp_path):
    one, other = Ledger(), Ledger()
    one.write(tmp_path / "first.srt", None, "")
    other.write(path := tmp_path / "a.srt", tmp_path / "a.wav", "of a.wav")
    assert one.standing(path, tmp_path / "a.wav") is Standing.FREE
    with pytest.raises(InputError, match="stays"):
        one.write(path, tmp_path / "a.mp3", "of a.mp3")
    assert path.read_text() == "of a.wav"


def test_rival_writers_all_succeed_and_readers_see_one_writers_files(tmp_path):
    folder = put(write(tmp_path / "model", NEW), MINE)

    def keep_writing(name):
        for _ in range(25):
            write(folder, {"tree": name, "graph": name})
            write_file(tmp_path / "file", name * 1000)

    def keep_reading():
        for _ in range(150):
            with MODEL.reading(folder):
                found = texts(folder)
                assert found == {"tree": found["graph"], "graph": found["tree"]} | MINE

    children = [*(start(partial(keep_writing, name)) for name in "abc"), start(keep_reading)]
    assert [finish(child) for child in children] == [FINISHED] * 4
    assert {path.name for path in tmp_path.iterdir()} == {"model", "file"}
    assert (tmp_path / "file").read_text() in [name * 1000 for name in "abc"]


def test_a_writer_waits_for_a_reader(tmp_path):
    folder = write(tmp_path / "model", OLD)
    with MODEL.reading(folder):
        (writer := threading.Thread(target=write, args=(folder, NEW))).start()
        writer.join(0.2)
        assert texts(folder) == OLD
    writer.join()
    assert texts(folder) == NEW


def test_a_disk_without_locks_can_be_written(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "_take", lambda *_: False)
    with atomic_file(tmp_path / "file") as one, atomic_file(tmp_path / "file") as other:
        one.write_text("one"), other.write_text("other")
    write(write(tmp_path / "model", OLD), NEW)
    assert texts(tmp_path) == {"file": "one", "model/tree": "new", "model/graph": "new"}


def test_every_file_is_sent_to_the_disk(tmp_path, synced):
    write(tmp_path / "model", NEW), write_file(tmp_path / "file", "")
    assert {path.stat().st_ino for path in (tmp_path, *tmp_path.rglob("*"))} <= set(synced)


def test_a_full_disk_names_the_output_and_leaves_the_old_one(tmp_path):
    folder = write(tmp_path / "model", OLD)
    with files_up_to(50), pytest.raises(OSError) as raised:
        write(folder, NEW)
    assert raised.value.filename == str(folder)
    assert texts(folder) == OLD and list(tmp_path.iterdir()) == [folder]


def test_an_array_whose_last_bytes_find_the_disk_full_is_an_error(tmp_path):
    array = np.arange(2400, dtype=np.float32).reshape(-1, 3)
    with files_up_to(array.nbytes), pytest.raises(OSError):
        save_array(tmp_path / "a.npy", array)
    save_array(tmp_path / "a.npy", array.T)
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), array.T)


def test_kaldi_reads_without_a_temporary_folder(tmp_path, monkeypatch):
    from xlkaldi.kaldi.objects import read_matrix

    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    assert read_matrix(put(tmp_path, {"a.mat": "[ 1 2 ]"}) / "a.mat").tolist() == [[1, 2]]


def test_private_outputs_stay_private_and_long_names_work(tmp_path):
    folder, file = write(tmp_path / ("m" * 255), OLD), put(tmp_path, {"file": "old"}) / "file"
    folder.chmod(0o700), file.chmod(0o600)
    write(folder, NEW), write_file(file, "new")
    assert [path.stat().st_mode & 0o777 for path in (folder, file)] == [0o700, 0o600]


def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="not an ordinary file"):
        write_file(tmp_path / "pipe", "")


def test_no_damage_to_a_manifest_hides_a_lost_file(tmp_path):
    folder = write(tmp_path / "model", OLD)
    whole = (folder / MANIFEST).read_bytes()
    (folder / "network").unlink()
    lines = whole.splitlines(keepends=True)
    damaged = [b"".join(lines[:n] + lines[n + 1 :]) for n in range(len(lines))] + [b"[" * 100_000]
    for at in range(0, len(whole), 3):
        damaged += [whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]]
    for content in damaged:
        (folder / MANIFEST).write_bytes(content)
        with pytest.raises(InputError):
            MODEL.open(folder)


@pytest.mark.parametrize("outside", ["../thesis", "{}/thesis"])
def test_a_manifest_cannot_list_a_path_outside_its_folder(tmp_path, outside):
    folder = write(tmp_path / "model", OLD)
    shutil.copy(folder / "tree", tmp_path / "thesis")
    manifest = json.loads((folder / MANIFEST).read_text())
    del manifest["seal"]
    manifest["files"][outside.format(tmp_path)] = manifest["files"]["tree"]
    (folder / MANIFEST).write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="damaged"):
        MODEL.open(folder)
    with pytest.raises(InputError):
        write(folder, NEW)
    assert (tmp_path / "thesis").exists()


def test_an_added_file_that_would_be_read_unchecked_is_refused(tmp_path):
    with pytest.raises(InputError, match="not part of the model"):
        MODEL.open(put(write(tmp_path / "model", NEW), {"network": "another model's"}))
