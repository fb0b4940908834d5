import random

import pytest

from xlkaldi.phonology import Phone
from xlkaldi.phonology.syllables import Syllabifier, nuclei

# The thesis's examples, then words that show the rules which it states.
SPANISH = [
    "p w e s . t o",
    "p e ɾ s . p i . k a s",
    "l i n . ɡ w i s . t i . k a",
    "b w e . n o",
    "p l a . j o",
    "b ɾ a . s o",
    "t j e . n e s",
    "a . l a s",
    "f o n . d o",
    "p e . ɾ o",
    "a . b ɾ i l",
    "i n s . t a n . t e",
    "a k . t o ɾ",
    "a . e . ɾ e . o",
]


def phones(text):
    return tuple(Phone.parse(each) for each in text.split() if each != ".")


def written(syllabifier, text):
    return " . ".join(" ".join(map(str, each)) for each in syllabifier.split(phones(text)))


@pytest.mark.parametrize("word", SPANISH)
def test_spanish_with_learned_clusters(word):
    assert written(Syllabifier.learn(map(phones, SPANISH)), word) == word


@pytest.mark.parametrize("word", SPANISH)
def test_spanish_with_the_clusters_of_the_thesis(word):
    onsets = [*"pbtdkgfsmnlɾj", *(f"{a} {b}" for a in "pbtdkgf" for b in "lɾwj")]
    codas = [*"ðsnlɾkgtbp", *(f"{a} s" for a in "nlɾkb")]
    assert written(Syllabifier.learn([], onsets, codas), word) == word


def test_english_onsets_take_the_s_that_spanish_leaves():
    english = Syllabifier.learn(map(phones, ["s t i k", "s p i t", "ɡ w e n", "p i n"]))
    assert written(english, "l i n ɡ w i s t i k a") == "l i n . ɡ w i . s t i . k a"


def test_a_rare_odd_onset_yields_to_a_legal_coda():
    native = [phones(f"{a} {b} {c} {d}") for a in "ptkbdsmn" for b in "aeiou" for c in "ptkbdsmn" for d in "aeiou"]
    loan, closed, word = phones("p s i k o"), phones("t o p"), "k a p s u l a"
    assert written(Syllabifier.learn([*native, loan, closed]), word) == "k a p . s u . l a"
    assert written(Syllabifier.learn([*native[:20], loan, closed]), word) == "k a . p s u . l a"
    assert written(Syllabifier.learn([*native, loan]), word) == "k a . p s u . l a"


@pytest.mark.parametrize("word", ["m b a˥ . ŋ ɡ a˩", "ʂ ɻ̩ . x au̯", "p s t", "K AE1 T", "n̩ . t a"])
def test_prenasalised_onsets_tones_and_odd_nuclei(word):
    assert written(Syllabifier.learn(map(phones, ["m b a", "ŋ ɡ a"])), word) == word


def test_syllables_join_into_the_word_and_have_one_nucleus_each():
    rng = random.Random(0)
    words = [phones(" ".join(rng.choices("ptsmlrjwaiu", k=rng.randint(1, 9)))) for _ in range(300)]
    syllabifier = Syllabifier.learn(words[:50])
    for word in words:
        syllables = syllabifier.split(word)
        assert sum(syllables, ()) == word
        counts = [len(nuclei(phone.symbol for phone in each)) for each in syllables]
        assert counts == [0] or set(counts) == {1}
