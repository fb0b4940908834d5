"""Notes, letters that look like punctuation, case and word breaks, wherever words are read."""

import logging
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xlkaldi.corpus import Corpus
from xlkaldi.corpus.audio import Audio
from xlkaldi.corpus.corpus import transcribed
from xlkaldi.corpus.utterance import Utterance, split_words
from xlkaldi.lexicon import Lexicon
from xlkaldi.porting.vocabulary import Vocabulary
from xlkaldi.scoring.spelling import spelt_like
from xlkaldi.text import Normalizer, read_sentences

LETTERS = [
    ("Col·legi, il·lusió.", "col·legi il·lusió"),
    ("la·wa· ta·", "la·wa· ta·"),
    ("Καλά· ΟΔΟΣ ΣΑΣ.", "καλά οδος σας"),
    ("צ׳יפס צה״ל, ג׳ורג׳.", "צ׳יפס צה״ל ג׳ורג׳"),
    ('"צה"ל" ג\'ורג\'', "צה\"ל ג'ורג'"),
    ("Ինչո՞ւ եկար։ Արի՛", "ինչու եկար արի"),
    ("كتـــاب", "كتاب"),
    ("അവന്\u200d, می\u200cروم", "അവന്\u200d می\u200cروم"),
    ("ᏣᎳᎩ", "ᏣᎳᎩ"),
    ("don´t les‿amis", "don´t les‿amis"),
    ("!Gam |gam ||gam #gam gam! Khoe|ui !'an", "!gam |gam ||gam #gam gam khoe|ui !'an"),
    ("/gam //gam ≠gam", "/gam //gam ≠gam"),
    ("ta!a mi||i ko#o", "ta!a mi||i ko#o"),
    ("n!ore g|ui", "n!ore g|ui"),
    ("ǃGam ǀGam ǂHoa", "ǃgam ǀgam ǂhoa"),
    ("/ka/ /ta/ #one #two", "ka ta one two"),
    ("t+ka m+k+ +ki k+ye", "t+ka m+k+ +ki k+ye"),
    ("ka- mo ti- su", "ka- mo ti- su"),
    ("ma:ta so:ta ka:ta", "ma:ta so:ta ka:ta"),
    ("Irmak ılık. İyi IŞIK", "ırmak ılık iyi ışık"),
    ("It is Yılmaz in his fine thin shirt, I think", "it is yılmaz in his fine thin shirt i think"),
    ("ខ្ញុំ\u200bទៅ\u200b\u200bផ្សារ។\u200b", "ខ្ញុំ ទៅ ផ្សារ"),
    ("ฉัน\u200bไป\u200b“ตลาด”", "ฉัน ไป ตลาด"),
    ("[ˈka.ta ŋa.mi]", "ˈka.ta ŋa.mi"),
]
NOTES = [
    ("ba [baby crying], ko[ride] {spn} {LG} <bruit de fond>", "ba [noise] ko [noise] [noise] [noise] [noise]"),
    ("ba 【笑】 ［смех］ ⟨tousse⟩ [a [b] c]", "ba [noise] [noise] [noise] [noise]"),
    ("ba (laughs) {cough} *noise*", "ba [laughs] [cough] [noise]"),
    ("goed [: went] [*] <ba ko> [/] ba [1] (0.5) {sp}", "goed ba ko ba"),
    ("merci:fra, bon :fra ok_eng <i>ba</i> <lang:fr>oui</lang>", "merci bon ok ba oui"),
    ("Bonjour:FRA merci:fr", "bonjour merci"),
    ("bank:wol ndox:wol ba:wol", "bank ndox ba"),
    ("puli- pulisi ka-, kama &+ba ko - ko--ba", "[fragment] pulisi [fragment] kama [fragment] ko ko ba"),
    ("(be)cause [T]he ba</name>", "because the ba"),
    ("ba 「ko」 《ma》 1 < 2 > 0", "ba ko ma 1 2 0"),
]


def corpus_of(*lines, language="fieldwork"):
    audio = Audio(Path("a.wav"))
    utterances = [Utterance(f"u{n}", "s", audio, split_words(line), "t") for n, line in enumerate(lines)]
    return Corpus(utterances, language, Path("corpus"))


def read(*lines, vocabulary="", language="fieldwork"):
    return [" ".join(each.words) for each in corpus_of(*lines, language=language).normalized(vocabulary.split())]


def words_only(expected):
    return tuple(word for word in expected.split() if not word.startswith("["))


@pytest.mark.parametrize(("typed", "expected"), LETTERS + NOTES)
def test_training_aligning_text_and_scoring_read_the_same_words(tmp_path, typed, expected):
    corpus, words = corpus_of(typed), words_only(expected)
    for listed in ([], ["zzz"]):
        spellings = Vocabulary.gather(None, [corpus], words=listed).spellings
        assert corpus.normalized(spellings).sentences == [tuple(expected.split())]
    assert read(typed, vocabulary=" ".join(words)) == read(expected, vocabulary=" ".join(words)) == [expected]
    (tmp_path / "text").write_text(typed, encoding="utf-8")
    assert sum(read_sentences(tmp_path / "text"), ()) == words
    assert spelt_like({"u": split_words(typed)}, {"u": words}) == {"u": words}


