import numpy as np
import pytest

from xlkaldi import lm
from xlkaldi.runtime.errors import InputError


def test_listed_ngrams_have_the_weighted_sum(arpa, zipfian):
    words = [f"w{rank}" for rank in range(20)]
    models = [lm.train(zipfian(30, 20, seed), order, words) for seed, order in enumerate((2, 3))]
    first, second, mixed = map(arpa, [*models, lm.mix(models, weights=[1, 3])])
    assert mixed.entries.keys() == first.entries.keys() | second.entries.keys()
    for ngram, (probability, _) in mixed.entries.items():
        one, other = (part.probability(ngram[:-1], ngram[-1]) for part in (first, second))
        assert probability == pytest.approx(one / 4 + 3 * other / 4, rel=1e-5)


def test_unknown_mass_is_shared_and_a_closed_model_has_none(arpa):
    models = [lm.train([["a", "<unk>"]], 1), lm.train([["a", "b", "b", "c"]], 1, open_vocabulary=False)]
    first, second, mixed = map(arpa, [*models, lm.mix(models)])
    unknown, b, c = first.probability((), "<unk>"), second.probability((), "b"), second.probability((), "c")
    assert mixed.probability((), "b") == pytest.approx((unknown * b / (unknown + b + c) + b) / 2, rel=1e-5)
    assert mixed.probability((), "<unk>") == pytest.approx(unknown * unknown / (unknown + b + c) / 2, rel=1e-5)


def test_tuned_weights_are_the_best_of_a_fine_grid(arpa, zipfian):
    words = [f"w{rank}" for rank in range(30)]
    models = [lm.train(zipfian(count, 30, count), 2, words) for count in (20, 60)]
    dev = [*zipfian(40, 30, 5), ["w1", "stranger", "w2"]]
    known = [[word if word in words else "<unk>" for word in sentence] for sentence in dev]
    pairs = [pair for row in known for pair in zip(["<s>", *row], [*row, "</s>"], strict=True) if pair[1] != "<unk>"]
    one, other = (np.array([part.probability((a,), b) for a, b in pairs]) for part in map(arpa, models))
    best = max(np.linspace(0, 1, 2001), key=lambda weight: np.log(weight * one + (1 - weight) * other).sum())
    weights = lm.mixture_weights(models, dev)
    assert 0.05 < best < 0.95
    assert weights == pytest.approx((best, 1 - best), abs=5e-4)
    assert lm.mix(models, tune_on=iter(dev)).to_arpa() == lm.mix(models, weights=weights).to_arpa()


@pytest.mark.parametrize(
    "options",
    [
        *({"weights": weights} for weights in ([1], [0, 0], [2, -1], [1, float("nan")], [1, float("inf")])),
        *({"tune_on": text} for text in ([], [["other"]])),
        {"weights": [1, 1], "tune_on": [["a"]]},
    ],
)
def test_bad_weights(options):
    with pytest.raises(InputError):
        lm.mix([lm.train([["a"]])] * 2, **options)


def test_vocabulary_selection_worked_out_on_paper():
    # The corpora share no word, so their weights are their shares of the dev words that either has.
    chosen = lm.select_vocabulary([[list("aaab")], [list("xxxxxyyyzz")]], [list("aabx"), ["new"]], size=3)
    assert chosen.weights == pytest.approx((0.75, 0.25))
    assert chosen.words == ("a", "b", "x")
    assert chosen.oov_curve == pytest.approx([1, 0.6, 0.4, 0.2, 0.2, 0.2])
    assert chosen.oov_rate == pytest.approx(0.2)


def test_vocabulary_selection_finds_planted_weights():
    # The dev text has the frequencies of 0.2 of the first corpus and 0.8 of the second.
    chosen = lm.select_vocabulary([[list("aaab")], [list("abbc")]], [list("a" * 7 + "b" * 9 + "c" * 4)])
    assert chosen.weights == pytest.approx((0.2, 0.8), abs=1e-4)
    assert chosen.words == ("b", "a", "c")
