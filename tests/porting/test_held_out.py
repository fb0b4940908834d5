from dataclasses import replace

import pytest

import xlkaldi as xk
from xlkaldi.porting.data import hold_out, prepare_data
from xlkaldi.porting.settings import TrainSettings
from xlkaldi.runtime.errors import InputError


def recast(corpus, speakers, sentences=None):
    """Speakers read in turn, going round and round `sentences`."""
    sentences = sentences or corpus.sentences
    utterances = [
        replace(each, speaker=f"s{n * speakers // len(corpus)}", words=sentences[n % len(sentences)])
        for n, each in enumerate(corpus)
    ]
    return xk.Corpus(utterances, corpus.language, corpus.origin)


def ids(*corpora):
    return sorted(each.id for corpus in corpora for each in corpus)


def test_whole_speakers_are_held_out_as_the_seed_chooses(toy):
    corpus = recast(toy.corpus(), speakers=10)
    training, dev = hold_out(corpus, 0)
    assert not set(training.speakers) & set(dev.speakers)
    assert ids(training, dev) == ids(corpus) and 0 < len(dev) < len(training)
    assert ids(hold_out(corpus, 0)[1]) == ids(dev) != ids(hold_out(corpus, 1)[1])


def test_with_one_speaker_a_sentence_is_held_out_with_its_repeats(toy):
    corpus = recast(toy.corpus(), 1, toy.corpus().sentences[:20])
    training, dev = hold_out(corpus, 0)
    assert not set(training.sentences) & set(dev.sentences)
    assert ids(training, dev) == ids(corpus) and 0 < len(dev) < len(training)


def test_speakers_who_all_read_one_script_still_leave_text_to_learn_from(toy):
    corpus = recast(toy.corpus(), 5, toy.corpus().sentences[:12])
    job = prepare_data(corpus, toy.lexicon, TrainSettings())
    assert not set(job.training.sentences) & set(job.dev.sentences)
    with_lm = prepare_data(corpus, toy.lexicon, TrainSettings(lm=xk.lm.train(toy.corpus().sentences)))
    assert not set(with_lm.training.speakers) & set(with_lm.dev.speakers)


def test_dev_sentences_and_their_repeats_give_nothing_to_the_scoring_model(toy):
    secret = ("secret", *toy.corpus("dev").sentences[0])
    lexicon = xk.Lexicon({**toy.lexicon, "secret": toy.lexicon[secret[1]], "unspoken": toy.lexicon[secret[1]]})
    dev, training = recast(toy.corpus("dev"), 1, [secret]), toy.corpus("train")
    repeats = recast(toy.corpus("test"), 1, [secret])
    job = prepare_data(xk.Corpus([*training, *repeats], "toy", toy.folder), lexicon, TrainSettings(dev=dev))
    expected = xk.lm.train(training.sentences, vocabulary=[word for word in lexicon if word != "secret"])
    assert job.dev_lm.to_arpa() == expected.to_arpa()
    assert "secret" in job.lm.vocabulary


def test_the_final_model_learns_from_the_held_out_text_too(toy):
    job = prepare_data(toy.corpus(), toy.lexicon, TrainSettings())
    assert job.lm.to_arpa() == xk.lm.train(toy.corpus().sentences, vocabulary=toy.lexicon).to_arpa()
    assert all(job.dev_lm.log10_probability(words) < job.lm.log10_probability(words) for words in job.dev.sentences)


def test_dev_audio_is_not_trained_on_even_under_other_ids(toy):
    dev = xk.Corpus([replace(each, id=f"copy of {each.id}") for each in toy.corpus("dev")], "toy", toy.folder)
    job = prepare_data(toy.corpus(), toy.lexicon, TrainSettings(dev=dev))
    assert ids(job.training) == ids(job.corpus) == ids(toy.corpus("train"), toy.corpus("test"))


def test_one_sentence_cannot_be_held_out(toy):
    with pytest.raises(InputError, match="only one sentence"):
        hold_out(recast(toy.corpus(), 1, toy.corpus().sentences[:1]), 0)