@pytest.mark.parametrize(
    ("vocabulary", "typed", "expected"),
    [
        ("gam !oa", "!Gam gam!", "!gam gam"),
        ("ta la·wa", "ta· ta", "ta· ta"),
        ("צ׳יפס צה״ל", "צ'יפס צה\"ל", "צ׳יפס צה״ל"),
        ("ինչու", "Ինչո՞ւ", "ինչու"),
        ("ինչու ինչո՞ւ", "Ինչո՞ւ ինչու", "ինչո՞ւ ինչու"),
        ("οδός", "ΟΔΟΣ Οδόσ", "οδός οδός"),
        ("ilik kız", "ILIK İlik", "ılık ilik"),
        ("new york", "New_York", "new york"),
        ("puli", "puli- puli", "[fragment] puli"),
        ("puli- {lg} ka:fra", "Puli- {lg} ka:fra,", "puli- {lg} ka:fra"),
        ("ka ta kata mi", "ka\u200bta\u200bmi", "ka ta mi"),
        ("ka ta ka\u200bta mi", "mi\u200bka\u200bta\u200bmi kata", "mi ka\u200bta mi ka\u200bta"),
        ("kata", "Ka\u200bta.", "kata"),
    ],
)
def test_the_lexicon_decides(vocabulary, typed, expected):
    assert read(typed, vocabulary=vocabulary) == [expected]


def test_round_brackets_hold_speech_if_its_words_occur_elsewhere(tmp_path):
    assert read("ba (ko ma) (rires)", "Ko, ma （笑） *il tousse*") == ["ba ko ma [noise]", "ko ma [noise] [noise]"]
    (tmp_path / "text").write_text("ba (ko)")
    assert list(read_sentences(tmp_path / "text")) == [("ba", "ko")]


def test_square_brackets_hold_speech_only_if_they_hold_most_lines():
    assert read("[ŋa tʰi]", "[ʔa] [noise]", "ka [a dog barks]") == ["ŋa tʰi", "ʔa [noise]", "ka [noise]"]
    assert read("[a dog barks]", "ka", "ta") == ["[noise]", "ka", "ta"]


def test_a_language_gives_its_case_unless_the_letters_deny_it():
    assert read("Irmak", language="tr") == read("Irmak", language="Azerbaijani") == ["ırmak"]
    assert read("It " + " ".join(f"i{'n' * size}" for size in range(60)), language="tr")[0].startswith("it ")


def test_the_sign_of_a_number_is_an_unknown_word():
    assert read("50%, or $5.", language="en") == ["fifty <unk> or five <unk>"]


def test_dev_speech_is_spelt_as_the_training_speech_shows():
    corpus, dev = corpus_of("!gam |gam ılık kız"), corpus_of("#gam Irmak inis !ui")
    spellings = Vocabulary.gather(Lexicon({}), [corpus, dev]).spellings
    assert dev.normalized(spellings).sentences == [("#gam", "ırmak", "inis", "!ui")]


def test_a_lexicon_file_can_spell_with_a_zero_width_space(tmp_path):
    (tmp_path / "lexicon.txt").write_text("ka\u200bta\tk a t a\nka\u200b\tk a\nta\tt a\n", encoding="utf-8")
    words = corpus_of("ka\u200bta\u200bka").normalized(Lexicon.read(tmp_path / "lexicon.txt")).sentences
    assert words == [("ka\u200bta", "ka")]


def test_changes_are_told_in_one_line(caplog):
    with caplog.at_level(logging.INFO, "xlkaldi"):
        corpus_of('"Ba, ko!" [noise] ¿Ma? — Ta.').normalized([], tell=True)
        corpus_of("Ինչո՞ւ [baby crying] puli- bon:fra a/b ka\u200bta").normalized([], tell=True)
    assert caplog.messages == [
        "corpus: notes set aside: [baby crying]; marks removed: Ինչո՞ւ → ինչու; "
        "broken-off words set aside: puli-; tags removed: bon:fra; words split: a/b → a b; "
        "words parted at: zero-width spaces"
    ]


def test_a_note_that_is_never_closed_is_told():
    normalizer = Normalizer()
    assert normalizer.words(["ba", "[baby", "crying"]) == ("ba", "baby", "crying")
    assert normalizer.changes == "read as words, since a bracket has no partner: [baby"


def test_training_leaves_out_an_utterance_of_only_notes(monkeypatch):
    monkeypatch.setattr(Audio, "seconds", 1.0)
    assert transcribed(corpus_of("ba {LG}", "[sings a song]", "xxx"), []).sentences == [("ba", "[noise]"), ("<unk>",)]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.text("aIı1 []{}()<>*!|#-:'.·՞ـ&+%\u200b\u0301", max_size=14), max_size=4))
def test_any_text_gives_whole_words_that_a_second_reading_keeps(lines):
    normalizer = Normalizer(None, "en", map(split_words, lines))
    words = [word for line in lines for word in normalizer.words(split_words(line))]
    assert all(word.split() == [word] and "\u200b" not in word for word in words)
    assert Normalizer(words).words(words) == tuple(words)
