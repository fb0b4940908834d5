import numpy as np
import pytest

from xlkaldi import lm
from xlkaldi.lm.unlearning import learnt_sentences, unlearnt


@pytest.fixture(scope="module")
def texts():
    """Zipf's law for the words, and for what follows each."""
    random = np.random.default_rng(0)

    def sentence():
        words = [random.zipf(1.4)]
        for _ in range(random.integers(3, 8)):
            words.append((words[-1] * 7 % 5 + random.zipf(1.4)) % 5000)
        return tuple(f"w{each}" for each in words)

    return [sentence() for _ in range(600)], [sentence() for _ in range(60)]


@pytest.mark.parametrize(
    "options", [{"order": 2}, {"order": 3}, {"order": 4}, {"smoothing": "witten-bell"}, {"cutoffs": (1, 1, 2)}], ids=str
)
def test_it_is_near_the_model_that_never_saw_the_sentences(options, texts):
    rest, held = texts
    aware, unaware = lm.train(rest + held, **options), lm.train(rest, **options)
    assert learnt_sentences(aware, held) == held and learnt_sentences(unaware, held) == []
    copy = unlearnt(aware, held)
    flattered, found, true = (lm.perplexity(model, held) for model in (aware, copy, unaware))
    assert flattered.ppl < 0.8 * true.ppl and found.ppl == pytest.approx(true.ppl, rel=0.15)
    assert found.oovs == pytest.approx(true.oovs, rel=0.1)
    for history in [(), held[0][:1], held[0][:2]]:
        following = [(*history, word) for word in copy.symbols if word != lm.SENTENCE_START]
        assert (10 ** copy.ngram_log10_probabilities(following)).sum() == pytest.approx(1)


def test_only_the_sentences_that_it_saw_are_named(texts):
    rest, held = texts
    found = learnt_sentences(lm.train(rest + held[:45]), held)
    assert found[:45] == held[:45] and len(found[45:]) < 15 / 2  # a new sentence may have only known pairs


def test_unlearning_nothing_changes_nothing(texts):
    rest, held = texts
    model = lm.train(rest)
    assert unlearnt(model, []).log10_probabilities(held) == pytest.approx(model.log10_probabilities(held))


def test_a_model_of_single_words_tells_nothing(texts):
    assert learnt_sentences(lm.train(texts[1], order=1), texts[1]) == []
