import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xlkaldi.text import Normalizer, clean


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("e\u0301", "é"),
        ("e\u200b\u0301", "é"),
        ("tʰa²", "tʰa²"),
        ("a\u00a0b\u3000c", "a b c"),
        ("l’eau", "l'eau"),
        ("kʼa", "kʼa"),
        ("می\u200cروم", "می\u200cروم"),
    ],
)
def test_clean(typed, expected):
    assert clean(typed) == expected


@pytest.mark.parametrize(
    ("vocabulary", "typed", "expected"),
    [
        ("the dog", '"The DOG!" —', "the dog"),
        ("THE DOG", "the Dog.", "THE DOG"),
        ("Paris paris", "Paris paris PARIS", "Paris paris paris"),
        ("isiZulu isizulu", "IsiZulu, Isizulu", "isiZulu isizulu"),
        ("isiZulu", "AmaXhosa UMUNTU", "amaXhosa umuntu"),
        ("ba? ba 'a a ka: ka", "Ba?, ba. 'A ka: 'ba'", "ba? ba 'a ka: ba"),
        ("ba", "Ba? ba: 'ba'", "ba ba ba"),
        ("ma1 ma2 n=a", "Ma1, ma2 N=a", "ma1 ma2 n=a"),
        ("e\u0301te\u0301 l’eau", "Été l'eau", "e\u0301te\u0301 l’eau"),
        ("kʼa", "K'a", "kʼa"),
        ("well known", "well-known well,known well--known", "well known well known well known"),
        ("well known well-known", "Well-known", "well-known"),
        ("l' ami", "L’ami", "l' ami"),
        ("dont", "don't", "dont"),
        ("maa ma a ta'a", "ma'a", "ma'a"),
        ("ırmak iyi", "Irmak İyi", "ırmak iyi"),
        ("straße masse", "STRASSE maße", "straße maße"),
        ("mr.", "Mr. Xu.", "mr. xu"),
        ("a", "«Zork's» 3.5 x-ray?", "zork's 3.5 x-ray"),
        ("ta'", "Zo', 'zo", "zo' zo"),
        ("noise unk sil", "[noise] <unk> !SIL <s> [Noise]", "[noise] <unk> [Noise]"),
        ("你 好", "你，好。", "你 好"),
    ],
)
def test_tokens_become_the_vocabularys_words(vocabulary, typed, expected):
    assert Normalizer(vocabulary.split()).words(typed.split()) == tuple(expected.split())


spellings = st.text("abAB'-:?.,é\u0301 1", min_size=1, max_size=6)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(spellings, max_size=5), st.lists(spellings, max_size=5))
def test_any_tokens_give_whole_words_and_known_words_never_change(entries, tokens):
    vocabulary = " ".join(map(clean, entries)).split()
    normalizer = Normalizer(vocabulary)
    assert normalizer.words(vocabulary) == tuple(vocabulary)
    assert all(word.split() == [word] for word in normalizer.words(tokens))
