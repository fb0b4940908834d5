from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

import xlkaldi as xk
from xlkaldi.corpus import Utterance
from xlkaldi.porting.data import hold_out, prepare_data, split_for_dev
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


def made_up(count, speaker, file):
    """Sentences of 3 s, all different. The audio is never opened."""

    def utterance(n):
        audio = SimpleNamespace(path=Path(file(n)), command=None, start=3.0 * n, seconds=3.0)
        return Utterance(str(n), speaker(n), audio, (f"w{n}",), "")

    return xk.Corpus(sorted(map(utterance, range(count)), key=lambda each: each.id), "toy", Path())


def runs_in(corpus):
    numbers = {int(each.id) for each in corpus}
    return sum(n - 1 not in numbers for n in numbers)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("speaker", "file"),
    [
        (lambda n: f"s{n // 100}", lambda n: f"{n}.wav"),
        (lambda n: f"s{n % 2}", lambda n: "talk.wav"),
        (lambda n: f"clip{n}", lambda n: f"clip{n}.wav"),
    ],
    ids=["three speakers", "a conversation", "clips with no labels"],
)
def test_long_runs_are_held_out_from_all_over(speaker, file, seed):
    split = split_for_dev(made_up(300, speaker, file), None, seed)
    assert split.dev.seconds == pytest.approx(180, abs=15)
    assert runs_in(split.dev) == len(set(split.blocks.values())) == 6
    assert {int(each.id) // 100 for each in split.dev} == {0, 1, 2}


def test_a_few_speakers_many_recordings_are_held_out_whole():
    training, dev = hold_out(made_up(300, lambda n: f"s{n % 2}", lambda n: f"{n // 20}.wav"), 0)
    assert not {each.audio.path for each in training} & {each.audio.path for each in dev}
    assert dev.seconds == 180


def test_the_one_who_speaks_most_is_not_held_out_whole():
    training, dev = hold_out(made_up(300, lambda n: f"s{max(n, 200) // 10}", lambda n: f"{n}.wav"), 0)
    assert "s20" in training.speakers and "s20" in dev.speakers


def test_with_one_speaker_a_sentence_is_held_out_with_its_repeats(toy):
    corpus = recast(toy.corpus(), 1, toy.corpus().sentences[:20])
    training, dev = hold_out(corpus, 0)
    assert not set(training.sentences) & set(dev.sentences)
    assert ids(training, dev) == ids(corpus) and 0 < len(dev) < len(training)


def test_speakers_who_all_read_one_script_still_leave_text_to_learn_from(toy):
    corpus = recast(toy.corpus(), 10, toy.corpus().sentences[:6])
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


def test_one_phrase_by_several_speakers_will_do_if_no_text_is_needed(toy):
    training, dev = hold_out(recast(toy.corpus(), 3, toy.corpus().sentences[:1]), 0, text_needed=False)
    assert (len(training.speakers), len(dev.speakers)) == (2, 1)
