from dataclasses import replace

import numpy as np
import pytest
import soundfile

import xlkaldi as xk
from xlkaldi.corpus import Audio

USABLE_WER = 30


def ported(toy, source, method):
    return xk.port(None, toy.lexicon, lm=xk.lm.train(toy.corpus("train").sentences), source=source, method=method)


@pytest.fixture(scope="module")
def unheard(toy, toy_source):
    return ported(toy, toy_source, "auto")


@pytest.mark.parametrize("has_frames", [True, False])
@pytest.mark.parametrize("method", ["sce", "ts-ctm"])
def test_each_method_recognises_with_or_without_source_frames(
    method, has_frames, toy, toy_source, tmp_path, word_error_rate
):
    ported(toy, toy_source if has_frames else replace(toy_source, folder=tmp_path), method).save(tmp_path / "model")
    recognizer = xk.Recognizer.load(tmp_path / "model")
    assert (recognizer.summary.method, recognizer.summary.training_minutes) == (method, 0)
    assert word_error_rate(recognizer, toy.corpus("test")) < USABLE_WER


def test_the_report_has_the_phone_map_and_no_error_rate(unheard, toy):
    assert all(f">/{phone.symbol}/<" in unheard.report for phone in toy.lexicon.phones)
    assert "word error rate" not in unheard.report and "<li><h3>More transcribed speech" in unheard.report


@pytest.mark.parametrize(("samples", "loudness"), [(500, 0.1), (900, 0.1), (32000, 0)])
def test_a_moment_of_noise_or_pure_silence_has_no_words(unheard, samples, loudness, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.random.default_rng(0).normal(0, loudness, samples), 16000)
    assert unheard.transcribe(tmp_path / "a.wav").text == ""


def test_a_long_silent_file_does_not_change_the_words_of_others(unheard, toy, tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(60 * 16000), 16000)
    test = toy.corpus("test")
    silent = replace(test.utterances[0], id="silent", speaker="silent", audio=Audio(tmp_path / "a.wav"))
    *others, _ = unheard.transcribe_corpus(xk.Corpus([*test, silent], "toy", tmp_path))
    assert others == unheard.transcribe_corpus(test)
