import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xlkaldi.runtime.errors import InputError
from xlkaldi.text import Normalizer, read_sentences, sentences


def read(folder, text, **options):
    (folder / "text.txt").write_text(text, encoding="utf-8")
    return " | ".join(map(" ".join, read_sentences(folder / "text.txt", **options)))


@pytest.mark.parametrize(
    ("typed", "options", "expected"),
    [
        ('One, two. "Three?!" Four\n\n  \n...\nfive . six', {}, "one two | three | four | five | six"),
        ("kotor...bau.Tapi murah", {}, "kotor | bau | tapi murah"),
        ("你 好。再 见！好", {}, "你 好 | 再 见 | 好"),
        ("एक। दो॥ ሰላም። نعم؟ Τι; ναι", {}, "एक | दो | ሰላም | نعم | τι | ναι"),
        ("dijo ¿qué? sí; no", {}, "dijo qué | sí no"),
        ("J. Doe paid 3.5. So, e.g. this", {}, "j doe paid 3.5 | so e g this"),
        ("Rp 1.500. Ada 2", {"language": "id"}, "rp seribu lima ratus | ada dua"),
        ("10\u202f000 ans", {"language": "fr"}, "dix mille ans"),
        ("Mr. Xu ba? !xo ba?. Go", {"vocabulary": ["mr.", "ba?", "!xo"]}, "mr. xu ba? !xo ba? | go"),
        ("a ba?a. b", {"vocabulary": ["ba?a"]}, "a ba?a | b"),
        ("ok\u2764\ufe0f \U0001f44d\U0001f3fd", {}, "ok"),
        ("<s> a <unk> </s>", {}, "a <unk>"),
        ("A b. 2\n\n c\t!", {"normalize": False, "language": "en"}, "A b. 2 | c !"),
    ],
)
def test_text_is_cut_into_sentences(tmp_path, typed, options, expected):
    assert read(tmp_path, typed, **options) == expected


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.text("aB10 .,?!-。'", max_size=30), st.sampled_from([None, ["a.", "b?", "un"]]))
def test_a_text_has_the_words_that_a_transcript_would(tmp_path_factory, typed, vocabulary):
    found = read(tmp_path_factory.getbasetemp(), typed, vocabulary=vocabulary, language="fr")
    words = Normalizer(vocabulary, "fr", [typed.split()]).words(typed.split())
    assert tuple(found.replace("|", "").split()) == tuple(word for word in words if word != "[fragment]")


def test_forgetting_tokens_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(sentences, "_MOST_REMEMBERED_TOKENS", 2)
    assert read(tmp_path, "A b c. A d b") == "a b c | a d b"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_files_as_people_save_them(tmp_path, pack, encoding):
    (tmp_path / "text").write_bytes(pack("\ufeffE\u0301te\u0301 la\r\nb\rc".encode(encoding)))
    assert list(read_sentences(tmp_path / "text", encoding=encoding)) == [("été", "la"), ("b",), ("c",)]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"a\n" * 9000 + b"\xe9\n", r"text:9001.*not utf-8"), (gzip.compress(b"a b\n" * 99)[:-9], "cut short")],
    ids=["encoding", "gzip"],
)
def test_faults_are_named(tmp_path, content, message):
    (tmp_path / "text").write_bytes(content)
    with pytest.raises(InputError, match=message):
        list(read_sentences(tmp_path / "text"))


@pytest.mark.parametrize("name", ["spk1_utt{}", "19-198-000{}", "day%201/story-{}"])
def test_lines_that_start_with_ids_are_refused(tmp_path, name):
    (path := tmp_path / "text").write_text("".join(f"{name.format(n)} awa dza\n" for n in range(6)))
    with pytest.raises(InputError, match="each line starts with an id"):
        list(read_sentences(path))
    assert len(list(read_sentences(path, normalize=False))) == 6
