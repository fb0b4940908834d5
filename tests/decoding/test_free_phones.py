from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from typer.testing import CliRunner

import xlkaldi as xk
from xlkaldi.cli.main import app
from xlkaldi.corpus.formats import Format
from xlkaldi.decoding import phone_loop
from xlkaldi.runtime.errors import InputError


def phones_of(words, lexicon):
    return [str(phone) for word in words for phone in lexicon[word][0].phones]


@pytest.mark.parametrize("most_free", [phone_loop.MOST_FREE_PHONES, 0])
def test_words_that_the_lexicon_lacks_get_their_phones(toy, toy_recognizer, monkeypatch, most_free):
    monkeypatch.setattr(phone_loop, "MOST_FREE_PHONES", most_free)
    speech, lexicon = toy.corpus("test"), toy.lexicon
    unknown = {word for each in speech for word in each.words[::3]}
    recognizer = toy_recognizer.edited(lexicon=lexicon.restricted_to(set(lexicon) - unknown))
    said = {each.id: phones_of(each.words, lexicon) for each in speech}
    free = {each.id: each.text.split() for each in recognizer.transcribe_corpus(speech, phones=True)}
    bound = {each.id: phones_of(each.text.split(), lexicon) for each in recognizer.transcribe_corpus(speech)}
    errors = [xk.score(said, each).wer for each in (free, bound)]
    assert errors[0] < errors[1] / 2 if most_free else errors[0] < errors[1], errors


def test_a_long_recording_gives_each_phone_at_its_time_and_silence_none(toy, toy_recognizer):
    speech, pause = toy.corpus("test"), np.zeros(4 * 16000, np.float32)
    pieces, expected = [], []
    for each, aligned in zip(speech, toy_recognizer.align(speech), strict=True):
        delay = sum(map(len, pieces)) / 16000
        expected += [(phone.text, delay + (phone.start + phone.end) / 2) for phone in aligned.phones]
        pieces += [each.audio.read(16000), pause]
    assert sum(map(len, pieces)) > 30 * 16000
    heard = toy_recognizer.transcribe(np.concatenate(pieces), 16000, phones=True).words
    found = [any(each.text == text and each.start < time < each.end for each in heard) for text, time in expected]
    assert np.mean(found) > 0.85
    assert all(one.start < one.end <= other.start for one, other in pairwise(heard))
    assert not toy_recognizer.transcribe(pause, 16000, phones=True).words


def test_a_lexicons_phone_that_the_model_lacks_is_passed_over(toy, toy_recognizer, lexicon_of):
    odd = replace(toy_recognizer, lexicon=xk.Lexicon({**toy.lexicon, **lexicon_of("click ǃ a")}))
    audio = toy.corpus("test").utterances[0].audio.path
    assert odd.transcribe(audio, phones=True) == toy_recognizer.transcribe(audio, phones=True)


@pytest.mark.parametrize("form", Format)
def test_every_format_holds_the_phones_and_none_becomes_a_transcript(
    toy, toy_recognizer, toy_model_folder, tmp_path, form
):
    soundfile.write(audio := tmp_path / "x.wav", toy.corpus("test").utterances[0].audio.read(16000), 16000)
    command = ["transcribe", toy_model_folder, audio, "--phones", "--format", form.value, "--out", tmp_path]
    CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False)
    phones = toy_recognizer.transcribe(audio, phones=True).text.split()
    text = (path := tmp_path / f"x{form.suffix}").read_text("utf-8")
    tokens = iter(text.translate(str.maketrans('"<>[]', "     ")).split())
    assert len(phones) > 5 and all(phone in tokens for phone in phones)
    path.write_text(text.replace(f"{phones[0]} {phones[1]}", f"{phones[0]} ʘ"), "utf-8")  # as a user corrects it
    assert not xk.Corpus.read(tmp_path).sentences


def test_lists_of_sentences_are_for_words(toy_model_folder):
    with pytest.raises(InputError, match="--phones"):
        CliRunner().invoke(
            app, ["transcribe", str(toy_model_folder), "x", "--phones", "--nbest=2"], catch_exceptions=False
        )
