import pytest

from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError, SetupError
from xlkaldi.spelling.choice import choose_spelling
from xlkaldi.spelling.espeak import espeak_lexicon, parse_phones


@pytest.mark.parametrize(
    ("ipa", "phones"),
    [
        ("ˌu β e  ð ˈo β l e", "u β e ð o β l e"),
        ("l ə-", "l ə"),
        ('tʃʲ ˈu" t ʲ ɪ^', "tʃʲ u tʲ ɪ"),
        ("m ˈaː2", "m aː"),
        ("(en) b l ˈuː (fr)", ""),
        ("d ?? k", ""),
    ],
)
def test_only_phones_are_kept(ipa, phones):
    assert parse_phones(ipa) == phones.split()


def test_words_keep_their_own_pronunciations(mock_espeak):
    long = "ab" * 11
    assert espeak_lexicon(["sol", "web", long, "y"], "es") == {long: [" ".join(long)], "sol": ["s o l"], "y": ["y"]}
    assert espeak_lexicon(["myɭ"], "ru") == {"myɭ": ["m ɨ l"]}


def test_an_unknown_voice_names_the_fix(mock_espeak):
    with pytest.raises(SetupError, match=r"'xx'.*--lexicon"):
        espeak_lexicon(["sol"], "xx")


def test_the_spelling_option_names_a_voice(mock_espeak):
    assert choose_spelling("espeak:es").say(["sol", "web"]) == {"sol": tuple(map(Phone, "sol"))}
    with pytest.raises(InputError, match="not a voice"):
        choose_spelling("espeak:--help")
