import pytest

from xlkaldi.lexicon import Lexicon
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read(text, alphabet):
        (tmp_path / "lexicon.txt").write_text(text, "utf-8")
        return Lexicon.read(tmp_path / "lexicon.txt", alphabet=alphabet)

    return read


@pytest.mark.parametrize(
    ("alphabet", "written", "ipa"),
    [
        ("arpabet", "AH0 B AH1 V", "ə b ʌ v"),
        ("arpabet", "M ER1 JH ER0", "m ɝ dʒ ɚ"),
        ("arpabet", "TH AO2 R OW1 G IH0 NG # a remark", "θ ɔ ɹ oʊ ɡ ɪ ŋ"),
        ("arpabet", "hh y uw dx el", "h j u ɾ l̩"),
        ("arpabet", "AY1", "aɪ"),
        ("xsampa", 'tS "{ t_h @` r\\ N=', "tʃ æ tʰ ɚ ɹ ŋ̩"),
        ("xsampa", "n_d b_< J\\_< r\\` s` t_s\\ k_> |\\|\\", "n̪ ɓ ʄ ɻ ʂ tɕ kʼ ǁ"),
        ("xsampa", "2: 9~ 1 4 a ~ l'", "øː œ̃ ɨ ɾ ã lʲ"),
        ("xsampa", "m a_H b a_L O_R", "m á b à ɔ̌"),
        ("xsampa", '/"tSE.ri:/', "tʃ ɛ r iː"),
        ("xsampa", "at-Sa", "a t ʃ a"),
        ("xsampa", "sIl", "s ɪ l"),
    ],
)
def test_other_alphabets_become_ipa(read, alphabet, written, ipa):
    lexicon = read(f"<sil>\tSIL\nword\t{written}\n", alphabet)
    assert list(lexicon) == ["word"]
    assert [entry.phones for entry in lexicon["word"]] == [tuple(map(Phone.parse, ipa.split()))]


@pytest.mark.parametrize(
    ("alphabet", "symbol"),
    [("arpabet", "AH3"), ("arpabet", "B1"), ("arpabet", "ʃ"), ("xsampa", "ʃ"), ("xsampa", "a\\"), ("xsampa", "p_H")],
)
def test_an_unknown_symbol_is_refused_with_its_line(read, alphabet, symbol):
    with pytest.raises(InputError, match=r"lexicon.txt:2: .* is not a phone in .*`alphabet`"):
        read(f"\ntwo\tB {symbol}\n", alphabet)


def test_an_unknown_alphabet_is_refused(read):
    with pytest.raises(InputError, match="ipa, arpabet, xsampa, opaque"):
        read("a a", "pinyin")


@pytest.mark.parametrize("names", ["a A á a: aː g ɡ 1 55 . # ˈ , / ba ʰ", "1", "abcdef"])
def test_opaque_names_stay_distinct_and_survive_writing(read, tmp_path, names):
    lexicon = read(f"word\t{names}\n", "opaque")
    phones = lexicon["word"][0].phones
    assert len(set(phones)) == len(names.split())
    assert not any(phone.is_ipa or phone.tone for phone in phones)
    lexicon.write(tmp_path / "again.txt")
    for alphabet in ("ipa", "opaque"):
        assert Lexicon.read(tmp_path / "again.txt", alphabet=alphabet) == lexicon
