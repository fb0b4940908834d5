import numpy as np
import pytest
import soundfile

from local.synthesiser import Voice, synthesise
from local.toy import make_language
from xlkaldi.runtime.errors import InputError


def table(path):
    return [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]


def phone_set(corpus):
    return {phone for _, phones in table(corpus / "lexicon.txt") for phone in phones.split()}


def test_the_table_describes_the_audio_and_the_splits_divide_it(tmp_path):
    corpus = make_language(tmp_path, "aa", utterances=20, speakers=3, seed=1, rate=8000)
    header, *rows = table(corpus / "utterances.tsv")
    assert header == ["id", "speaker", "audio", "seconds", "text"]
    assert len({row[1] for row in rows}) == 3
    for _, _, audio, seconds, _ in rows:
        info = soundfile.info(corpus / audio)
        assert (info.samplerate, info.duration) == (8000, pytest.approx(float(seconds), abs=0.01))
    assert {word for row in rows for word in row[4].split()} == {word for word, _ in table(corpus / "lexicon.txt")}
    splits = [(corpus / "splits" / f"{name}.txt").read_text().split() for name in ("train", "dev", "test")]
    assert [len(split) for split in splits] == [14, 2, 4]
    assert {name for split in splits for name in split} == {row[0] for row in rows}


def test_the_seed_fixes_the_language(tmp_path):
    first, again, other = (
        make_language(tmp_path / place, "aa", utterances=2, speakers=1, seed=seed)
        for place, seed in [("first", 1), ("again", 1), ("other", 2)]
    )
    for name in "utterances.tsv", "lexicon.txt", "audio/aa-s00-0001.wav":
        assert (first / name).read_bytes() == (again / name).read_bytes() != (other / name).read_bytes()
    assert len(phone_set(first)) == len(phone_set(other)) == 15
    assert 9 <= len(phone_set(first) & phone_set(other)) < 15


@pytest.mark.parametrize(("phone", "tract", "peak"), [("a", 1, 780), ("i", 1, 280), ("a", 1.3, 600), ("ʃ", 1, 2700)])
def test_a_phone_is_loudest_at_its_resonance(phone, tract, peak):
    voice = Voice(pitch=100, tract=tract, tempo=1, tilt=0, gain=0.1)
    samples = synthesise([phone] * 8, voice, 16000, np.random.default_rng(0))
    spectrum = np.abs(np.fft.rfft(samples, 16000))
    assert np.convolve(spectrum**2, np.ones(101), "same").argmax() == pytest.approx(peak, rel=0.15)


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "aa").mkdir()
    (tmp_path / "aa" / "lexicon.txt").write_text("mine")
    with pytest.raises(InputError, match="no preparer made it"):
        make_language(tmp_path, "aa", utterances=2, speakers=1, seed=0)
    assert (tmp_path / "aa" / "lexicon.txt").read_text() == "mine"
