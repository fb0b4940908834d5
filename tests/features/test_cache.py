import errno
import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

from xlkaldi.corpus import Audio
from xlkaldi.features.cepstra import Cepstra
from xlkaldi.features.extraction import cached_features, compute_features
from xlkaldi.runtime import cache, files
from xlkaldi.runtime.cache import feature_folder
from xlkaldi.runtime.workspace import open_workspace

pytestmark = pytest.mark.usefixtures("empty_cache")
MFCC = Cepstra("mfcc")


def record(path, seed):
    soundfile.write(path, np.random.default_rng(seed).normal(0, 0.1, (32000, 2)), 16000)
    return Audio(path)


def is_fresh(audio, front_end=MFCC):
    expected = compute_features(audio.read(front_end.sample_rate), front_end)
    return all(map(np.array_equal, cached_features(audio, front_end), expected))


def test_the_same_content_under_another_name_is_not_computed_again(tmp_path, monkeypatch):
    frames, _ = cached_features(record(tmp_path / "a.wav", 0), MFCC)
    monkeypatch.delattr(type(MFCC), "compute")
    np.testing.assert_array_equal(cached_features(record(tmp_path / "b.wav", 0), MFCC)[0], frames)


def test_audio_replaced_under_the_same_name_size_and_date_is_computed_again(tmp_path):
    cached_features(audio := record(tmp_path / "a.wav", 0), MFCC)
    before = audio.path.stat()
    record(tmp_path / "b.wav", 1).path.replace(audio.path)
    os.utime(audio.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert is_fresh(audio)


def test_segments_channels_and_front_ends_have_their_own_entries(tmp_path):
    path = record(tmp_path / "a.wav", 0).path
    assert all(is_fresh(audio) for audio in (Audio(path), Audio(path, 1), Audio(path, 0, 1), Audio(path, channel=1)))
    others = Cepstra("plp"), Cepstra("mfcc", pitch=True), Cepstra("mfcc", telephone=True)
    assert all(is_fresh(Audio(path), front_end) for front_end in others)


def test_a_damaged_entry_is_computed_again(tmp_path):
    expected = cached_features(audio := record(tmp_path / "a.wav", 0), MFCC)
    (entry,) = feature_folder().iterdir()
    whole = entry.read_bytes()
    damaged = [b"", b"not features", whole[: len(whole) // 2], whole.replace(b"(200,", b"(100,", 1)]
    for at in [*range(0, 140, 3), len(whole) // 2, *range(len(whole) - 140, len(whole))]:
        damaged.append(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    for content in damaged:
        entry.write_bytes(content)
        assert all(map(np.array_equal, cached_features(audio, MFCC), expected))


def sizes():
    return [path.stat().st_size for path in feature_folder().glob("*")]


def test_the_limit_can_be_set_and_holds_during_a_job(tmp_path, monkeypatch):
    monkeypatch.setenv("XLKALDI_CACHE_GB", "0.00004")
    for seed in range(8):
        cached_features(record(tmp_path / f"{seed}.wav", seed), MFCC)
        assert 0 < sum(sizes()) <= 40_000


@pytest.mark.parametrize("given, entries, warned", [("0", 0, False), ("lots", 1, True), ("-1", 1, True)])
def test_a_limit_of_zero_keeps_nothing_and_a_bad_one_is_named(tmp_path, monkeypatch, caplog, given, entries, warned):
    monkeypatch.setenv("XLKALDI_CACHE_GB", given)
    assert is_fresh(record(tmp_path / "a.wav", 0))
    assert (len(sizes()), f"XLKALDI_CACHE_GB={given}" in caplog.text) == (entries, warned)


def test_the_last_of_the_disk_is_left_for_the_job(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(cache, "SPARED_BYTES", 10**18)
    assert is_fresh(record(tmp_path / "a.wav", 0)) and is_fresh(record(tmp_path / "b.wav", 1))
    assert not sizes() and caplog.text.count("XLKALDI_CACHE") == 1


def test_a_read_only_cache_serves_what_it_has_and_the_rest_is_computed(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EROFS, "Read-only file system")

    frames, _ = cached_features(audio := record(tmp_path / "a.wav", 0), MFCC)
    monkeypatch.setattr(os, "utime", refuse)
    monkeypatch.setattr(files, "lock_file", refuse)
    assert is_fresh(record(tmp_path / "b.wav", 1)) and len(sizes()) == 1
    monkeypatch.delattr(type(MFCC), "compute")
    np.testing.assert_array_equal(cached_features(audio, MFCC)[0], frames)


def test_scratch_files_go_elsewhere_if_the_cache_cannot_hold_them(empty_cache, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (empty_cache / "scratch").symlink_to("nowhere")
    assert cache.scratch_root().parent == tmp_path
    (empty_cache / "scratch").unlink()
    assert cache.scratch_root() == empty_cache / "scratch"


def test_clearing_and_trimming_never_fail_a_running_job(tmp_path):
    audios = [record(tmp_path / f"{seed}.wav", seed) for seed in range(2)]
    with ThreadPoolExecutor(3) as pool:
        jobs = [pool.submit(is_fresh, audio) for audio in audios * 8]
        while not all(job.done() for job in jobs):
            cache.trim_features(0), cache.clear_features()
    assert all(job.result() for job in jobs)


def test_what_a_killed_job_left_goes_and_other_peoples_files_stay(tmp_path):
    cached_features(record(tmp_path / "a.wav", 0), MFCC)
    (entry,) = feature_folder().iterdir()
    (theirs := entry.with_name("vowels.npz")).touch()
    (old := files.hidden_sibling(entry, "partial")).touch()
    (recent := files.hidden_sibling(entry, "lock")).touch()
    os.utime(old, (0, 0))
    cache.trim_features()
    assert set(feature_folder().iterdir()) == {entry, theirs, recent}
    cache.clear_features()
    assert set(feature_folder().iterdir()) == {theirs}


def test_clearing_removes_stopped_jobs_folders_and_no_others(empty_cache, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with open_workspace(1) as running:
        stopped, theirs = [empty_cache / name / ("0" * 32) for name in cache.JOB_FOLDERS], empty_cache / "scratch/mine"
        for folder in (*stopped, theirs):
            folder.mkdir(parents=True)
        cache.clear_features()
        assert running.folder.exists() and theirs.exists() and not any(folder.exists() for folder in stopped)
