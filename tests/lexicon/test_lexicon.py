import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xlkaldi.lexicon import Lexicon, Pronunciation
from xlkaldi.phonology import Phone
from xlkaldi.runtime.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "lexicon.txt").write_bytes(text.encode())
        return Lexicon.read(tmp_path / "lexicon.txt")

    return read


def spelled(lexicon):
    return {word: [" ".join(map(str, entry.phones)) for entry in lexicon[word]] for word in lexicon}


@pytest.mark.parametrize(
    "text",
    [
        "gé\tɡ ɛː\ncha\ttʃ a\ncha\tʃ a\n",
        "\ufeffge\u0301  g ε:\r\n\r\ncha t͡ʃ ˈa\r\ncha(2) ˈ ʃ . a",
        "gé\tɡ\tɛː\ncha \t tʃ a\t\ncha\tʃ\u00a0a\ncha\tʃ a\n",
        "Word\tPronunciation\ngé\t/ɡ ɛː/\ncha\t[tʃ a]\ncha\t[ʃ a]\n",
        "My words\t\nMay 2020\n\ngé\tɡ ɛː\ncha\ttʃ a\ncha\tʃ a\n",
        "word phones\ngé ɡ ɛː\ncha tʃ a\ncha ʃ a\n",
        "My words\n\nIPA,Gloss,Word\nɡ ɛː,go,gé\ntʃ a,tea,cha\nʃ a,tea,cha\n",
        'gé;ɡ ɛː\ncha;"tʃ a"\ncha;ʃ a\n',
        "Mot;Sens;API\ngé;aller;ɡɛː\ncha;thé;tʃa\ncha;thé;ʃa\n",
        "gé\tgo\tɡ ɛː\tverb\ncha\ttea\ttʃ a\tnoun\ncha\ttea\tʃ a\tnoun\n",
        "gé\t12\tɡ ɛː\ncha\t7\ttʃ a\ncha\t3\tʃ a\n",
        "gé\tˈɡɛː\ncha\t/tʃa/, /ʃa/\n",
        "gé\tɡɛː\ncha\ttʃ a\ncha\tʃ a\n",
        ";;; a remark\n# another\ngé 1 ɡ ɛː\ncha 1 tʃ a\ncha 1 ʃ a\n",
        "<eps> sil\n!SIL SIL\n<UNK> spn\n[noise] spn\n#0 #0\n</s>\ngé ɡ ɛː\ncha tʃ a\ncha ʃ a\n",
    ],
)
def test_forms_of_one_lexicon(read, text):
    assert spelled(read(text)) == {"cha": ["tʃ a", "ʃ a"], "gé": ["ɡ ɛː"]}


@pytest.mark.parametrize(
    "text",
    [
        "a 1.0 a\na 0.25 ə\na 0.1 ə\n",
        "a\t1\ta\na\t0,25\tə\n",
        "a\ta\na\t2.5e-1\tə\n",
        "a\t1\t0.3\t1.2\t1\ta\na\t0.25\t0.1\t1.0\t0.9\tə\n",
        "word\tphones\tprobability\na\ta\t\na\tə\t0.25\n",
    ],
)
def test_probabilities(read, text):
    assert read(text)["a"] == (Pronunciation((Phone("a"),), 1.0), Pronunciation((Phone("ə"),), 0.25))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a 1 2 3 4 5\nb 2 1\n", {"a": ["1 2 3 4 5"], "b": ["2 1"]}),
        ("a 0.5 1 2 3 4\n", {"a": ["1 2 3 4"]}),
        ("A  AH0\nA(1)  EY1 # the letter\n", {"A": ["AH0", "EY1"]}),
        ("deux\td 2\nun\t9~\n", {"deux": ["d 2"], "un": ["9~"]}),
        ("ba\tb a n ˧˥\nma\tm a 55\n", {"ba": ["b a˧˥ n"], "ma": ["m a55"]}),
        ("an\ta \u0303\n", {"an": ["ã"]}),
        ("ai\tai\nan\tan\nba\tb a\n", {"ai": ["ai"], "an": ["an"], "ba": ["b a"]}),
        ("seal\tsil\nan\tan\nba\tba\nma\tma\n", {"seal": ["s i l"], "an": ["a n"], "ba": ["b a"], "ma": ["m a"]}),
        ("nihao\tni˧˥ xau̯˨˩\n", {"nihao": ["n i˧˥ x au̯˨˩"]}),
        ("word\tw ɜ d\nmot\tm o\n", {"word": ["w ɜ d"], "mot": ["m o"]}),
        ("ma m a 1\nnihao n i 3 h au 3\n", {"ma": ["m a1"], "nihao": ["n i3 h au3"]}),
        ("pan p a n35\npat p a t⁵\nma m a_1\n", {"pan": ["p a35 n"], "pat": ["p a5 t"], "ma": ["m a1"]}),
        ("bala b a L l a HL\nban b a n H\n", {"bala": ["b a˨ l a˦˨"], "ban": ["b a˦ n"]}),
        ("an a˦ n\nam a m˦\nba b a˨\n", {"an": ["a˦ n"], "am": ["a m˦"], "ba": ["b a˨"]}),
        ("pat p1 a t2\ntap t2 a p1\n", {"pat": ["p1 a t2"], "tap": ["t2 a p1"]}),
        ('"quote\tk w o t\n', {'"quote': ["k w o t"]}),
    ],
)
def test_phones_are_read_as_meant(read, text, expected):
    assert spelled(read(text)) == expected


