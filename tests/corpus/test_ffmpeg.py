import shutil
import subprocess

import numpy as np
import pytest
import soundfile

from xlkaldi.corpus import Audio, Corpus
from xlkaldi.runtime.errors import InputError

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
PICTURE = ("-f", "lavfi", "-i", "color=size=16x16:rate=5:duration=3", "-c:v", "mpeg4")


def ffmpeg(*arguments):
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", *arguments], check=True)


@needs_ffmpeg
@pytest.mark.parametrize(("name", "picture"), [("a $é:.m4a", ()), ("a.MP4", PICTURE)])
def test_an_annotated_video_or_m4a_gives_the_right_samples(tmp_path, eaf, name, picture):
    time = np.arange(48000) / 16000
    chirp = 0.5 * np.sin(2 * np.pi * 100 * time**2)
    soundfile.write(tmp_path / "original.wav", chirp, 16000)
    ffmpeg("-i", tmp_path / "original.wav", *picture, tmp_path / name)
    (utterance,) = Corpus.read(eaf((tmp_path / name).with_suffix(".eaf"), {"tx": [(1, 2, "ba")]}))
    assert np.std(utterance.audio.read(16000) - chirp[16000:32000]) < 0.05


@needs_ffmpeg
def test_a_video_without_sound_is_named(tmp_path):
    ffmpeg(*PICTURE, tmp_path / "a.mp4")
    with pytest.raises(InputError, match="it has no sound"):
        Audio(tmp_path / "a.mp4").read(8000)


def test_without_ffmpeg_the_message_names_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    (tmp_path / "a.m4a").write_bytes(b"sound")
    with pytest.raises(InputError, match="install ffmpeg"):
        Audio(tmp_path / "a.m4a").read(8000)


def test_a_video_gives_way_to_its_extracted_sound(tmp_path, sound):
    (tmp_path / "a.mp4").write_bytes(b"video")
    path = sound(tmp_path / "a.wav", 1)
    assert [each.audio.path for each in Corpus.read(tmp_path)] == [path]
