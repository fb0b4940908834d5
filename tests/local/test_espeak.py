import shutil

import pytest

from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError, SetupError
from xlkaldi.spelling.espeak import espeak_lexicon, parse_phones
from xlkaldi.spelling.guesser import choose_spelling


@pytest.mark.parametrize(
    ("ipa", "phones"),
    [
        ("ˌu β e  ð ˈo β l e", "u β e ð o β l e"),
        ("tʃʲ ˈu t ʲ", "tʃʲ u tʲ"),
        ("(en) b l ˈuː (fr)", ""),
        ("d ?? k", ""),
    ],
)
def test_only_phones_are_kept(ipa, phones):
    assert parse_phones(ipa) == phones.split()


@pytest.mark.parametrize(
    ("voice", "ipa", "names", "phones"),
    [
        ("am", "tʃ` ˈə k`", "tS` '@ k`", "tʃʼ ə kʼ"),
        ("hi", "l ˈʌ r. k ˌaː", "l 'V r. k ,a:", "l ʌ ɽ k aː"),
        ("ky", "dZ ˈɑ: t[ oe N", "dZ 'a: t O N", "dʒ ɑː t̪ ø ŋ"),
        ("fr-fr", "l ə-", "l @-", "l ə"),
        ("is", "h n# ˈiː", "h n# 'i:", "h n̥ iː"),
        ("et", "k ˈo t^ː", "k 'o t^:", "k o tʲː"),
        ("si", "ˈɐ ᵐ b ə", "'a m# b @", "ɐ ᵐb ə"),
        ("ko", "tɕ ˈɐ t- ɐ", "tS;- 'a t- a", "tɕ͈ ɐ t͈ ɐ"),
        ("vi", "m ˈaːɜ ", "m 'a:3 _|", "m aː3"),
        ("cmn", "ts. ˈonɡ5 s. ˈi.5 ", "ts. 'ong55 _| s. 'i.51 _|", "ʈʂ ʊ55 ŋ ʂ ɻ̩51"),
    ],
)
def test_espeaks_own_marks_become_ipa(voice, ipa, names, phones):
    assert parse_phones(ipa, names, voice) == phones.split()


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs eSpeak NG")
@pytest.mark.parametrize(
    ("voice", "words"),
    [
        ("am", "ቃል ካል ጠላ ተላ"),
        ("hi", "बड़ा बरा टाल ताल"),
        ("ky", "тоо то төө"),
        ("hy", "առ ար"),
        ("ko", "자 짜 사 싸"),
        ("ar", "ظِلّ ذِلّ"),
        ("vi", "ma má mà mả mã mạ"),
        ("cmn-latn-pinyin", "ma1 ma2 ma3 ma4"),
    ],
)
def test_minimal_pairs_stay_apart(voice, words):
    said = choose_spelling(f"espeak:{voice}").say(words.split())
    assert len(set(said.values())) == len(words.split())
    assert all(phone.is_ipa for phones in said.values() for phone in phones)


def test_words_keep_their_own_pronunciations(mock_espeak):
    long = "ab" * 11
    assert espeak_lexicon(["sol", "web", long, "y"], "es") == {long: [" ".join(long)], "sol": ["s o l"], "y": ["y"]}
    assert espeak_lexicon(["myɭ"], "ru") == {"myɭ": ["m ɨ l"]}


def test_an_unknown_voice_names_the_fix(mock_espeak):
    with pytest.raises(SetupError, match=r"'xx'.*`lexicon`"):
        espeak_lexicon(["sol"], "xx")


def test_the_spelling_option_names_a_voice(mock_espeak):
    assert choose_spelling("espeak:es").say(["sol", "web"]) == {"sol": tuple(map(Phone, "sol"))}
    with pytest.raises(InputError, match="not a voice"):
        choose_spelling("espeak:--help")
