"""Whatever makes a model, every history of its written file sums to one."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xlkaldi import lm
from xlkaldi.runtime.errors import InputError

QUICK = settings(max_examples=50, derandomize=True, deadline=None, database=None)
SMOOTHINGS = ["kneser-ney", "witten-bell", "good-turing"]
SENTENCES = st.lists(st.lists(st.sampled_from("abcd"), max_size=7), min_size=1, max_size=8)


@st.composite
def models(draw, smoothings=SMOOTHINGS):
    vocabulary = draw(st.none() | st.sets(st.sampled_from("abcz")))
    cutoffs = sorted(draw(st.lists(st.integers(1, 3), min_size=1, max_size=3)))
    return lm.train(
        draw(SENTENCES) * draw(st.sampled_from([1, 1, 9])),
        draw(st.integers(1, 4)),
        vocabulary,
        smoothing=draw(st.sampled_from(smoothings)),
        cutoffs=cutoffs if vocabulary is None else [1, *cutoffs],
        open_vocabulary=draw(st.booleans()),
    )


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
@QUICK
@given(st.data())
def test_training(arpa, smoothing, data):
    written = arpa(data.draw(models([smoothing])))
    written.check_sums_to_one()
    assert (
        min(written.probability(history, word) for history in written.histories() for word in written.targets) > 1e-12
    )


@QUICK
@given(st.lists(st.tuples(models(), st.sampled_from([0, 0.01, 1])), max_size=2), models())
def test_mixing(arpa, weighted, last):
    components, weights = zip(*weighted, (last, 1), strict=True)
    arpa(lm.mix(components, weights=weights)).check_sums_to_one()


@QUICK
@given(models(), st.integers(0, 20), st.sampled_from([0, 1e-3, 0.05, 10]))
def test_pruning(arpa, model, spare, threshold):
    by_size = lm.prune(model, size=len(model.symbols) + spare)
    assert len(arpa(by_size).entries) == min(len(model.symbols) + spare, len(arpa(model).entries))
    for written in map(arpa, (by_size, lm.prune(model, threshold=threshold))):
        written.check_sums_to_one()
        assert all(ngram[1:] in written.entries for ngram in written.entries if len(ngram) > 1)


@QUICK
@given(models(), st.sets(st.sampled_from("abcd")), st.sampled_from([1e-3, 1, 7, 1e4]))
def test_restricting_and_boosting_keep_the_other_ratios(arpa, model, words, factor):
    before = arpa(model)
    boosts = dict.fromkeys(words & set(model.vocabulary), factor)
    for after, gains in ((arpa(model.restricted_to(words).normalized()), {}), (arpa(model.boosted(boosts)), boosts)):
        for history in after.histories():
            shares = [gains.get(word, 1) * before.probability(history, word) for word in after.targets]
            found = [after.probability(history, word) for word in after.targets]
            assert max(abs(one * sum(shares) / share - 1) for one, share in zip(found, shares, strict=True)) < 1e-4


@QUICK
@given(models())
def test_adding_words(arpa, model):
    larger = model.with_words(["new", "a", "new", "</s>"])
    assert sorted(larger.vocabulary) == sorted({*model.vocabulary, "new", "a"})
    arpa(larger).check_sums_to_one()


def test_a_new_word_is_as_likely_as_a_rare_one(arpa):
    written = arpa(lm.train([list("aaaabcd")], 2).with_words(["new"]))
    assert written.probability(("<s>",), "new") == pytest.approx(written.probability(("<s>",), "c"))


@pytest.mark.parametrize("factors", [{"z": 2}, {"<s>": 2}, {"a": 0}, {"a": float("nan")}, {"a": 1e30}])
def test_bad_boosts(factors):
    with pytest.raises(InputError):
        lm.train([["a"]]).boosted(factors)
