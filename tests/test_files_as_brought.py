"""Awkward input that no single reader can answer for, from the files to the words."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import soundfile

import xlkaldi as xk
from xlkaldi.corpus import Audio
from xlkaldi.runtime.errors import InputError

USABLE_WER = 25


def test_mixed_audio_with_no_speaker_labels_and_one_silent_file(toy, tmp_path, word_error_rate):
    forms = [(".wav", 44100, "PCM_24"), (".flac", 48000, None), (".wav", 22050, "FLOAT"), (".mp3", 44100, None)]
    for number, each in enumerate(toy.corpus("train")):
        suffix, rate, subtype = (".wav", 8000, None) if number % 10 == 9 else forms[number % len(forms)]
        samples = each.audio.read(rate) * bool(number)
        path = tmp_path / f"l'été $HOME {99 - number}{suffix}"
        soundfile.write(path, np.c_[samples, -samples] if number % 3 else samples, rate, subtype)
        path.with_suffix(".txt").write_text(" ".join(each.words).capitalize() + "!\r\n", "utf-8-sig")
    recognizer = xk.train(xk.Corpus.read(tmp_path), toy.lexicon, dev=toy.corpus("dev"), features="mfcc")
    assert word_error_rate(recognizer, toy.corpus("test")) < USABLE_WER


def test_one_speaker_with_more_workers_and_phones_that_are_digits(toy, toy_source, tmp_path, word_error_rate):
    digits = {phone: str(number) for number, phone in enumerate(toy.lexicon.phones, 10)}
    lines = (f"{word} {' '.join(map(digits.get, variants[0].phones))}" for word, variants in toy.lexicon.items())
    (tmp_path / "lexicon.txt").write_text("\n".join(lines), "utf-8")
    lexicon = xk.Lexicon.read(tmp_path / "lexicon.txt", alphabet="opaque")
    speech = xk.Corpus([replace(each, speaker="awa") for each in toy.corpus("train")], "toy", toy.folder)
    recognizer = xk.port(speech, lexicon, source=toy_source, method="bootstrap", workers=4)
    assert word_error_rate(recognizer, toy.corpus("test")) < USABLE_WER


def test_phones_that_differ_only_in_tone_are_told_apart(toy, word_error_rate):
    """Two vowels are written as one with two tones, so the tree has to ask about tone."""
    toned = {"i": xk.phonology.Phone.parse("á"), "u": xk.phonology.Phone.parse("a21")}
    lexicon = xk.Lexicon(
        {
            word: [replace(entry, phones=tuple(toned.get(phone.symbol, phone) for phone in entry.phones))]
            for word, (entry,) in toy.lexicon.items()
        }
    )
    recognizer = xk.train(toy.corpus("train"), lexicon, dev=toy.corpus("dev"), features="mfcc")
    model = recognizer.acoustic_model
    leaves = {tone: set() for tone in ("˦", "21")}
    for unit, leaf in zip(model.hmms.table.unit[1:], model.hmms.table.pdf[1:], strict=True):
        leaves.get(model.inventory.unit(unit).tone, set()).add(leaf)
    assert leaves["˦"] - leaves["21"] and leaves["21"] - leaves["˦"]
    assert word_error_rate(recognizer, toy.corpus("test")) < USABLE_WER


def test_a_translation_is_refused_also_with_no_lexicon(toy):
    random, english = np.random.default_rng(0), ["the", "man", "woman", "went", "came", "to", "market", "river", "and"]
    translated = [replace(each, words=tuple(random.choice(english, 5).tolist())) for each in toy.corpus()]
    with pytest.raises(InputError, match="not a translation"):
        xk.port(xk.Corpus(translated, "toy", toy.folder), features="mfcc")


def test_a_language_models_words_outside_the_lexicon_are_counted(toy, caplog):
    lm = xk.lm.train([*toy.corpus("train").sentences, ("日", "本")])
    recognizer = xk.port(None, toy.lexicon, lm=lm, features="mfcc")
    assert "2 words" in caplog.text and "日" in caplog.text and "日" not in recognizer.graph.words


def test_an_hour_takes_the_memory_of_ten_minutes(toy, toy_recognizer, tmp_path):
    said = toy.corpus("test").utterances[0]
    samples = said.audio.read(16000)
    with soundfile.SoundFile(path := tmp_path / "hour.flac", "w", 16000, 1) as file:
        for _ in range(12):
            file.write(np.pad(samples, (0, 300 * 16000 - len(samples))))
    peaks = {}
    for minutes in (10, 60):
        corpus = xk.Corpus([replace(said, audio=Audio(path, 0, 60 * minutes))], "toy", tmp_path)
        tracemalloc.start()
        (heard,) = toy_recognizer.transcribe_corpus(corpus, workers=1)
        peaks[minutes] = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert {word.start // 300 for word in heard.words} == set(range(minutes // 5))
    assert peaks[60] < 1.5 * peaks[10], peaks
