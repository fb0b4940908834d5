import pytest

from xlkaldi.lexicon.word_lists import read_dictionary, read_words
from xlkaldi.runtime.errors import InputError


def form(text, system="xx"):
    return f'<form lang="{system}"><text>{text}</text></form>'


LIFT = f"""<?xml version="1.0" encoding="UTF-8"?>
<lift version="0.13">
<entry><lexical-unit>{form("cha")}{form("cha.wav", "xx-Zxxx-x-audio")}</lexical-unit>
  <pronunciation>{form("ˈtʃa", "xx-fonipa")}</pronunciation>
  <variant>{form("sha")}</variant><sense><gloss lang="en"><text>tea</text></gloss></sense></entry>
<entry><lexical-unit>{form("ngo<span>ma</span>")}{form("ŋoma", "xx-fonipa")}</lexical-unit></entry>
<entry><lexical-unit>{form("ni")}</lexical-unit><trait name="morph-type" value="suffix"/></entry>
<entry><lexical-unit>{form("lal")}</lexical-unit><citation>{form("kulala")}</citation>
  <trait name="morph-type" value="bound stem"/><pronunciation>{form("kulaːla")}</pronunciation></entry>
<entry><lexical-unit>{form("mama mdogo")}</lexical-unit></entry>
<entry dateDeleted="2020-01-01"><lexical-unit>{form("gone")}</lexical-unit></entry>
</lift>"""


def test_lift_gives_words_and_the_pronunciations_it_has(tmp_path):
    (path := tmp_path / "a.lift").write_text(LIFT, "utf-8")
    lexicon, words = read_dictionary(path)
    assert words == read_words(path) == ["cha", "kulala", "mama", "mdogo", "ngoma", "sha"]
    said = {word: " ".join(map(str, each.phones)) for word, (each,) in lexicon.items()}
    assert said == {"cha": "tʃ a", "kulala": "k u l aː l a", "ngoma": "ŋ o m a"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE lift [<!ENTITY a "b">]><lift>&a;</lift>', ":1: the file has entities of its own"),
        ("<lift>\n<entry></lift>", ":2: this is not sound XML"),
        ("<html/>", "not <lift>"),
        ("<lift/>", "no entry"),
    ],
)
def test_other_xml_is_refused(tmp_path, text, message):
    (path := tmp_path / "a.lift").write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        read_dictionary(path)


@pytest.mark.parametrize(
    "text", ["\ufeffka:\r\n\r\n# remark\r\nma", "ka:\t12\nma\t3", "gloss,Word\nsun,ka:\nmother,ma", "word\nka: ma"]
)
def test_word_lists(tmp_path, text):
    (path := tmp_path / "words.txt").write_text(text, "utf-8")
    assert read_words(path) == ["ka:", "ma"]


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.csv", "My list\n\ngloss;word\nsun;ka\nmother;ma", ["ka", "ma"]),
        ("a.csv", "sep=,\nword,gloss\nka,sun\nma,mother", ["ka", "ma"]),
        ("a.csv", 'ka,"sun, day"\nma,mother', ["ka", "ma"]),
        ("a.txt", "# remark\n\nWord\nka\nma", ["ka", "ma"]),
        ("a.txt", "ka\nword\nma", ["ka", "ma", "word"]),
        ("a.txt", "ka\nword, ba\nma", ["ba", "ka", "ma", "word"]),
    ],
)
def test_titles_and_glosses_are_not_words(tmp_path, name, text, words):
    (path := tmp_path / name).write_text(text, "utf-8")
    assert read_words(path) == words


@pytest.mark.parametrize(("text", "entries", "words"), [("ka\nma", 0, ["ka", "ma"]), ("ka k a\nma m a", 2, [])])
def test_a_list_is_told_from_a_lexicon(tmp_path, text, entries, words):
    (path := tmp_path / "a.txt").write_text(text, "utf-8")
    assert (len(read_dictionary(path).lexicon), read_dictionary(path).words) == (entries, words)


@pytest.mark.parametrize(
    "text",
    [
        "word,gloss\nabhi,black\nobia,friend",
        "abhi\tblack\nobia\tto be a friend",
        "Embosi;Lingala\nabhi;moindo\nobia;moninga",
        "embosi,french\nabhi,noir\nobia,ami",
        "English,Embosi\nblack,abhi\nfriend,obia",
        "No;Kata;Arti\n1;abhi;hitam\n2;obia;teman",
        "слово\tперевод\nabhi\tчёрный\nobia\tдруг",
        "abhi\t黑\nobia\t朋友",
        "abhi\tn\nobia\tv",
        "abhi\t12\nobia\t3",
        "1\tabhi\n2\tobia",
        "abhi\tsome words here\nobia\tfriend",
        "word\tchecked\nabhi\t2020-01-01\nobia\t2020-01-02",
    ],
)
def test_a_column_that_is_not_phones_gives_no_pronunciation(tmp_path, caplog, text):
    (path := tmp_path / "a.txt").write_text(text, "utf-8")
    lexicon, words = read_dictionary(path)
    assert not lexicon and words == read_words(path) == ["abhi", "obia"]
    assert "only the words of column" in caplog.text


def test_notes_and_affixes_are_no_words(tmp_path, caplog):
    lines = [
        "mwana, pl. bana",
        "-mu",
        "ba-",
        "=ni",
        "obia / abia",
        "ko/go",
        "abhi (dark, black)",
        "nga - I",
        "(e)ndo n.",
    ]
    (path := tmp_path / "a.txt").write_text("\n".join(lines), "utf-8")
    assert read_words(path) == ["abhi", "abia", "bana", "endo", "go", "ko", "mwana", "ndo", "nga", "obia"]
    assert "left out 'pl.', '-mu'" in caplog.text


def test_a_lexicon_gives_its_words_and_not_its_phones(tmp_path):
    (path := tmp_path / "a.txt").write_text("ka k a\nma m a", "utf-8")
    assert read_words(path) == ["ka", "ma"]


def test_a_word_with_an_empty_cell_of_phones_is_kept_for_guessing(tmp_path):
    (path := tmp_path / "a.csv").write_text("word,ipa\nka,k a\nma,\nba,\n", "utf-8")
    lexicon, words = read_dictionary(path)
    assert (list(lexicon), words) == (["ka"], ["ba", "ma"])


def test_transcripts_are_no_word_list(tmp_path):
    (path := tmp_path / "a.txt").write_text("rec_1\tsome speech\nrec_2\tmore speech\n", "utf-8")
    with pytest.raises(InputError, match="ids or names of files"):
        read_dictionary(path)
