from collections import Counter

import pytest

from xlkaldi import lm
from xlkaldi.runtime.errors import InputError

TEXT = [["a", "b"], ["a", "b"], ["a", "c"]]


def test_witten_bell_worked_out_on_paper(arpa):
    written = arpa(lm.train(TEXT, 2, smoothing="witten-bell"))
    # Nine events of four kinds, among five symbols; after "a", three events of two kinds.
    b, c, unknown = ((count + 4 / 5) / 13 for count in (2, 1, 0))
    found = [written.probability(("a",), word) for word in ("b", "c", "<unk>")]
    assert found == pytest.approx([(2 + 2 * b) / 5, (1 + 2 * c) / 5, 2 * unknown / 5], rel=1e-5)


def test_a_cut_off_count_goes_to_the_lower_order(arpa):
    written = arpa(lm.train(TEXT, 2, smoothing="witten-bell", cutoffs=[1, 2]))
    assert {ngram for ngram in written.entries if len(ngram) == 2} == {("<s>", "a"), ("a", "b"), ("b", "</s>")}
    assert written.probability(("a",), "c") == pytest.approx(3 / 5 * (1 + 4 / 5) / 13, rel=1e-5)


def test_the_first_cut_off_makes_rare_words_unknown():
    assert lm.train(TEXT, cutoffs=[2]).to_arpa() == lm.train(TEXT, 3, ["a", "b"], cutoffs=[1, 2]).to_arpa()


def test_katz_matches_the_formulas(arpa, zipfian):
    sentences = zipfian(6000, 300)
    counts = Counter(pair for words in sentences for pair in zip(["<s>", *words], [*words, "</s>"], strict=True))
    n = Counter(counts.values())

    def ratios(k):
        common = (k + 1) * n[k + 1] / n[1]
        return {r: ((r + 1) * n[r + 1] / (r * n[r]) - common) / (1 - common) for r in range(1, k + 1)}

    discounts = next(found for found in map(ratios, range(7, 1, -1)) if all(0 < d < 1 for d in found.values()))
    written = arpa(lm.train(sentences, 2, smoothing="good-turing"))
    for history in ("w0", "w10", "w200"):
        seen = {word: count for (first, word), count in counts.items() if first == history}
        expected = {word: count * discounts.get(count, 1) / sum(seen.values()) for word, count in seen.items()}
        unseen = {word: written.probability((), word) for word in written.targets if word not in seen}
        scale = (1 - sum(expected.values())) / sum(unseen.values())
        expected |= {word: scale * probability for word, probability in unseen.items()}
        assert {word: written.probability((history,), word) for word in expected} == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("smoothing", ["kneser-ney", "witten-bell", "good-turing"])
@pytest.mark.parametrize("count", [1, 50])
def test_a_few_sentences_give_every_word_a_chance(zipfian, smoothing, count):
    model = lm.train(zipfian(count, 200), vocabulary=[f"w{rank}" for rank in range(200)], smoothing=smoothing)
    result = lm.perplexity(model, zipfian(100, 200, seed=1))
    assert (result.oovs, result.zeroprobs) == (0, 0)
    assert result.ppl < 250


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"smoothing": "best"}, "witten-bell"),
        ({"cutoffs": [1, 3, 2]}, "never falling"),
        ({"cutoffs": [0]}, "from 1"),
        ({"cutoffs": [2], "vocabulary": ["a"]}, "both"),
        ({"order": 10**9}, "from 1 to"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(InputError, match=message):
        lm.train(TEXT, **options)
