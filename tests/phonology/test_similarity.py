import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xlkaldi.phonology import NON_IPA_DISTANCE, distance, nearest
from xlkaldi.phonology.ipa import LETTERS

EUROPEAN = "p b t d k ɡ ts tʃ dʒ f v s z ʃ ʒ x h m n nʲ ŋ l r ɹ j w i y u e o ɛ ɔ ə ɚ a aɪ aʊ eɪ oʊ"
BORROWINGS = (
    "ɻ>ɹ ɻ̩>ɚ ɹ̩>ɹ ʈʂ>tʃ tɕʰ>tʃ ʂ>ʃ ʐ>ʒ pʰ>p ɤ>ə ʊ>u ʏ>y ɑ̃>a ai̯>aɪ au̯>aʊ ou̯>oʊ ej>eɪ β>v ɸ>f bv>v "
    "ɓ>b ɗ>d kʼ>k q>k ʈ>t ɲ>nʲ ɴ>ŋ ɱ>m ɾ>r ɭ>l ɫ>l ħ>h χ>x mb>b ⁿdʒ>dʒ m̩>m ǀ>t ɥ>j"
)


@pytest.mark.parametrize("pair", BORROWINGS.split())
def test_the_nearest_phone_is_the_usual_substitute(pair):
    foreign, native = pair.split(">")
    assert nearest(foreign, EUROPEAN.split())[0][0] == native


@pytest.mark.parametrize(
    "ranking", ["i ɪ e ɛ a t", "p pʰ b d n a", "s ʃ x l a", "ɹ̩ ɨ i", "ʂ ʃ ɕ", "ɲ nʲ ɳ m", "j i u", "ʀ r l"]
)
def test_distance_is_graded(ranking):
    symbols = ranking.split()
    assert [symbol for symbol, _ in nearest(symbols[0], sorted(symbols))] == symbols


def test_other_names_are_far_from_all_but_themselves():
    assert nearest("AH", ["b", "AH", "a", "AA"]) == [("AH", 0), *((s, NON_IPA_DISTANCE) for s in ["AA", "a", "b"])]


marks = st.sampled_from(["", "ː", "ʲ", "ʰ", "\u0303", "\u0329", "\u0325"])
symbols = st.builds(str.__add__, st.text(list(LETTERS), min_size=1, max_size=3), marks)


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(symbols, symbols)
def test_distance_is_symmetric_and_zero_only_for_the_same_symbol(a, b):
    assert distance(a, b) == pytest.approx(distance(b, a), abs=1e-5)
    assert (distance(a, b) == 0) == (a == b)
    assert 0 <= distance(a, b) < NON_IPA_DISTANCE
