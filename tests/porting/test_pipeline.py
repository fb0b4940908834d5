import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from inspect import signature

import numpy as np
import pytest

import xlkaldi as xk
from xlkaldi.lexicon import Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.porting.pipeline import port_each
from xlkaldi.transfer.methods import METHODS

USABLE_WER = 15


@pytest.fixture(scope="module")
def little(toy):
    corpus = toy.corpus("train")
    return corpus.subset(each.id for each in corpus.utterances[::2])


def train(toy, corpus, lexicon=None, **options):
    return xk.train(corpus, lexicon or toy.lexicon, **{"dev": toy.corpus("dev"), "features": "mfcc"} | options)


def test_each_method_gives_a_usable_model_that_can_be_stored(toy, little, toy_source, tmp_path, word_error_rate):
    rates = {}
    for method, made in port_each(little, toy.lexicon, list(METHODS), source=toy_source, dev=toy.corpus("dev")):
        made.save(tmp_path / method)
        recognizer = xk.Recognizer.load(tmp_path / method)
        assert recognizer.summary.method == method
        rates[method] = word_error_rate(recognizer, toy.corpus("test"))
    assert rates.keys() == METHODS.keys() and max(rates.values()) < USABLE_WER, rates


def test_a_method_gives_the_same_model_alone_as_after_others(toy, little, toy_source):
    inputs = {"source": toy_source, "dev": toy.corpus("dev")}
    _, after = dict(port_each(little, toy.lexicon, ["pdts", "ts-ctm"], **inputs)).values()
    alone = xk.port(little, toy.lexicon, method="ts-ctm", **inputs)
    assert np.array_equal(after.acoustic_model.mixtures.means, alone.acoustic_model.mixtures.means)


def test_without_dev_the_final_model_is_trained_on_everything(toy, little, toy_source):
    recognizer = xk.port(little, toy.lexicon, source=toy_source, features="mfcc")
    assert recognizer.summary.compared.keys() >= {"bootstrap", "sce"}
    assert "held-out" in recognizer.summary.dev
    assert recognizer.acoustic_model.occupancy.sum() == pytest.approx(100 * little.seconds, rel=0.01)
    assert set(recognizer.graph.words) >= set(toy.lexicon)


def test_the_number_of_threads_changes_no_byte(toy, toy_model_folder, tmp_path, contents, empty_cache):
    for workers in (1, 2):
        train(toy, toy.corpus("train"), workers=workers).save(tmp_path)
        assert contents(tmp_path) == contents(toy_model_folder)


def test_spawned_processes_give_the_same_model_and_words_as_threads(toy, little, toy_source, tmp_path, contents):
    results = []
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        for workers in (pool, 2):
            options = {"dev": toy.corpus("dev"), "features": "mfcc", "workers": workers}
            recognizer = xk.port(little, toy.lexicon, source=toy_source, **options)
            recognizer.save(tmp_path)
            results.append((contents(tmp_path), recognizer.transcribe_corpus(toy.corpus("dev"), workers)))
    assert results[0] == results[1]


def test_plp_with_pitch_trains(toy, little, tmp_path, word_error_rate):
    train(toy, little, features="plp", pitch=True).save(tmp_path)
    assert (tmp_path / "plp.conf").exists() and (tmp_path / "pitch.conf").exists()
    assert word_error_rate(xk.Recognizer.load(tmp_path), toy.corpus("test")) < USABLE_WER


def test_telephone_speech_gets_its_own_band_and_borrows_from_a_wideband_source(make_toy, toy_source, word_error_rate):
    calls = make_toy("calls", utterances=40, speakers=2, seed=5, rate=8000)
    ported = xk.port(calls.corpus("train"), calls.lexicon, source=toy_source, dev=calls.corpus("dev"), features="mfcc")
    assert ported.acoustic_model.space.front_end.sample_rate == 8000
    assert word_error_rate(ported, calls.corpus("test")) < USABLE_WER


def test_long_leading_digital_silence_does_not_collapse_training(toy, little, altered, word_error_rate):
    padded, test = (altered(part, lambda samples: np.pad(samples, (48000, 0))) for part in (little, toy.corpus("test")))
    recognizer = train(toy, padded)
    assert word_error_rate(recognizer, test) < USABLE_WER
    assert min(word.start for each in recognizer.transcribe_corpus(test) for word in each.words) > 3


def test_words_with_rare_and_unheard_phones_are_recognised(toy):
    def respelt(word, old, new):
        phones = toy.lexicon[word][0].phones
        return [Pronunciation(tuple(Phone.parse(new) if phone.symbol == old else phone for phone in phones))]

    tested = {word for sentence in toy.corpus("test").sentences for word in sentence}
    unheard, rare = (min(word for word in tested if word[0] == phone) for phone in "sm")
    lexicon = xk.Lexicon({**toy.lexicon, unheard: respelt(unheard, "s", "sʲ"), rare: respelt(rare, "m", "mː")})
    usable = [each for each in toy.corpus("train") if unheard not in each.words]
    kept = [each for each in usable if rare not in each.words] + [each for each in usable if rare in each.words][:1]
    recognizer = train(toy, xk.Corpus(kept, "toy", toy.folder), lexicon)
    heard = {word.text for each in recognizer.transcribe_corpus(toy.corpus("test")) for word in each.words}
    assert {unheard, rare} <= heard


def test_a_few_faulty_utterances_are_named_and_do_no_harm(toy, little, caplog, word_error_rate):
    overlong, untranscribed, unknown, *rest = little
    faulty = [
        replace(overlong, words=overlong.words * 20),
        replace(untranscribed, words=()),
        replace(unknown, words=("zebra", *unknown.words[1:])),
    ]
    recognizer = train(toy, xk.Corpus(faulty + rest, "toy", toy.folder))
    assert all(name in caplog.text for name in (overlong.id, untranscribed.id, "zebra"))
    assert word_error_rate(recognizer, toy.corpus("test")) < USABLE_WER


def test_train_port_and_port_each_have_the_same_keywords_and_defaults():
    train, port, each = (
        {parameter for parameter in signature(function).parameters.values() if parameter.kind is parameter.KEYWORD_ONLY}
        for function in (xk.train, xk.port, port_each)
    )
    assert train < each < port and [parameter.name for parameter in port - each] == ["method"]
