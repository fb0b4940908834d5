import math
from collections import Counter, defaultdict
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xlkaldi import lm
from xlkaldi.runtime.errors import InputError

QUICK = settings(max_examples=40, derandomize=True, deadline=None, database=None)
TEXTS = st.lists(st.lists(st.sampled_from("abcd"), max_size=7), min_size=1, max_size=12)
VOCABULARIES = st.none() | st.sets(st.sampled_from("abcz"))


class Textbook:
    """Chen and Goodman's recursive definition, on dictionaries and exact fractions."""

    def __init__(self, sentences, order, vocabulary=None):
        self.order = order
        words = {word for sentence in sentences for word in sentence} if vocabulary is None else vocabulary
        self.targets = {*words, "</s>", "<unk>"}
        seen = Counter()
        for tokens in map(self.padded, sentences):
            for length in range(1, order + 1):
                seen.update(tokens[start : start + length] for start in range(len(tokens) - length + 1))
        del seen["<s>",]
        predecessors = Counter(ngram[1:] for ngram in seen)
        counts = {g: n if len(g) == order or g[0] == "<s>" else predecessors[g] for g, n in seen.items()}
        self.followers = defaultdict(dict)
        for ngram, count in counts.items():
            self.followers[ngram[:-1]][ngram[-1]] = count
        self.discounts, self.estimated = [], []
        for length in range(1, order + 1):
            n = Counter(count for ngram, count in counts.items() if len(ngram) == length)
            found = [0]
            if n[1] and n[2] and n[3] and n[4]:
                y = Fraction(n[1], n[1] + 2 * n[2])
                found = [1 - 2 * y * n[2] / n[1], 2 - 3 * y * n[3] / n[2], 3 - 4 * y * n[4] / n[3]]
            self.estimated.append(min(found) > 0)
            self.discounts.append([0, *(found if min(found) > 0 else [0.5, 1, 1.5])])

    def padded(self, sentence):
        return ("<s>", *(word if word in self.targets else "<unk>" for word in sentence), "</s>")

    def probability(self, history, word):
        lower = self.probability(history[1:], word) if history else 1 / len(self.targets)
        followers = self.followers[history]
        if not followers:
            return lower
        discounts = self.discounts[len(history)]
        freed = sum(discounts[min(count, 3)] for count in followers.values())
        count = followers.get(word, 0)
        return (count - discounts[min(count, 3)] + freed * lower) / sum(followers.values())

    def log10_probability(self, sentence):
        tokens = self.padded(sentence)
        return sum(
            math.log10(self.probability(tokens[max(0, at - self.order + 1) : at], tokens[at]))
            for at in range(1, len(tokens))
        )


@QUICK
@given(TEXTS, st.integers(1, 5), VOCABULARIES, st.lists(st.sampled_from("abcdz"), max_size=8))
def test_small_texts_match_the_textbook(sentences, order, vocabulary, probe):
    model, textbook = lm.train(sentences, order, vocabulary), Textbook(sentences, order, vocabulary)
    for sentence in [probe, *sentences]:
        assert model.log10_probability(sentence) == pytest.approx(textbook.log10_probability(sentence))


def test_estimated_discounts_match_the_textbook(zipfian):
    sentences = zipfian(1020, 600)
    model, textbook = lm.train(sentences[:1000]), Textbook(sentences[:1000], 3)
    assert textbook.estimated == [True, True, True]
    for sentence in sentences[990:]:
        assert model.log10_probability(sentence) == pytest.approx(textbook.log10_probability(sentence))


def test_one_sentence_worked_out_on_paper():
    # a, a and </s> free 1 + 0.5 of 3 counts: an eighth each for a, b, </s> and <unk>.
    model = lm.train([["a", "a"]], order=1, vocabulary=["b", "a"])
    end = 0.5 / 3 + 1 / 8
    assert model.vocabulary == ("a", "b")
    assert 10 ** model.log10_probability(["a"]) == pytest.approx((1 / 3 + 1 / 8) * end)
    assert 10 ** model.log10_probability(["b"]) == pytest.approx(end / 8)
    assert 10 ** model.log10_probability(["other"]) == pytest.approx(end / 8)


def test_order_of_sentences_and_markers_in_the_text_make_no_difference():
    expected = lm.train([["b", "a"], ["c"]]).to_arpa()
    assert lm.train(iter([["<s>", "c", "</s>"], ["b", "a"]])).to_arpa() == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "no text"),
        (([["a"]], 0), "order is 0"),
        (([["a"], ["#0"]],), "sentence 2: Kaldi reserves '#0'"),
        (([["a"]], 2, ["new york"]), "'new york'"),
        (([[""]],), "is empty"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        lm.train(*arguments)


def test_an_unsplit_sentence_is_not_taken_for_its_letters():
    with pytest.raises(TypeError, match="split"):
        lm.train(["a b"])
    with pytest.raises(TypeError, match="split"):
        lm.train([["a"]]).log10_probability("a b")
