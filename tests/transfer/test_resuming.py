import contextvars
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

import xlkaldi as xk
from xlkaldi.features import extraction
from xlkaldi.runtime.cache import remove_abandoned, unfinished_folder
from xlkaldi.runtime.errors import InputError
from xlkaldi.runtime.files import cache_folder
from xlkaldi.transfer import source_training
from xlkaldi.transfer.source_training import Checkpoint


class StoppedError(Exception):
    pass


@pytest.fixture
def north(toy_source_languages):
    return toy_source_languages[0].corpus("train"), toy_source_languages[0].lexicon


@pytest.fixture
def stage_once(monkeypatch, tmp_path, empty_cache):
    """Builds until one more stage is kept, and gives that stage's number."""
    write = Checkpoint.write

    def stop(checkpoint, finished, trained):
        write(checkpoint, finished, trained)
        raise StoppedError(finished)

    def build(*language, **options):
        with monkeypatch.context() as patch, pytest.raises(StoppedError) as stopped:
            patch.setattr(Checkpoint, "write", stop)
            xk.build_source([language], tmp_path / "out", features="mfcc", **options)
        return stopped.value.args[0]

    return build


def test_a_killed_build_goes_on_to_the_same_bytes_and_leaves_nothing(
    toy_source, toy_source_languages, empty_cache, tmp_path, contents, run_xlkaldi
):
    folders = [language.folder for language in toy_source_languages]
    arguments = ["source", "build", *folders, "--features", "mfcc", "--out", tmp_path / "out"]
    environment = os.environ | {"PYTHONPATH": str(Path(xk.__file__).parents[1])}
    with subprocess.Popen(
        [sys.executable, "-m", "xlkaldi", *arguments], env=environment, stderr=subprocess.PIPE, text=True
    ) as build:
        assert any("Finished stage 2" in line for line in build.stderr)
        build.kill()
    assert build.returncode == -signal.SIGKILL
    assert not (tmp_path / "out").exists()

    again = run_xlkaldi(*arguments)
    assert again.returncode == 0, again.stderr
    assert "Going on" in again.stderr
    assert "Finished stage 2" not in again.stderr
    assert contents(tmp_path / "out") == contents(toy_source.folder)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert not [*(empty_cache / "unfinished").iterdir(), *(empty_cache / "scratch").iterdir()]


def test_a_sampled_build_stopped_after_every_stage_gives_the_same_bytes(
    north, stage_once, tmp_path, monkeypatch, contents
):
    monkeypatch.setattr(source_training, "SAMPLE_SECONDS", 10)
    xk.build_source([north], tmp_path / "unbroken", features="mfcc")
    assert stage_once(*north) == 1
    monkeypatch.setattr(extraction, "cached_features", lambda *_: pytest.fail("the features were read again"))
    assert [stage_once(*north) for _ in range(4)] == [2, 3, 4, 5]
    xk.build_source([north], tmp_path / "out", features="mfcc")
    assert contents(tmp_path / "out") == contents(tmp_path / "unbroken")


@pytest.mark.parametrize("change", ["seed", "pooling", "transcript", "lexicon", "audio"])
def test_a_build_of_anything_else_starts_afresh(change, north, stage_once, altered):
    corpus, lexicon = north
    first, *rest = corpus
    if change == "transcript":
        first = replace(first, words=first.words[::-1])
    if change == "audio":
        [first] = altered(xk.Corpus([first], corpus.language, corpus.origin), lambda samples: samples / 2)
    if change == "lexicon":
        [entry, *_] = lexicon[first.words[0]]
        lexicon = xk.Lexicon({**lexicon, first.words[0]: [replace(entry, phones=entry.phones * 2)]})
    options = {"seed": {"seed": 1}, "pooling": {"pooling": "tag"}}.get(change, {})
    assert stage_once(*north) == 1
    assert stage_once(xk.Corpus([first, *rest], corpus.language, corpus.origin), lexicon, **options) == 1


def test_damaged_features_and_stages_are_made_again(north, stage_once, empty_cache):
    def flip_a_bit(name):
        [path] = (empty_cache / "unfinished").glob(f"*/{name}")
        whole = path.read_bytes()
        path.write_bytes(whole[:999] + bytes([whole[999] ^ 1]) + whole[1000:])
        return path, whole

    assert stage_once(*north) == 1
    damaged = [flip_a_bit("checkpoint.npz"), flip_a_bit("shard-1.npy")]
    assert stage_once(*north) == 1
    for path, whole in damaged:
        assert path.read_bytes() == whole


def test_a_second_build_of_one_source_is_refused_and_harms_nothing(north, tmp_path):
    with unfinished_folder(tmp_path / "out", tmp_path) as folder:
        with pytest.raises(InputError, match="another command is making"):
            contextvars.Context().run(xk.build_source, [north], tmp_path / "out", features="mfcc")
        remove_abandoned(cache_folder() / "unfinished")
        assert folder.is_dir()


def test_builds_that_were_given_up_long_ago_are_removed(tmp_path, empty_cache):
    root = empty_cache / "unfinished"
    for name, days in (("a" * 32, 13), ("b" * 32, 15)):
        (root / name).mkdir(parents=True)
        os.utime(root / name, (time.time() - days * 86400,) * 2)
    with unfinished_folder(tmp_path / "out", tmp_path):
        pass
    assert [path.name for path in root.iterdir()] == ["a" * 32]
    remove_abandoned(cache_folder() / "unfinished")
    assert not any(root.iterdir())
