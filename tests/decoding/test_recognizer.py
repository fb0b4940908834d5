import shutil

import numpy as np
import pytest
import soundfile

import xlkaldi as xk
from local.synthesiser import PAUSE, Voice, synthesise
from xlkaldi.runtime.errors import InputError


def test_new_sentences_are_recognised(toy, toy_recognizer, word_error_rate):
    assert word_error_rate(toy_recognizer, toy.corpus("test")) < 10


def test_a_moved_folder_gives_the_same_words_and_times(toy, toy_recognizer, tmp_path):
    toy_recognizer.save(tmp_path / "model")
    loaded = xk.Recognizer.load((tmp_path / "model").rename(tmp_path / 'l\'été $HOME "x":1'))
    assert loaded.transcribe_corpus(toy.corpus("test")) == toy_recognizer.transcribe_corpus(toy.corpus("test"))
    assert (loaded.summary, loaded.lexicon) == (toy_recognizer.summary, toy_recognizer.lexicon)


def test_word_times_match_where_the_words_were_put(toy, toy_recognizer, tmp_path):
    random, voice, lexicon = np.random.default_rng(0), Voice(150, 1, 1, 0.1, 0.08), toy.lexicon
    # A stop begins with silence, so its start can't be heard.
    words = [word for word in lexicon if word[0] not in "ptkbdɡ"][:10]
    pieces = [synthesise([PAUSE, "a"], voice, 16000, random)[:1600]]
    for word in words:
        phones = [phone.symbol for phone in lexicon[word][0].phones]
        pieces += [synthesise(phones, voice, 16000, random), random.normal(0, 4e-4, random.integers(3000, 8000))]
    soundfile.write(tmp_path / "a.wav", np.concatenate(pieces), 16000)
    edges = np.cumsum(list(map(len, pieces)))[:-1] / 16000
    heard = toy_recognizer.transcribe(tmp_path / "a.wav").words
    assert [word.text for word in heard] == words
    np.testing.assert_allclose([time for word in heard for time in (word.start, word.end)], edges, atol=0.06)


def test_audio_cut_off_inside_a_word_gives_ordered_times_within_it(toy, toy_recognizer, altered):
    transcripts = toy_recognizer.transcribe_corpus(altered(toy.corpus("test"), lambda samples: samples[:16000]))
    for transcript in transcripts:
        times = [time for word in transcript.words for time in (word.start, word.end)]
        assert times == sorted(times) and 0 <= times[0] < times[-1] <= 1


def test_a_recording_of_one_sample_gives_a_transcript(toy_recognizer, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(1), 16000)
    assert toy_recognizer.transcribe(tmp_path / "a.wav").id == "a"


@pytest.mark.parametrize("loudness", [0, 4e-4])
def test_a_recording_with_no_speech_gives_no_words(toy_recognizer, tmp_path, loudness):
    soundfile.write(tmp_path / "a.wav", np.random.default_rng(0).normal(0, loudness, 32000), 16000)
    assert toy_recognizer.transcribe(tmp_path / "a.wav").words == ()


def test_a_new_graph_limits_the_words(toy, toy_recognizer):
    sentence = toy.corpus("test").utterances[0]
    graph = xk.Graph.compile(toy_recognizer.acoustic_model, toy.lexicon, xk.lm.train([sentence.words]))
    transcripts = toy_recognizer.with_graph(graph).transcribe_corpus(toy.corpus("test"))
    assert {word.text for each in transcripts for word in each.words} == set(sentence.words)


@pytest.mark.parametrize("damage", ["missing", "empty", "cut short", "one bit"])
def test_each_damaged_file_gives_a_clean_error(toy_model_folder, tmp_path, damage):
    folder = shutil.copytree(toy_model_folder, tmp_path / "model")
    for path in sorted(folder.iterdir()):
        whole = path.read_bytes()
        half = len(whole) // 2
        flipped = whole[:half] + bytes([whole[half] ^ 1]) + whole[half + 1 :]
        path.unlink()
        if damage != "missing":
            path.write_bytes({"empty": b"", "cut short": whole[:half], "one bit": flipped}[damage])
        with pytest.raises(InputError) as raised:
            xk.Recognizer.load(folder)
        assert raised.value.place.startswith(str(folder if path.name == "manifest.json" else path))
        path.write_bytes(whole)
