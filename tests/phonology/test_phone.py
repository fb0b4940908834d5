import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xlkaldi.phonology import Phone, Segment
from xlkaldi.phonology.ipa import DIACRITICS, LETTERS, ONSETS, TONE_ACCENTS, TONE_LETTERS
from xlkaldi.phonology.phone import parse_tokens, split_unspaced

CHART = "pbtdʈɖcɟkɡqɢʔmɱnɳɲŋɴʙrʀⱱɾɽɸβfvθðszʃʒʂʐçʝxɣχʁħʕhɦɬɮʋɹɻjɰlɭʎʟʘǀǃǂǁɓɗʄɠʛʍwɥʜʢʡɕʑɺɧiyɨʉɯuɪʏʊeøɘɵɤoəɛœɜɞʌɔæɐaɶɑɒ"


@pytest.mark.parametrize(
    ("canonical", "others"),
    [
        ("ɡ", "g"),
        ("aː", "a: ˈaː 'a: ˌaː"),
        ("ɛ", "ε \u0303ɛ ɛ\u0361"),
        ("tʃ", "t͡ʃ t͜ʃ ʧ"),
        ("nʲ", "nʲʲ"),
        ("ç", "c\u0327"),
        ("ŋ\u0325", "ŋ\u030a"),
        ("ɚ", "ə˞"),
        ("kʷʰ", "kʰʷ"),
        ("kʼ", "k' k’"),
        ("ãː", "aː\u0303"),
    ],
)
def test_spellings_of_one_phone(canonical, others):
    assert {Phone.parse(text) for text in [canonical, *others.split()]} == {Phone(canonical)}


@pytest.mark.parametrize(
    ("text", "symbol", "tone"),
    [
        ("á", "a", "˦"),
        ("a˦", "a", "˦"),
        ("έ", "ɛ", "˦"),
        ("ǎː", "aː", "˩˥"),
        ("áí", "ai", "˦"),
        ("àí", "ai", "˨˦"),
        ("ǹ", "n", "˨"),
        ("ṍ", "õ", "˦"),
        ("ẹ́", "ẹ", "˦"),
        ("a˨˩˦", "a", "˨˩˦"),
        ("a⁵⁵", "a", "55"),
        ("aŋ3", "aŋ", "3"),
    ],
)
def test_tone_is_apart_from_the_symbol(text, symbol, tone):
    assert Phone.parse(text) == Phone(symbol, tone)


@pytest.mark.parametrize("name", ["AH0", "AH1", "NG", "12", "p1", "@", "r\\", "t_h", "E:", "š", "ж", "sil", "'"])
def test_other_names_survive(name):
    phone = Phone.parse(name)
    assert (phone, phone.is_ipa, phone.features) == (Phone(name), False, ())


def test_every_letter_of_the_chart_has_features_of_its_own():
    features = {Phone.parse(letter).features for letter in CHART}
    assert len(features) == len(CHART)
    assert all(len(segments) == 1 for segments in features)


@pytest.mark.parametrize(
    ("text", "segment"),
    [
        ("ʈʂʰ", Segment("affricate", "retroflex", voiced=False, traits=frozenset({"sibilant", "aspirated"}))),
        ("bv", Segment("affricate", "labiodental")),
        ("ɡ͡b", Segment("stop", "velar", "bilabial")),
        ("ɓ", Segment("stop", "bilabial", traits=frozenset({"implosive"}))),
        ("qʼ", Segment("stop", "uvular", voiced=False, traits=frozenset({"ejective"}))),
        ("ŋǀ", Segment("click", "dental", traits=frozenset({"nasalised"}))),
        ("d̪ʰ", Segment("stop", "dental", traits=frozenset({"breathy"}))),
        ("n̩", Segment("nasal", "alveolar", traits=frozenset({"syllabic"}))),
        ("m̥", Segment("nasal", "bilabial", voiced=False)),
        ("uu", Segment("vowel", height=1, backness=1, rounded=True, length=1)),
    ],
)
def test_features(text, segment):
    assert Phone.parse(text).features == (segment,)


@pytest.mark.parametrize(
    ("text", "manners"),
    [("ᵐb", "nasal stop"), ("ndʒ", "nasal affricate"), ("ŋmɡb", "nasal stop"), ("aɪ", "vowel vowel")],
)
def test_complex_phones_have_several_segments(text, manners):
    assert [segment.manner for segment in Phone.parse(text).features] == manners.split()


@pytest.mark.parametrize(
    ("unspaced", "spaced"),
    [
        ("ˈtʃɜːtʃ", "tʃ ɜː tʃ"),
        ("nʌt.ʃɛl", "n ʌ t ʃ ɛ l"),
        ("ʈ͡ʂʰau̯˥˩", "ʈʂʰ au̯˥˩"),
        ("man35ma55", "m a35 n m a55"),
        ("ma˥ŋ˨˩", "m a˥ ŋ˨˩"),
        ("áᵐbàⁿdá", "á ᵐb à ⁿd á"),
        ("k͡pa:ŋǃo", "kp aː ŋǃ o"),
        ("a'bak'a", "a b a kʼ a"),
        ("ʔa-ç", "ʔ a ç"),
        ("ka7a", "k a7 a"),
    ],
)
def test_unspaced_ipa_is_segmented(unspaced, spaced):
    assert parse_tokens(split_unspaced(unspaced)) == tuple(map(Phone.parse, spaced.split()))


ALPHABET = [*LETTERS, *DIACRITICS, *ONSETS, *TONE_ACCENTS, *TONE_LETTERS, *"g:'ˈ.15²A_\u0361\u0323\u0327\u030a"]
typed_phones = st.text(ALPHABET, min_size=1, max_size=5) | st.text("acsilnəˀ˞ː˥1'\u0301\u0327\u0329", min_size=1)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(typed_phones)
def test_a_phone_reads_back_from_its_text(text):
    phone = Phone.parse(text)
    assert Phone.parse(str(phone)) == phone
    assert Phone.parse(phone.symbol) == Phone(phone.symbol)
