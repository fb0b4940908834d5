import os

import numpy as np
import pytest
import soundfile

from xlkaldi.corpus import Audio
from xlkaldi.features.cache import cached_features, compute_features
from xlkaldi.features.cepstra import Cepstra
from xlkaldi.runtime.cache import feature_folder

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
