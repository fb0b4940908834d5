import math

import numpy as np
import pytest

from xlkaldi import lm
from xlkaldi.runtime.errors import InputError


def stationary(written):
    """The probability of each full history, from the Markov chain written out as a matrix."""
    states = written.histories()
    transitions = np.zeros((len(states), len(states)))
    for row, state in enumerate(states):
        for word in written.targets:
            following = ("<s>",) if word == "</s>" else (*state, word)[1 - written.order :]
            transitions[row, states.index(following)] += written.probability(state, word)
    shares = np.linalg.matrix_power(transitions, 200)[0]
    return dict(zip(states, shares / shares.sum(), strict=True))


def entropy_rise(written, shares, ngram):
    history = ngram[:-1]
    old = {word: written.probability(history, word) for word in written.targets}
    below = {
        w: written.probability(history[1:], w) for w in old if w == ngram[-1] or (*history, w) not in written.entries
    }
    backoff = sum(old[word] for word in below) / sum(below.values())
    marginal = sum(share for state, share in shares.items() if state[-len(history) :] == history)
    return marginal * sum(old[word] * math.log(old[word] / (backoff * below[word])) for word in below)


@pytest.mark.parametrize(("smoothing", "order"), [("kneser-ney", 3), ("kneser-ney", 4), ("good-turing", 2)])
def test_the_ngrams_that_stay_are_those_of_brute_force(arpa, zipfian, smoothing, order):
    model = lm.train(zipfian(25, 5), order, smoothing=smoothing)
    written = arpa(model)
    shares = stationary(written)
    rises = {ngram: entropy_rise(written, shares, ngram) for ngram in written.entries if len(ngram) > 1}
    ranked = sorted(rises.values())
    for place in (len(ranked) // 3, len(ranked) // 2, len(ranked) - 4):
        limit = (ranked[place] + ranked[place + 1]) / 2
        needed = [ngram for ngram, rise in rises.items() if rise > limit]
        parts = {ngram[start:end] for ngram in needed for start in range(order) for end in range(order + 1)}
        pruned = arpa(lm.prune(model, threshold=math.expm1(limit)))
        assert pruned.entries.keys() == {ngram for ngram in written.entries if len(ngram) == 1 or ngram in parts}
        for ngram in needed:
            assert pruned.entries[ngram][0] == pytest.approx(written.entries[ngram][0], rel=1e-5)


def test_a_foreign_model_with_missing_suffixes_and_no_normalisation(arpa, tmp_path):
    (tmp_path / "lm").write_text(
        "\\data\\\nngram 1=4\nngram 2=2\nngram 3=2\n\\1-grams:\n0 <s> -0.3\n-0.5 a -0.2\n-0.7 b -0.1\n-0.9 </s>\n"
        "\\2-grams:\n-0.2 <s> a -0.4\n-0.4 a a 0.1\n\\3-grams:\n-0.1 <s> a b\n-0.6 a a </s>\n\\end\\\n"
    )
    model = lm.LanguageModel.read(tmp_path / "lm")
    normalized, unpruned = arpa(model.normalized()), arpa(lm.prune(model, threshold=0))
    for history in normalized.histories():
        for word in normalized.targets:
            assert unpruned.probability(history, word) == pytest.approx(normalized.probability(history, word), rel=1e-4)
    for written in (normalized, arpa(lm.prune(model, size=7)), arpa(lm.mix([model, lm.train([["c"]])]))):
        written.check_sums_to_one()


@pytest.mark.parametrize("limits", [{}, {"size": 9, "threshold": 1}, {"size": 3}, {"threshold": math.nan}])
def test_bad_limits(limits):
    with pytest.raises(InputError):
        lm.prune(lm.train([["a"]]), **limits)
