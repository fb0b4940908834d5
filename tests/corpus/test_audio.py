import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import soundfile

from xlkaldi.corpus import Audio
from xlkaldi.runtime.errors import InputError


def tone(rate, hertz=440, seconds=1.0):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(round(rate * seconds)) / rate)


def assert_close(samples, expected, tolerance=1e-3):
    assert samples.dtype == np.float32
    assert samples.shape == expected.shape
    assert np.sqrt(np.mean((samples - expected)[200:-200] ** 2)) < tolerance


@pytest.mark.parametrize(
    ("name", "rate", "options", "tolerance"),
    [
        ("a.wav", 8000, {}, 1e-3),
        ("a.wav", 44100, {"subtype": "PCM_24"}, 1e-3),
        ("a $'é.wav", 22050, {"subtype": "FLOAT"}, 1e-3),
        ("a.flac", 48000, {}, 1e-3),
        ("a.sph", 16000, {"format": "NIST"}, 1e-3),
        ("a.mp3", 44100, {}, 0.05),
        ("a.opus", 48000, {"format": "OGG", "subtype": "OPUS"}, 0.05),
    ],
)
def test_formats_and_rates_give_the_same_samples(tmp_path, name, rate, options, tolerance):
    soundfile.write(tmp_path / name, tone(rate, seconds=2), rate, **options)
    audio = Audio(tmp_path / name)
    assert (audio.sample_rate, audio.seconds) == (rate, 2.0)
    assert_close(audio.read(16000), tone(16000, seconds=2), tolerance)
    assert_close(Audio(tmp_path / name, 1.32, 1.82).read(16000), tone(16000)[5120:13120], tolerance)


def test_a_segment_may_end_a_little_late_but_not_far(tmp_path):
    soundfile.write(tmp_path / "a.wav", tone(8000), 8000)
    assert Audio(tmp_path / "a.wav", 0.75, 1.1).seconds == 0.25
    for start, end in [(0, 500), (2, None), (0.5, 0.5)]:
        with pytest.raises(InputError, match="has no segment"):
            Audio(tmp_path / "a.wav", start, end).read(8000)


def test_channels_are_chosen_or_mixed(tmp_path):
    left, right = tone(8000), tone(8000, 300) + 0.1 * tone(8000)
    soundfile.write(tmp_path / "a.wav", np.c_[left, right], 8000)
    assert_close(Audio(tmp_path / "a.wav", channel=1).read(8000), right)
    assert_close(Audio(tmp_path / "a.wav").read(8000), (left + right) / 2)
    with pytest.raises(InputError, match="`channel` from 0 to 1"):
        Audio(tmp_path / "a.wav", channel=2).read(8000)


@pytest.mark.parametrize("offset", [0, 0.4])
def test_opposite_phase_is_not_mixed_to_silence(tmp_path, offset):
    soundfile.write(tmp_path / "a.wav", offset + np.c_[tone(8000), -0.999 * tone(8000)], 8000)
    assert_close(Audio(tmp_path / "a.wav").read(8000), tone(8000))


def test_floats_on_the_integer_scale_are_not_clipped(tmp_path):
    soundfile.write(tmp_path / "a.wav", 32768 * tone(8000), 8000, "FLOAT")
    assert_close(Audio(tmp_path / "a.wav").read(8000), 2 * tone(8000))


def test_digital_silence_is_read(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros((800, 2)), 8000)
    assert Audio(tmp_path / "a.wav").read(16000).tolist() == [0] * 1600


def test_broken_audio_is_an_input_error(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("not audio at all")
    (tmp_path / "bare.raw").write_bytes(bytes(100))
    (tmp_path / "folder.wav").mkdir()
    soundfile.write(tmp_path / "header.wav", np.zeros(0), 8000)
    soundfile.write(tmp_path / "nan.wav", np.array([0, np.nan]), 8000, "FLOAT")
    for cut in (tmp_path / "cut.flac", tmp_path / "cut.wav", tmp_path / "cut.ogg"):
        soundfile.write(cut, tone(8000, seconds=4), 8000)
        os.truncate(cut, cut.stat().st_size // 2)
    for path in [tmp_path / "absent.wav", *tmp_path.iterdir()]:
        with pytest.raises(InputError, match=path.name):
            Audio(path).read(8000)


def test_a_wav_that_was_streamed_without_its_size_is_whole(tmp_path):
    soundfile.write(tmp_path / "a.wav", tone(8000), 8000)
    content = (tmp_path / "a.wav").read_bytes()
    (tmp_path / "a.wav").write_bytes(content[:40] + b"\xff\xff\xff\x7f" + content[44:])
    assert_close(Audio(tmp_path / "a.wav").read(8000), tone(8000))


def test_fingerprint_follows_content_segment_and_channel(tmp_path):
    for name in ("a.wav", "b.wav"):
        soundfile.write(tmp_path / name, tone(8000), 8000)
    path = tmp_path / "a.wav"
    assert Audio(path).fingerprint() == pickle.loads(pickle.dumps(Audio(tmp_path / "b.wav"))).fingerprint()
    variants = [Audio(path), Audio(path, 0.5), Audio(path, 0, 0.5), Audio(path, channel=1)]
    assert len({audio.fingerprint() for audio in variants}) == 4


def test_a_file_replaced_with_its_size_and_time_kept_is_noticed(tmp_path):
    audio = Audio(tmp_path / "a.wav")
    seen = set()
    for rate in (8000, 16000, 32000):
        soundfile.write(audio.path, tone(8000), rate)
        os.utime(audio.path, (0, 0))
        seen.add(audio.fingerprint())
        assert audio.sample_rate == rate
    assert len(seen) == 3


def test_a_recording_is_hashed_once_for_all_its_segments(tmp_path, monkeypatch):
    soundfile.write(tmp_path / "a.wav", tone(8000), 8000)
    opened, real_open = [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, *args: opened.append(path) or real_open(path, *args))
    for tenth in range(5):
        Audio(tmp_path / "a.wav", tenth / 10).fingerprint()
    assert opened == [tmp_path / "a.wav"]


def test_a_header_that_counts_a_last_unwritten_buffer_is_no_fault(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.full(16000, 0.25), 16000, "PCM_16")
    whole = path.read_bytes()
    path.write_bytes(whole[:-2178])
    np.testing.assert_array_equal(Audio(path).read(16000), np.full(16000 - 1089, 0.25))
    path.write_bytes(whole[:-9600])
    with pytest.raises(InputError, match="cut short"):
        Audio(path).read(16000)