def test_phrases_are_left_out_with_a_notice(read, caplog):
    assert list(read("a\ta\nice cream\taɪ s k ɹ i m\na b\ta b\n")) == ["a"]
    assert "lexicon.txt:2: left out 'ice cream'" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\nb\n", ":3: 'b' has no phones"),
        ("word,gloss\nabhi,black\n", ":2: 'abhi' has no phones, and no column"),
        ("gloss,ipa\nblack,a β i\n", ":1: no column .* the words"),
        ("abhi black\nobia friend\n", ":1: .* does not read as phones"),
        ("ba\tb a\tb ə\n", ":1: columns 2 and 3 both read as phones"),
        ("\\lx abhi\n\\ge black\n", ":1: this is a Toolbox dictionary"),
        ("a\t1.5\ta\n", ":1: 1.5 is not a probability"),
        ("a\t-0.7\ta\n", ":1: -0.7 is not a probability"),
        ("ba\tb a\t0.5\n", ":1: .* more columns"),
        ("word\tphones\n\tb a\n", ":2: the entry has no word"),
        ("b a\tba\n", ":1: .* Put the word first"),
        ('ba\t"b\na"\n', ":1: a cell has a line break"),
        ("\n<unk> spn\n", "has no words"),
    ],
)
def test_faults_name_their_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "written",
    [
        "p aː n ³ ⁵",
        "p aː n ³⁵",
        "p aː n 35",
        "paːn³⁵",
        "p aː n³⁵",
        "p aː n ₃₅",
        "³⁵ p aː n",
        "p aː n ⁽³⁵⁾",
        "p aː n ¹ ³ ⁻ ³ ⁵",
        "p aː n ¹³⁻³⁵",
        "p aː n 13-35",
        "p aː¹³⁻³⁵ n",
        "paːn¹³⁻³⁵",
        "paːn13-35",
    ],
)
def test_a_tone_is_one_and_goes_to_the_vowel(read, written):
    assert spelled(read(f"pan\t{written}")) == {"pan": ["p aː35 n"]}


@pytest.mark.parametrize("written", ["p a n ˧ ˥", "p a n˧˥", "pan˨˩˦꜔꜒", "p a n ˨ ˩ ˦ ꜔ ꜒"])
def test_so_does_one_in_tone_letters(read, written):
    assert spelled(read(f"pan\t{written}")) == {"pan": ["p a˧˥ n"]}


@pytest.mark.parametrize(
    "line", ["n\t\u0303", "n\tn a ✅", "n", "\tn a", "n\t0.0\tn", "n\t1.5\tn", "n\tn a\tnoun", "n\t" + "n" * 1001]
)
def test_one_odd_line_is_left_out_with_a_notice(read, caplog, line):
    assert spelled(read(f"ba\tb a\n{line}\nma\tm a\n")) == {"ba": ["b a"], "ma": ["m a"]}
    assert "lexicon.txt:2: left out" in caplog.text


def test_all_odd_lines_are_told_at_once(read, caplog):
    assert list(read('word,phones\nba,b a\n"bi,b i\nbo,b o\nbu,b u,x\nbe,b e\n')) == ["ba", "be", "bo"]
    assert "lexicon.txt:3: left out" in caplog.text and "too: 5." in caplog.text


def test_many_odd_lines_are_refused(read):
    with pytest.raises(InputError, match=r":31: 2.5 is not a probability; 11 of the 41 entries"):
        read("ba\t0.5\tb a\n" * 30 + "ma\t2.5\tm a\n" * 11)


def test_a_stored_lexicon_keeps_phones_that_reading_would_take_for_tones(tmp_path):
    (path := tmp_path / "lexicon.txt").write_text("ma\tm a 1\npan\tp aː3 n5\npam\tp a1 m3 ⁻\n", "utf-8")
    assert spelled(Lexicon.load(path)) == {"ma": ["m a 1"], "pan": ["p aː3 n5"], "pam": ["p a1 m3 ⁻"]}


def test_mapping(read):
    lexicon = read("ma m á\nba b a\n")
    assert list(lexicon) == ["ba", "ma"]
    assert lexicon.phones == (Phone("a"), Phone("a", "˦"), Phone("b"), Phone("m"))
    assert spelled(lexicon.restricted_to(["ba", "zo"])) == {"ba": ["b a"]}
    assert pickle.loads(pickle.dumps(lexicon)) == lexicon


phones = st.sampled_from(["a", "á", "ai̯", "a55", "tʃ", "ᵐb", "AH0", "1", "2", "@"]).map(Phone.parse)
pronunciations = st.builds(
    Pronunciation, st.lists(phones, min_size=1, max_size=5).map(tuple), st.sampled_from([1.0, 1.0, 0.3, 1e-7])
)
entries = st.dictionaries(st.text("abé'", min_size=1, max_size=3), st.lists(pronunciations, min_size=1), min_size=1)


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(entries)
def test_a_written_lexicon_reads_back(tmp_path_factory, entries):
    path = tmp_path_factory.getbasetemp() / "written.txt"
    Lexicon(entries).write(path)
    assert Lexicon.load(path) == Lexicon(entries)
