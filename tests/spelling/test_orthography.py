import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xlkaldi.lexicon import Lexicon
from xlkaldi.spelling import Guesser, Orthography
from xlkaldi.text import Normalizer


@pytest.mark.parametrize(
    ("words", "phones"),
    [
        ("nyέngω yabha tsaki", "ɲ ɛ˦ ŋ ɔ"),
        (unicodedata.normalize("NFD", "Ọ̀ṣọ́ ǹlá"), "ɔ˨ ʃ ɔ˦"),
        ("kõk'a:'i", "k õ kʼ aː ʔ i"),
        ("!a|a||a#a", "ǃ a ǀ a ǁ a ǂ a"),
        ("māori", "m aː o r i"),
        ("mā má mǎ mà", "m a˧"),
        ("hao3ni4 ma1", "h a o3 n i4"),
        ("sa7a", "s a ʔ a"),
        ("ᵐbaːtʰi", "ᵐb aː tʰ i"),
        ("cola cama caco", "k o l a"),
        ("ciki kaki", "tʃ i k i"),
        ("ała ała-ma", "a w a"),
        ("afqa efqa ifqa ofqa ufqa afa", "a fk a"),
        ("жизнь", "ʒ i z nʲ"),
        ("ψάρι", "p s a˦ r i"),
        ("한글", "h a n ɡ ɯ l"),
        ("きょうしつ", "k j o u ʃ i ts u"),
        ("ラーメン", "r aː m e ɴ"),
        ("नमस्ते", "n ə m ə s t e"),
        ("ठीक", "ʈʰ iː k ə"),
        ("ᏣᎳᎩ", "ts a l a ɡ i"),
        ("ጤና", "tʼ e n a"),
    ],
)
def test_the_first_word_is_said_as_its_script_suggests(words, phones):
    first = words.split()[0]
    assert " ".join(map(str, Orthography(words.split()).say([first])[first])) == phones


@pytest.mark.parametrize("letters", ["cçčkqsšşṣxjžżg", "ιηυοω", "تطسصثهح", "ሀሐኀሰሠ"])
def test_distinct_letters_stay_distinct(letters):
    said = Orthography(letters).say(letters)
    assert len({tuple(phone.symbol for phone in phones) for phones in said.values()}) == len(letters)


@pytest.mark.parametrize(("word", "message"), [("中国", "espeak:cmn"), ("1984", "digits"), ("мир", "another script")])
def test_a_word_that_cannot_be_said_is_left_out_with_a_reason(word, message):
    orthography = Orthography(["mata", "kilo", "中国"])
    assert list(orthography.say([word, "taki"])) == ["taki"]
    assert message in str(orthography.refusal(word))


LETTERS = st.characters(max_codepoint=0x30FF, categories=["L", "M", "Nd"]) | st.sampled_from("aeimnst1':-\u0301ʰ˥")


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.text(LETTERS, min_size=1, max_size=6), min_size=1, max_size=8))
def test_guesses_in_any_script_are_read_back_as_written(tmp_path_factory, tokens):
    words = Normalizer().words([*tokens, "mata"])
    lexicon = Guesser(Lexicon({}), words).completed(words)
    lexicon.write(path := tmp_path_factory.getbasetemp() / "guesses.txt")
    assert Lexicon.read(path) == lexicon


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ka: ma:ta so:lo, ka.", "ka: ma:ta so:lo ka"),
        ("He said: go. Why?", "he said go why"),
        ("'Ata 'ono ma'i", "'ata 'ono ma'i"),
        ("a 'big' red 'old dog'", "a big red old dog"),
        ("ku= nukar e= kor", "ku= nukar e= kor"),
        ("the wa- water", "the [fragment] water"),
        ("ba? ta?a mi?o", "ba? ta?a mi?o"),
        ("IsiZulu nesiXhosa Yebo", "isiZulu nesiXhosa yebo"),
    ],
)
def test_marks_are_letters_where_the_corpus_spells_with_them(text, expected):
    assert Normalizer(sample=[text.split()]).words(text.split()) == tuple(expected.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a xxx, b ??? (()) (( )) (?)", "a <unk> b <unk> <unk> <unk> <unk>"),
        ('a <foreign lang="en">good day</foreign>, b', "a <unk> <unk> b"),
        ("((maybe so)) okay@eng bon@s:fra [unintelligible] b", "<unk> <unk> <unk> <unk> [unintelligible] b"),
    ],
)
def test_marked_stretches_get_no_pronunciation(text, expected):
    words = Normalizer().words(text.split())
    assert words == tuple(expected.split())
    assert set(Guesser(Lexicon({}), words).completed(words)) == {"a", "b"} & set(words)


@pytest.mark.parametrize("words", [["pan35", "ma55"], ["pan³⁵", "ma⁵⁵"]])
def test_a_tone_of_two_digits_goes_whole_to_the_vowel(words):
    said = Orthography(words).say(words)
    assert [" ".join(map(str, phones)) for phones in said.values()] == ["p a35 n", "m a55"]
