import pytest

import xlkaldi as xk
from xlkaldi.porting import text_model
from xlkaldi.porting.data import prepare_data
from xlkaldi.porting.settings import TrainSettings
from xlkaldi.runtime.errors import InputError


def job_with(toy, *texts, lm=None):
    train = toy.corpus("train")
    return prepare_data(
        train.subset(each.id for each in train.utterances[:12]),
        toy.lexicon,
        TrainSettings(dev=toy.corpus("dev"), lm=lm, texts=texts),
    )


def test_dev_sentences_in_a_text_teach_only_the_final_model(toy):
    other, dev = toy.corpus("test").sentences, toy.corpus("dev").sentences
    clean, leaking = job_with(toy, other), job_with(toy, other + dev * 5)
    assert leaking.dev_lm.to_arpa() == clean.dev_lm.to_arpa()
    assert all(leaking.lm.log10_probability(words) > clean.lm.log10_probability(words) for words in dev)


def test_an_unlike_text_gets_little_weight(toy):
    odd = [(word,) * 9 for word in list(toy.lexicon)[:2]] * 200
    dev = toy.corpus("dev").sentences
    alone, mixed = (xk.lm.perplexity(job.lm, dev).ppl for job in (job_with(toy), job_with(toy, odd)))
    assert mixed < 1.1 * alone < xk.lm.perplexity(xk.lm.train(odd, vocabulary=toy.lexicon), dev).ppl


def test_a_file_as_typed_gives_the_model_of_its_sentences(toy, tmp_path):
    sentences = toy.corpus("test").sentences
    (tmp_path / "story.txt").write_text(" ".join(" ".join(words).capitalize() + "." for words in sentences), "utf-8")
    assert job_with(toy, tmp_path / "story.txt").lm.to_arpa() == job_with(toy, sentences).lm.to_arpa()


def test_a_large_model_is_cut_to_size_and_keeps_the_transcripts_words(toy, monkeypatch):
    monkeypatch.setattr(text_model, "MOST_WORDS", 5)
    monkeypatch.setattr(text_model, "MOST_NGRAMS", 80)
    job = job_with(toy, toy.corpus("train").sentences)
    assert len(job.dev_lm.vocabulary) == 5 and sum(map(len, job.lm.tables)) <= 80
    assert {word for words in job.corpus.sentences for word in words} <= set(job.lm.vocabulary)


def test_a_text_in_another_language_is_refused(toy):
    with pytest.raises(InputError, match="none of its words"):
        job_with(toy, ["the zebra sleeps"])


def test_text_and_a_lexicon_are_enough(toy, toy_source, word_error_rate):
    recognizer = xk.port(None, toy.lexicon, texts=[toy.corpus("train").sentences], source=toy_source)
    assert word_error_rate(recognizer, toy.corpus("test")) < 50
