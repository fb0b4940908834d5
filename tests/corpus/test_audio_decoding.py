"""Files whose length only decoding can tell. The right answer is the signal that was encoded."""

import io
import struct
from fractions import Fraction

import av
import numpy as np
import pytest
import soundfile

from xlkaldi.corpus import Audio, Corpus
from xlkaldi.runtime.errors import InputError

RATE = 16000
BARE = {"write_xing": "0", "id3v2_version": "0"}
TAG = b"ID3\3\0\0\0\0\0\x10TIT2\0\0\0\6\0\0\3r\xe9cit"
MP3_DELAY = 1105  # LAME's and the decoder's, which only a Xing header tells of


@pytest.fixture(autouse=True)
def no_programs(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))


def chirp(seconds, rate=RATE):
    time = np.arange(round(seconds * rate)) / rate
    return (0.5 * np.sin(2 * np.pi * (200 * time + 900 * time**2 / seconds))).astype(np.float32)


def encode(path, codec, samples, rate=RATE, options=None, picture=False, times=lambda time: time):
    """`times` moves the time stamps of the sound."""
    with av.open(str(path), "w", options=options or {}) as container:
        video = container.add_stream("mpeg4", rate=25, width=16, height=16) if picture else None
        track = container.add_stream(codec, rate=rate, layout="mono", bit_rate=64000) if codec else None
        for number in range(75 if video else 0):
            frame = av.VideoFrame.from_ndarray(np.zeros((24, 16), np.uint8), "yuv420p")
            frame.pts = number
            container.mux(video.encode(frame))
        if video:
            container.mux(video.encode(None))
        for start in range(0, len(samples), rate // 10):
            frame = av.AudioFrame.from_ndarray(samples[None, start : start + rate // 10], "flt", "mono")
            frame.sample_rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round(times(start / rate) * rate)
            container.mux(track.encode(frame))
        if track:
            container.mux(track.encode(None))
    return path


def written(samples, rate=RATE, **options):
    soundfile.write(content := io.BytesIO(), samples, rate, **options)
    return content.getvalue()


def saved(path, *parts):
    path.write_bytes(b"".join(parts))
    return Audio(path)


def assert_near(samples, expected):
    assert np.std(samples[: len(expected)] - expected) < 0.05


@pytest.mark.parametrize(
    ("name", "codec", "picture"),
    [("a $é:.m4a", "aac", False), ("a.MP4", "aac", True), ("a.mkv", "flac", True), ("a.webm", "libopus", False)],
)
def test_an_annotated_video_or_m4a_gives_the_right_samples(tmp_path, eaf, name, codec, picture):
    path = encode(tmp_path / name, codec, chirp(3), picture=picture)
    (utterance,) = Corpus.read(eaf(path.with_suffix(".eaf"), {"tx": [(1, 2, "ba")]}))
    assert_near(utterance.audio.read(RATE), chirp(3)[RATE : 2 * RATE])


def test_sound_that_starts_late_or_drops_out_keeps_the_pictures_times(tmp_path):
    sound = chirp(2)
    path = encode(tmp_path / "a.mkv", "pcm_f32le", sound, picture=True, times=lambda at: at + 0.5 + (at >= 1))
    expected = np.r_[np.zeros(RATE // 2), sound[:RATE], np.zeros(RATE), sound[RATE:]]
    np.testing.assert_array_equal(Audio(path).read(RATE), expected)


def test_a_video_without_sound_is_named(tmp_path):
    with pytest.raises(InputError, match="it has no sound"):
        Audio(encode(tmp_path / "a.mp4", None, [], picture=True)).read(8000)


def test_a_video_gives_way_to_its_extracted_sound(tmp_path, sound):
    (tmp_path / "a.mp4").write_bytes(b"video")
    path = sound(tmp_path / "a.wav", 1)
    assert [each.audio.path for each in Corpus.read(tmp_path)] == [path]


@pytest.mark.parametrize(("made", "codec", "name"), [("a.m4a", "aac", "b.mp3"), ("a.mp3", "mp3", "b.wav")])
def test_the_content_tells_the_format(tmp_path, made, codec, name):
    path = encode(tmp_path / made, codec, chirp(2, 48000), 48000).rename(tmp_path / name)
    assert_near(Audio(path).read(RATE), chirp(2))


def test_a_title_that_is_not_utf8_does_no_harm(tmp_path):
    assert saved(tmp_path / "a.mp3", TAG, written(chirp(2), format="MP3")).seconds == 2


def test_a_playlist_is_not_followed(tmp_path):
    encode(tmp_path / "b.mp3", "mp3", chirp(1))
    with pytest.raises(InputError, match="cannot be read as audio"):
        saved(tmp_path / "a.mp4", b"ffconcat version 1.0\nfile b.mp3\n").read(RATE)


@pytest.mark.parametrize("loud_first", [True, False])
def test_an_mp3_of_variable_rate_with_no_xing_header_is_whole(tmp_path, loud_first):
    noise = np.random.default_rng(0).normal(0, 0.1, 3 * RATE)
    content = written(np.r_[noise * loud_first, np.zeros(RATE), chirp(16)], format="MP3")
    audio = saved(tmp_path / "a.mp3", content[content.index(content[:2], content.index(b"LAME")) :])
    assert 20 <= audio.seconds < 20.2
    assert_near(audio.read(RATE)[4 * RATE + MP3_DELAY :], chirp(16))


@pytest.mark.parametrize(("rate", "options"), [(8000, BARE), (22050, BARE), (44100, BARE), (48000, {})])
def test_any_segment_of_an_mp3_is_that_part_of_the_whole(tmp_path, rate, options):
    path = encode(tmp_path / "a.mp3", "mp3", chirp(30, rate), rate, options)
    whole = Audio(path).read(rate)
    assert_near(whole[MP3_DELAY if options else 0 :], chirp(30, rate))
    for start, stop in [*np.sort(np.random.default_rng(0).integers(0, len(whole), (8, 2))), (-9, 0)]:
        start, stop = start % len(whole), stop or len(whole)
        np.testing.assert_array_equal(Audio(path, start / rate, stop / rate).read(rate), whole[start:stop])


@pytest.mark.parametrize("second_rate", [RATE, 44100])
@pytest.mark.parametrize("kind", ["tagged MP3", "WAV", "OGG"])
def test_joined_files_are_read_one_after_the_other(tmp_path, kind, second_rate):
    def content(seconds, rate):
        if kind == "tagged MP3":
            return TAG + written(chirp(seconds, rate), rate, format="MP3")
        return written(chirp(seconds, rate), rate, format=kind)

    audio = saved(tmp_path / f"a.{kind[-3:]}", content(2, RATE), content(3, second_rate))
    assert audio.seconds == pytest.approx(5, abs=0.04 if kind == "OGG" else 0.001)  # FFmpeg trims Vorbis more
    samples = audio.read(RATE)
    second = 2 * RATE - (256 if kind == "OGG" else 0)
    assert_near(samples, chirp(2)[:second])
    assert_near(samples[second:], chirp(3)[:-400])


@pytest.mark.parametrize("kind", ["FLAC", "AIFF", "CAF", "AU", "W64", "RF64", "NIST"])
@pytest.mark.parametrize("second_rate", [RATE, 44100])
def test_joined_lossless_files_are_whole(tmp_path, kind, second_rate):
    first, second = written(chirp(2), format=kind), written(chirp(3, second_rate), second_rate, format=kind)
    samples = saved(tmp_path / f"a.{kind}", first, second, first).read(RATE)
    assert len(samples) == 7 * RATE
    assert_near(samples, np.concatenate([chirp(2), chirp(3), chirp(2)]))


@pytest.mark.parametrize(("name", "codec"), [("a.m4a", "aac"), ("a.mkv", "flac")])
def test_joined_containers_are_whole(tmp_path, name, codec):
    parts = [encode(tmp_path / name, codec, chirp(seconds)).read_bytes() for seconds in (2, 3)]
    assert saved(tmp_path / name, *parts).seconds == pytest.approx(5, abs=0.15)


def test_a_tag_before_a_flac_file_is_no_file_of_its_own(tmp_path):
    content = TAG + written(chirp(2), format="FLAC")
    assert saved(tmp_path / "a.flac", content).seconds == 2
    assert saved(tmp_path / "b.flac", content, content).seconds == 4


@pytest.mark.parametrize("second_rate", [RATE, 44100])
def test_joined_mp3s_with_no_tag_between_them_are_whole(tmp_path, second_rate):
    parts = written(chirp(12), format="MP3"), written(chirp(13, second_rate), second_rate, format="MP3")
    audio = saved(tmp_path / "a.mp3", *parts)
    assert 25 <= audio.seconds < 25.3
    np.testing.assert_array_equal(Audio(audio.path, 20, 24).read(RATE), audio.read(RATE)[20 * RATE : 24 * RATE])


@pytest.mark.parametrize(
    ("name", "codec", "options"), [("a.mp3", "mp3", {}), ("a.m4a", "aac", {"movflags": "faststart"})]
)
def test_a_file_with_less_than_it_states_is_cut_short(tmp_path, name, codec, options):
    content = encode(tmp_path / name, codec, chirp(4), options=options).read_bytes()
    with pytest.raises(InputError, match="cut short"):
        saved(tmp_path / name, content[: len(content) // 2]).read(RATE)


@pytest.mark.parametrize("filler", [b"\0", b"?"])
def test_a_hole_in_an_mp3_is_refused(tmp_path, filler):
    content = encode(tmp_path / "a.mp3", "mp3", chirp(10), options=BARE).read_bytes()
    with pytest.raises(InputError, match="damaged"):
        saved(tmp_path / "a.mp3", content[:20000], filler * 20000, content[40000:]).read(RATE)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("stated", [0, 4800])
def test_an_unclosed_wav_gives_the_samples_of_the_closed_one(tmp_path, subtype, stated):
    content = written(np.c_[chirp(2), chirp(2)[::-1]], format="WAV", subtype=subtype)
    closed, start = saved(tmp_path / "closed.wav", content), content.index(b"data") + 8
    sizes = struct.pack("<I", start - 8 + stated), struct.pack("<I", stated)
    audio = saved(tmp_path / "a.wav", b"RIFF", sizes[0], content[8 : start - 4], sizes[1], content[start:])
    np.testing.assert_array_equal(audio.read(RATE), closed.read(RATE))


@pytest.mark.parametrize(
    "after",
    [b"LIST" + struct.pack("<I", 9000) + b"x" * 9000, b"ID3\3" + b"x" * 9000, bytes(9000), b"\1\2" * 50],
    ids=["chunk", "tag", "zeros", "padding"],
)
def test_tags_and_padding_after_a_wav_are_not_sound(tmp_path, after):
    assert saved(tmp_path / "a.wav", written(chirp(1), format="WAV"), after).seconds == 1


@pytest.mark.parametrize(("kind", "blank"), [("FLAC", slice(22, 26)), ("RF64", slice(20, 44))])
def test_other_files_that_state_no_length_are_whole(tmp_path, kind, blank):
    content = bytearray(written(chirp(2), format=kind))
    expected = saved(tmp_path / f"closed.{kind}", content).read(RATE)
    content[blank] = bytes(blank.stop - blank.start)
    np.testing.assert_array_equal(saved(tmp_path / f"a.{kind}", content).read(RATE), expected)


def test_a_file_that_lacks_a_little_says_so(tmp_path, caplog):
    assert saved(tmp_path / "a.wav", written(chirp(60), format="WAV")[:-RATE]).seconds == 59.5
    assert "a.wav lacks its last 0.5 s" in caplog.text


def test_a_chunk_after_unpadded_samples_is_not_sound(tmp_path):
    content = written(chirp(1)[1:], format="WAV", subtype="PCM_U8")[: 44 + RATE - 1]
    audio = saved(tmp_path / "a.wav", content, b"bext", struct.pack("<I", 9000), b"x" * 9000)
    assert len(audio.read(RATE)) == RATE - 1


def test_an_empty_wav_with_a_title_holds_no_audio(tmp_path):
    with pytest.raises(InputError, match="holds no audio"):
        saved(tmp_path / "a.wav", written(np.zeros(0), format="WAV"), b"LIST\4\0\0\0INFO").read(RATE)


def test_a_second_sound_track_is_told_of(tmp_path, caplog):
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        for track in [container.add_stream("flac", rate=RATE, layout="mono") for _ in range(2)]:
            frame = av.AudioFrame.from_ndarray(chirp(1)[None], "flt", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            container.mux([*track.encode(frame), *track.encode(None)])
    assert Audio(tmp_path / "a.mkv").seconds == 1
    assert "first of the 2 sound tracks" in caplog.text
