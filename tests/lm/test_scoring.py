import math

import pytest

from xlkaldi import lm

ARPA = (
    "\\data\\\nngram 1=5\nngram 2=2\n\\1-grams:\n-99 <s> -0.5\n-1 a -0.25\n-99 never\n-2 <unk>\n-0.5 </s>\n"
    "\\2-grams:\n-0.25 <s> a\n-0.75 <unk> a\n\\end\\\n"
)


@pytest.fixture
def model(tmp_path):
    (tmp_path / "lm").write_text(ARPA)
    return lm.LanguageModel.read(tmp_path / "lm")


def test_perplexity_worked_out_on_paper(model):
    text = [["<s>", "a", "other", "a", "</s>"], ["never"]]
    # 0.25 + 0.75 + (0.25 + 0.5) + 0.5, over two words and two ends.
    assert str(lm.perplexity(model, text)) == (
        "2 sentences, 4 words, 1 OOVs\n1 zeroprobs, logprob= -2.25 ppl= 3.651741 ppl1= 13.33521"
    )
    assert lm.perplexity(model, text, score_unknown=True) == lm.Perplexity(2, 4, 0, 1, -4.5)
    assert lm.perplexity(model.restricted_to(["a", "never"]), text) == lm.Perplexity(2, 4, 1, 1, -2.5)
    assert str(lm.perplexity(model, [])).endswith("ppl= undefined ppl1= undefined")


def test_many_sentences_and_ngrams_at_once(model):
    assert model.log10_probabilities([["a"], [], ["other", "a"]]).tolist() == [-1, -1, -4]
    ngrams = [["a"], ["<s>", "a"], ["a", "a", "a"], ["a", "other"]]
    assert model.ngram_log10_probabilities(ngrams).tolist() == [-1, -0.25, -1.25, -2.25]
    assert model.restricted_to(["a"]).ngram_log10_probabilities([["other"]]).tolist() == [-math.inf]
    assert len(model.log10_probabilities([])) == len(model.ngram_log10_probabilities([])) == 0


def test_words_of_any_length_are_written_whole(zipfian):
    words = {f"w{rank}": "ŋ" * (rank % 23) + str(rank) for rank in range(300)}
    text = [[words[word] for word in sentence] for sentence in zipfian(3000, 300)]
    model = lm.train(text)
    lines = [line.split("\t") for line in model.to_arpa().splitlines() if "\t" in line]
    expected = model.ngram_log10_probabilities(line[1].split(" ") for line in lines)
    assert len(model.tables[2]) > 10_000
    assert len({line[1] for line in lines}) == sum(map(len, model.tables))
    assert [line[0] for line in lines] == [f"{value:.6f}" for value in expected]


def test_kenlm_gives_our_scores(tmp_path, zipfian, kenlm):
    text, probes = zipfian(300, 80), zipfian(50, 90, seed=1)
    models = [
        lm.train(text, smoothing=name, cutoffs=[1, 1, 2]) for name in ("kneser-ney", "witten-bell", "good-turing")
    ]
    mixed = lm.mix([lm.train(zipfian(50, 85, seed=2), 4), lm.train(text, 2, open_vocabulary=False)])
    models += [mixed, lm.prune(mixed, size=400), mixed.with_words(["w89"]).boosted({"w3": 5}), lm.train([["w0"]])]
    for model in models:
        model.write(tmp_path / "lm.arpa")
        theirs = kenlm.Model(str(tmp_path / "lm.arpa"))
        assert [theirs.score(" ".join(words)) for words in probes] == pytest.approx(
            model.log10_probabilities(probes), abs=1e-4
        )
